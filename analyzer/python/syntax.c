#include "python/syntax.h"

#include "python/condense.h"
#include "python/shape_cache.h"

enum { LONGEST_STATEMENT = 512 * 1024 }; // once condensed, so about as many tokens

static Span origin_of(const Condensed *condensed, Span span) {
  if (span.start >= condensed->length) span.start = condensed->length - 1;
  if (span.end <= span.start) span.end = span.start + 1;
  return (Span){condensed->origins[span.start].start, condensed->origins[span.end - 1].end};
}

static const Syntax *place_shape(Arena *arena, Shape shape, const Condensed *condensed) {
  Syntax *nodes = NEW_ARRAY(arena, Syntax, shape.count);
  for (uint32_t i = 0; i < shape.count; i++) {
    const ShapeNode *from = &shape.nodes[i];
    Syntax *node = &nodes[i], *parent = &nodes[from->parent];
    *node = (Syntax){.kind = from->kind,
                     .op_before = from->op_before,
                     .span = origin_of(condensed, from->span),
                     .colons_before = from->colons_before,
                     .has_comma = from->has_comma,
                     .has_from = from->has_from};
    if (node == parent) continue;
    *(parent->last ? &parent->last->next : &parent->first) = node;
    parent->last = node;
  }
  return nodes;
}

static void parse_line(ParsedScope *scope, const Outline *outline, uint32_t index, Condensed *condensed) {
  if (!condense_line(condensed, outline, &outline->lines[index])) return;
  if (condensed->length > LONGEST_STATEMENT) {
    excess_note(&scope->excess, (Excess){"too long a statement", outline->lines[index].span.start});
    return;
  }
  Shape shape = shape_cache_parse(scope->arena, condensed->text, condensed->length);
  if (!shape.count && condense_mend(condensed, &outline->lines[index]))
    shape = shape_cache_parse(scope->arena, condensed->text, condensed->length);
  if (shape.count)
    scope->statements[index - scope->first] = place_shape(scope->arena, shape, condensed);
  else if (scope->first_error == NO_ERROR)
    scope->first_error = origin_of(condensed, (Span){shape.error, shape.error}).start;
}

static ParsedScope parse_scope(const Outline *outline, uint32_t first, uint32_t end, bool is_function) {
  Arena *arena = arena_new();
  ParsedScope scope = {arena, first, NEW_ARRAY(arena, const Syntax *, end - first), NO_ERROR, {0}};
  Condensed condensed = {0};
  uint32_t index = first;
  if (is_function) parse_line(&scope, outline, index++, &condensed);
  while (index < end) {
    if (outline->lines[index].kind == LINE_DEF)
      index = outline->lines[index].next;
    else
      parse_line(&scope, outline, index++, &condensed);
  }
  condense_free(&condensed);
  return scope;
}

ParsedScope syntax_parse_module(const Outline *outline) { return parse_scope(outline, 0, outline->count, false); }

ParsedScope syntax_parse_function(const Outline *outline, uint32_t header) {
  return parse_scope(outline, header, outline->lines[header].next, true);
}

ParsedScope syntax_parse_line(const Outline *outline, uint32_t index) {
  return parse_scope(outline, index, index + 1, false);
}

void syntax_free(ParsedScope *scope) { arena_free(scope->arena); }
