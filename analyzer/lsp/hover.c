// Hovering over a finding: what it says, what to type, and its rule's page. Over a training loop: the recipe.
#include "base/embedded.h"
#include "lsp/state.h"

#include <string.h>

// What stands between two backticks is code already, and the rest is escaped.
const char *hover_markdown(Arena *arena, const char *text) {
  char *escaped = arena_alloc(arena, 2 * strlen(text) + 1), *out = escaped;
  while (*text) {
    size_t length = strcspn(text + 1, "`\r\n");
    bool follows_backtick = out > escaped && out[-1] == '`'; // the two would make a longer fence
    if (*text == '`' && length && text[length + 1] == '`' && !follows_backtick) {
      out = (char *)memcpy(out, text, length + 2) + length + 2;
      text += length + 2;
      continue;
    }
    if (strchr("\\`*_[]<>&#!|~$", *text)) *out++ = '\\';
    *out++ = (char)(strchr("\r\n", *text) ? ' ' : *text);
    text++;
  }
  return escaped;
}

static const char *describe(const Question *question, const Finding *finding) {
  Arena *arena = question->arena;
  bool is_markdown = question->server->editor.shows_markdown;
  const char *text = is_markdown ? hover_markdown(arena, finding->message) : finding->message;
  text = arena_format(arena, "%s: %s", severity_name(finding->severity), text);
  if (finding->help)
    text =
        arena_format(arena, "%s\n\nhelp: %s", text, is_markdown ? hover_markdown(arena, finding->help) : finding->help);
  const EmbeddedFile *page = embedded_find(arena_format(arena, "rules/%s.md", finding->rule));
  return page ? arena_format(arena, "%s\n\n%s", text, page->text) : text;
}

Answer hover_answer(const Question *question) {
  const Buffer *buffer = question->buffer;
  Point point;
  size_t offset;
  if (!point_read(json_object_get(question->params, "position"), &point) ||
      !point_offset(point, buffer->text, buffer->size, buffer->encoding, &offset))
    return (Answer){.code = RPC_INVALID_PARAMS, .problem = "\"position\" must lie in the document"};
  const Report *report = &question->document->result->report;
  const char *text = NULL;
  Range shown = {0}, range;
  for (unsigned i = 0; i < report->findings.count; i++) {
    if (!finding_lies_in(question, report->findings.items[i], &range) || !ranges_meet(range, (Range){point, point}))
      continue;
    const char *own = describe(question, report->findings.items[i]);
    text = text ? arena_format(question->arena, "%s\n---\n\n%s", text, own) : own;
    shown = range;
  }
  const char *recipe = lenses_hover(question, point, &range);
  if (recipe && !text) shown = range;
  if (recipe) text = text ? arena_format(question->arena, "%s\n---\n\n%s", text, recipe) : recipe;
  if (!text) return (Answer){0};
  const char *kind = question->server->editor.shows_markdown ? "markdown" : "plaintext";
  return (Answer){.result = json_pack("{s{ss so} so}", "contents", "kind", kind, "value", rpc_text(text), "range",
                                      range_json(shown))};
}
