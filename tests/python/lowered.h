// Lowers a text in a project of its own.
#pragma once

#include "ir_text.h"
#include "python/project.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
  char *ir;            // the caller frees it
  unsigned error_line; // 0 for none
} Lowered;

static inline Lowered lower_text(const char *text, size_t length) {
  Source source = {.path = "/nowhere/case.py", .text = text, .length = (uint32_t)length};
  PythonProject *project = python_project_new(NULL, 0);
  const Module *module = python_project_entry(project, &source);
  Lowered lowered = {0};
  uint32_t offset;
  if (python_syntax_error(module, &offset)) {
    assert_in_range(offset, 0, length);
    lowered.error_line = source_position(&source, offset).line;
  }
  const char *fault;
  lowered.ir = ir_text(module, IR_TEXT_BRIEF, &fault);
  if (fault) fail_msg("%s in:\n%.2000s", fault, text);
  python_project_free(project);
  return lowered;
}

static inline void assert_spoiled(const char *text, unsigned error_line, const char *ir) {
  Lowered lowered = lower_text(text, strlen(text));
  assert_string_equal(lowered.ir + (*lowered.ir == ' '), ir);
  if (lowered.error_line != error_line)
    fail_msg("an error at line %u, not %u, of:\n%s", lowered.error_line, error_line, text);
  free(lowered.ir);
}

static inline void assert_lowers(const char *text, const char *ir) { assert_spoiled(text, 0, ir); }
