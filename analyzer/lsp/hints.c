// Inlay hints: the gradient's ledger, at the ends of the lines that change it, and what was not seen of a program.
#include "lsp/state.h"

static Point end_of_line(const Buffer *buffer, uint32_t line) {
  size_t offset;
  point_offset((Point){line, INT32_MAX}, buffer->text, buffer->size, buffer->encoding, &offset);
  return point_after((Point){0, 0}, buffer->text, offset, buffer->encoding);
}

// The labels of one line.
typedef struct {
  uint32_t line;
  Strings labels;
} HintedLine;

json_t *hints_json(const Question *question) {
  Arena *arena = question->arena;
  const Checked *result = question->document->result;
  VECTOR(HintedLine) lines = {0};
  Range range;
  for (unsigned i = 0; question->document->project->shows_hints && i < result->hints.count; i++) {
    const Note *hint = &result->hints.items[i];
    if (!place_lies_in(question, hint->place, &range)) continue;
    unsigned at = 0;
    while (at < lines.count && lines.items[at].line != range.end.line) at++;
    if (at == lines.count) PUSH(arena, lines, ((HintedLine){.line = range.end.line}));
    if (!strings_contain(&lines.items[at].labels, hint->message)) PUSH(arena, lines.items[at].labels, hint->message);
  }
  json_t *hints = json_array();
  for (unsigned i = 0; i < lines.count; i++) {
    const Strings *labels = &lines.items[i].labels;
    const char *label = labels->items[0];
    for (unsigned j = 1; j < labels->count; j++) label = arena_format(arena, "%s; %s", label, labels->items[j]);
    json_t *position = point_json(end_of_line(question->buffer, lines.items[i].line));
    json_array_append_new(hints,
                          json_pack("{so so sb}", "position", position, "label", rpc_text(label), "paddingLeft", true));
  }
  return hints;
}

Answer hints_answer(const Question *question) {
  Range wanted;
  if (!range_read(json_object_get(question->params, "range"), &wanted))
    return (Answer){.code = RPC_INVALID_PARAMS, .problem = "\"range\" must be a range"};
  json_t *hints = hints_json(question);
  for (size_t i = json_array_size(hints); i--;) {
    json_int_t line = json_integer_value(rpc_get(json_array_get(hints, i), "position.line"));
    if (line < wanted.start.line || line > wanted.end.line) json_array_remove(hints, i);
  }
  return (Answer){.result = hints};
}
