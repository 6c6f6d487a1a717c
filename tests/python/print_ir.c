// Prints the IR of Python files with their spans, for test_against_ast.py. Each path on standard input is answered
// with a line that holds the size of the text, and then the text.
#include "ir_text.h"
#include "python/project.h"

#include <string.h>

static char *module_text(const Source *source, const char **problem) {
  PythonProject *project = python_project_new(NULL, 0);
  const Module *module = python_project_entry(project, source);
  char *text = ir_text(module, IR_TEXT_EXACT, problem);
  uint32_t offset;
  if (!*problem) *problem = python_gap(module, &offset);
  python_project_free(project);
  return text;
}

static void print_file(const char *path) {
  Arena *arena = arena_new();
  const char *problem;
  const Source *source = source_read(arena, path, &problem);
  char *text = source ? module_text(source, &problem) : NULL;
  const char *answer = source && !problem ? text : problem;
  printf("%zu\n%s", strlen(answer), answer);
  free(text);
  arena_free(arena);
}

int main(void) {
  char *line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, stdin) > 0) {
    line[strcspn(line, "\n")] = '\0';
    print_file(line);
  }
  free(line);
  return 0;
}
