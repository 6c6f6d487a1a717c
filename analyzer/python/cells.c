#include "python/cells.h"

#include "base/text.h"
#include "base/utf8.h"
#include "python/magics.h"
#include "source/discover.h"
#include "source/path.h"

#include <string.h>

// IPython runs a cell whose lines are all indented, so such a cell gets a block to stand in.
static const char BLOCK[] = "if True:\n";
static const char GAP[] = "\n\n";

// Each written file has a text as long as the cells before it.
enum { MOST_BYTES_OF_FILES = 8 * SOURCE_SIZE_LIMIT };

typedef struct {
  const char *path;
  VECTOR(Span) parts; // more than one after `%%writefile -a`
} WrittenFile;

typedef VECTOR(WrittenFile) WrittenFiles;

static bool starts_indented(const char *text) {
  text += strspn(text, "\r\n");
  size_t indent = strspn(text, " \t");
  return indent && !strchr("#\r\n", text[indent]);
}

static const char *join_cells(Arena *arena, Notebook *notebook, const Cell *cells, unsigned count) {
  size_t room = 0;
  for (unsigned i = 0; i < count; i++) room += strlen(BLOCK) + strlen(cells[i].text) + strlen(GAP);
  if (room > SOURCE_SIZE_LIMIT) return "its code is larger than 16 MiB";
  char *text = arena_alloc(arena, room + 1), *out = text;
  for (unsigned i = 0; i < count; i++) {
    Cell cell = cells[i];
    size_t length = strlen(cell.text);
    if (utf8_valid_length(cell.text, length) < length)
      return arena_format(arena, "cell %u is not valid UTF-8", cell.number);
    if (starts_indented(cell.text)) out = stpcpy(out, BLOCK);
    cell.span.start = (uint32_t)(out - text);
    for (const char *in = cell.text; *in; in++)
      if (*in != '\r' || in[1] != '\n') *out++ = (char)(*in == '\r' ? '\n' : *in);
    cell.span.end = (uint32_t)(out - text);
    cell.text = arena_string(arena, text + cell.span.start, cell.span.end - cell.span.start);
    out = stpcpy(out, GAP);
    PUSH(arena, notebook->cells, cell);
  }
  notebook->text = text;
  notebook->length = (uint32_t)(out - text);
  return NULL;
}

// A notebook's working folder is often /content or /kaggle/working, so of an absolute path only the name counts.
static const char *written_path(Arena *arena, const Notebook *notebook, const char *name) {
  const char *path = path_join(arena, notebook->path, name), *below = path_below(notebook->path, path);
  return below && *below && *name != '~' ? path : path_join(arena, notebook->path, path_name(name));
}

static void note_written(Arena *arena, const Notebook *notebook, const CellMagic *magic, const Cell *cell,
                         WrittenFiles *files) {
  if (!is_python_path(magic->file) && !is_c_path(magic->file)) return;
  const char *path = written_path(arena, notebook, magic->file);
  WrittenFile *file = NULL;
  for (unsigned i = 0; i < files->count; i++)
    if (strcmp(files->items[i].path, path) == 0) file = &files->items[i];
  // What is overwritten may have run in between, so it is still checked, under a name that no import has.
  if (file && !magic->appends)
    file->path = arena_format(arena, "%s/%u-%s", path_parent(arena, path), cell->number, path_name(path));
  if (!file || !magic->appends) {
    PUSH(arena, *files, ((WrittenFile){.path = path}));
    file = &files->items[files->count - 1];
  }
  PUSH(arena, file->parts, ((Span){cell->span.start + magic->body, cell->span.end}));
}

static const Source *written_source(Arena *arena, const Notebook *notebook, const WrittenFile *file) {
  uint32_t length = file->parts.items[file->parts.count - 1].end + 1;
  char *text = memset(arena_alloc(arena, length + 1), ' ', length);
  for (unsigned i = 0; i < file->parts.count; i++) {
    Span part = file->parts.items[i];
    memcpy(text + part.start, notebook->text + part.start, part.end - part.start);
    text[part.start - 1] = text[part.end] = '\n';
  }
  Source source = {.path = file->path, .text = text, .length = length, .notebook = notebook};
  return arena_copy(arena, &source, sizeof source);
}

Source *notebook_from_cells(Arena *arena, const char *path, const Cell *cells, unsigned count, const char **problem) {
  Notebook *notebook = NEW(arena, Notebook);
  notebook->path = arena_string(arena, path, strlen(path));
  if ((*problem = join_cells(arena, notebook, cells, count))) return NULL;

  char *code = arena_string(arena, notebook->text, notebook->length);
  WrittenFiles files = {0};
  for (unsigned i = 0; i < count; i++) {
    const Cell *cell = &notebook->cells.items[i];
    CellMagic magic = magics_blank(arena, cell->text, code + cell->span.start);
    if (magic.file) note_written(arena, notebook, &magic, cell, &files);
    if (starts_indented(cell->text) && magic.hides_code)
      memset(code + cell->span.start - strlen(BLOCK), ' ', strlen(BLOCK) - 1);
    if ((size_t)files.count * notebook->length <= MOST_BYTES_OF_FILES) continue;
    *problem = "it writes too many files";
    return NULL;
  }
  for (unsigned i = 0; i < files.count; i++)
    PUSH(arena, notebook->files, written_source(arena, notebook, &files.items[i]));
  Source source = {.path = notebook->path, .text = code, .length = notebook->length, .notebook = notebook};
  return arena_copy(arena, &source, sizeof source);
}
