#include "python/scope.h"

// Lines go to the parser in batches of about this many bytes: enough to pay for starting it, few enough that its tree
// stays in the cache and that little is parsed again after an error.
enum { BATCH_SIZE = 2048 };

typedef struct {
  const Outline *outline;
  ParsedScope scope;
  Condensed text;
  VECTOR(uint32_t) batch; // the lines in `text`
} Parse;

static void parse_alone(Parse *parse, uint32_t index) {
  const Line *line = &parse->outline->lines[index];
  parse->text.length = 0;
  condense_line(&parse->text, parse->outline, line);
  uint32_t error = line->span.start;
  const Syntax *root = syntax_parse(parse->scope.arena, &parse->text, &error);
  if (root && syntax_count(root->first) == 1)
    parse->scope.statements[index - parse->scope.first] = root->first;
  else if (error < parse->scope.first_error)
    parse->scope.first_error = error;
}

static void parse_batch(Parse *parse) {
  if (!parse->batch.count) return;
  uint32_t error;
  const Syntax *root = syntax_parse(parse->scope.arena, &parse->text, &error);
  // The grammar lets an unfinished statement run on into the next, which only the count gives away.
  const Syntax *statement = root && syntax_count(root->first) == parse->batch.count ? root->first : NULL;
  for (unsigned i = 0; i < parse->batch.count; i++) {
    if (statement) {
      parse->scope.statements[parse->batch.items[i] - parse->scope.first] = statement;
      statement = statement->next;
    } else {
      parse_alone(parse, parse->batch.items[i]);
    }
  }
  parse->batch.count = 0;
  parse->text.length = 0;
}

static void add_line(Parse *parse, uint32_t index) {
  const Line *line = &parse->outline->lines[index];
  if (!condense_is_needed(line)) return;
  condense_line(&parse->text, parse->outline, line);
  PUSH(parse->scope.arena, parse->batch, index);
  if (parse->text.length >= BATCH_SIZE) parse_batch(parse);
}

static ParsedScope parse_scope(const Outline *outline, uint32_t first, uint32_t end, bool is_function) {
  Arena *arena = arena_new();
  Parse parse = {.outline = outline, .scope = {arena, first, NEW_ARRAY(arena, const Syntax *, end - first), NO_ERROR}};
  uint32_t index = first;
  if (is_function) add_line(&parse, index++);
  while (index < end) {
    if (outline->lines[index].kind == LINE_DEF)
      index = outline->lines[index].next;
    else
      add_line(&parse, index++);
  }
  parse_batch(&parse);
  condense_free(&parse.text);
  return parse.scope;
}

ParsedScope scope_parse_module(const Outline *outline) { return parse_scope(outline, 0, outline->count, false); }

ParsedScope scope_parse_function(const Outline *outline, uint32_t header) {
  return parse_scope(outline, header, outline->lines[header].next, true);
}

void scope_free(ParsedScope *scope) { arena_free(scope->arena); }
