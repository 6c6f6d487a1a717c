// Which edits the analysis gets to see. While code is half typed it keeps the last text that was whole, and the
// findings move with the edits, so that they do not flicker.
#include "lsp/state.h"
#include "python/code.h"
#include "python/lexical.h"
#include "python/project.h"
#include "report/token.h"
#include "source/discover.h"
#include "source/notebook.h"

#include <stdlib.h>
#include <string.h>

// Code that has not parsed for so many edits is not about to.
enum { MOST_MOVES = 1000 };

// Whether a name is all the code of its line, as when a statement has just been begun.
static bool is_lone_name(const Source *source, uint32_t at) {
  static const char *const statements[] = {"break", "continue", "raise", "return", "yield"};
  Span word = {at, lexical_word_end(source->text, at)};
  char next = source->text[word.end + strspn(source->text + word.end, " \t")];
  if (is_c_path(source->path) || (next && next != '\n' && next != '#')) return false;
  for (size_t i = 0; i < COUNT_OF(statements); i++)
    if (lexical_equals(source->text, word, statements[i])) return false;
  return word.end > word.start;
}

// The code without what does nothing: blank lines, blanks at the ends of lines, comments that are not meant for us, and
// statements that are only a name.
static const char *bare_code(Arena *arena, const Source *source) {
  char *code = arena_reserve(arena, source->length + 1), *out = code;
  int depth = 0;
  bool starts_statement = true;
  for (uint32_t at = 0, next; at < source->length; at = next) {
    const char *token = source->text + at;
    next = lexical_word_end(source->text, at);
    if (next == at) next = token_end(source, at);
    if ((token_is_comment(source, at) && !memmem(token, next - at, "ranklint:", strlen("ranklint:"))) ||
        (starts_statement && is_lone_name(source, at))) {
      *out++ = ' ';
      continue;
    }
    depth += (*token == '(' || *token == '[' || *token == '{') - (*token == ')' || *token == ']' || *token == '}');
    if (!lexical_is_blank(*token)) starts_statement = *token == '\n' && !depth;
    while (*token == '\n' && out > code && (out[-1] == ' ' || out[-1] == '\t')) out--;
    if (*token == '\n' && (out == code || out[-1] == '\n')) continue;
    out = (char *)memcpy(out, token, next - at) + (next - at);
  }
  *out = '\0';
  return code;
}

static bool brackets_match(const Source *source) {
  int round = 0, square = 0, curly = 0;
  for (uint32_t at = 0; at < source->length; at = token_end(source, at)) {
    char byte = source->text[at];
    round += (byte == '(') - (byte == ')');
    square += (byte == '[') - (byte == ']');
    curly += (byte == '{') - (byte == '}');
  }
  return !round && !square && !curly;
}

bool typing_is_whole(const Source *source) {
  if (!source) return false;
  for (unsigned i = 0; is_notebook_path(source->path) && i < source->notebook->files.count; i++)
    if (!typing_is_whole(source->notebook->files.items[i])) return false;
  return is_c_path(source->path) ? brackets_match(source) : python_source_parses(source);
}

static bool has_same_code(Arena *arena, const Source *old, const Source *new) {
  // A notebook's magics are not in its text.
  return !old->notebook && strcmp(bare_code(arena, old), bare_code(arena, new)) == 0;
}

static Lag judge_text(const Document *document, FileContents contents) {
  for (unsigned i = 0; i < document->buffers.count; i++)
    if (document->buffers.items[i]->move_count > MOST_MOVES) return LAG_NONE;
  Arena *arena = arena_new();
  const char *problem;
  const Source *old = code_decode(arena, document->path, document->shown.data, document->shown.size, &problem);
  const Source *new = code_decode(arena, document->path, contents.data, contents.size, &problem);
  Lag lag = LAG_NONE;
  if (old && new &&has_same_code(arena, old, new))
    lag = LAG_IDLE_TEXT;
  else if (new && !typing_is_whole(new) && typing_is_whole(old))
    lag = LAG_HALF_TYPED;
  arena_free(arena);
  return lag;
}

// Only libclang can tell whether C is whole, and a new syntax error makes one more file partly checked.
// Leaves `contents` shown only if it returns LAG_NONE. Returns LAG_EDITED if news came first.
static Lag judge_by_analysis(Server *server, Document *document, FileContents contents) {
  if (!projects_check(server, document)) return LAG_EDITED;
  unsigned skipped = document->result->report.skipped.count;
  projects_show(server, document->path, contents);
  projects_check(server, document);
  Lag lag = !document->result                                  ? LAG_EDITED
            : document->result->report.skipped.count > skipped ? LAG_HALF_TYPED
                                                               : LAG_NONE;
  if (lag != LAG_NONE) projects_show(server, document->path, document->shown);
  return lag;
}

static void catch_up(Server *server, Document *document) {
  FileContents contents = document_contents(document);
  if (document->shown.data && contents.size == document->shown.size &&
      memcmp(contents.data, document->shown.data, contents.size) == 0) {
    free(contents.data);
    document_catch_up(document, document->shown);
    return;
  }
  bool is_fresh = document->lag == LAG_EDITED;
  Lag lag = is_fresh ? judge_text(document, contents) : LAG_NONE;
  if (lag == LAG_NONE && is_fresh && is_c_path(document->path))
    lag = judge_by_analysis(server, document, contents);
  else if (lag == LAG_NONE)
    projects_show(server, document->path, contents);
  document->lag = lag;
  if (lag == LAG_NONE)
    document_catch_up(document, contents);
  else
    free(contents.data);
}

bool typing_catch_up(Server *server, bool with_idle_text) {
  // First those whose cells have changed, or that have never been shown: nothing can be analysed without them.
  for (Document *document = server->documents; document; document = document->next)
    if (document->lag == LAG_OVERDUE) catch_up(server, document);
  for (Document *document = server->documents; document; document = document->next) {
    if (document->lag == LAG_EDITED) catch_up(server, document);
    if (document->lag == LAG_IDLE_TEXT && with_idle_text) catch_up(server, document);
    if (document->lag == LAG_EDITED) return false;
  }
  return true;
}
