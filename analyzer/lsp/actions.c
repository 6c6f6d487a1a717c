// Code actions. A fix's edit is made when the editor resolves it, or at once for an editor that resolves nothing.
#include "lsp/state.h"
#include "report/token.h"
#include "source/discover.h"

#include <string.h>

static const char QUICK_FIX[] = "quickfix", FIX_ALL[] = "source.fixAll.ranklint";
static const char FIX_ALL_CELLS[] = "notebook.source.fixAll.ranklint";
static const char IGNORE[] = "ranklint: ignore[";

// A kind includes those below it, as "source" does "source.fixAll".
static bool is_asked_for(const Question *question, const char *kind) {
  json_t *only = rpc_get(question->params, "context.only");
  for (size_t i = 0; i < json_array_size(only); i++) {
    const char *asked = json_string_value(json_array_get(only, i));
    if (asked && starts_with(kind, asked) && (!*asked || strchr(".", kind[strlen(asked)]))) return true;
  }
  return !json_array_size(only) && kind != FIX_ALL_CELLS;
}

// The comment goes at the first line end from the finding on that is neither in a string nor continued. Where there
// is an ignore comment already, the rule joins its list.
static Edit ignore_edit(Arena *arena, const Finding *finding) {
  const Source *source = finding->place.source;
  uint32_t at = 0;
  for (uint32_t next; at < source->length && (at < finding->place.span.start || source->text[at] != '\n'); at = next) {
    next = token_end(source, at);
    if (at < finding->place.span.start || !token_is_comment(source, at)) continue;
    const char *list = memmem(source->text + at, next - at, IGNORE, strlen(IGNORE));
    const char *end = list ? memchr(list, ']', (size_t)(source->text + next - list)) : NULL;
    uint32_t offset = end ? (uint32_t)(end - source->text) : 0;
    if (end) return (Edit){{source, {offset, offset}}, arena_format(arena, ", %s", finding->rule)};
  }
  const char *opening = is_c_path(source->path) ? "//" : "#";
  return (Edit){{source, {at, at}}, arena_format(arena, "  %s %s%s]", opening, IGNORE, finding->rule)};
}

static json_t *action_new(const Question *question, const char *kind, const char *title, const Finding *finding,
                          Range range) {
  json_t *diagnostics =
      finding ? json_pack("[o]", diagnostic_json(question->server, question->arena, finding, range)) : NULL;
  return json_pack("{so ss so*}", "title", rpc_text(title), "kind", kind, "diagnostics", diagnostics);
}

static json_t *ignore_action(const Question *question, const Finding *finding, Range range) {
  Edit comment = ignore_edit(question->arena, finding);
  json_t *edit = edits_new(question->server);
  edits_add(edit, question->buffer, document_locate(question->document, comment.place).range, comment.text,
            strlen(comment.text));
  const char *title = arena_format(question->arena, "ranklint (%s): ignore on this line", finding->rule);
  json_t *action = action_new(question, QUICK_FIX, title, finding, range);
  json_object_set_new(action, "edit", edit);
  return action;
}

// `data` holds what finds the fix again.
static json_t *unresolved_action(const Question *question, const char *kind, const char *title, const Finding *finding,
                                 Range range) {
  json_t *action = action_new(question, kind, title, finding, range);
  json_object_set_new(action, "data",
                      json_pack("{ss sI ss ss* so}", "uri", question->buffer->uri, "version", question->buffer->version,
                                "kind", kind, "rule", finding ? finding->rule : NULL, "range", range_json(range)));
  return action;
}

static FindingList findings_on(const Question *question, Range wanted) {
  const Report *report = &question->document->result->report;
  FindingList findings = {0};
  for (unsigned i = 0; i < report->findings.count && is_asked_for(question, QUICK_FIX); i++) {
    Range range;
    // Anywhere on the finding's lines will do: a cursor is seldom on the very span.
    if (finding_lies_in(question, report->findings.items[i], &range) && range.end.line >= wanted.start.line &&
        range.start.line <= wanted.end.line)
      PUSH(question->arena, findings, report->findings.items[i]);
  }
  return findings;
}

// Returns NULL if news came first.
static json_t *list_actions(const Question *question, Range wanted) {
  const Document *document = question->document;
  FindingList findings = findings_on(question, wanted);
  const Verdict *verdicts = trial_verdicts(question, findings);
  if (!verdicts) return NULL;
  json_t *actions = json_array(), *ignores = json_array();
  for (unsigned i = 0; i < findings.count; i++) {
    const Finding *finding = findings.items[i];
    const Fix *fix = verdicts[i].fix;
    Range range;
    finding_lies_in(question, finding, &range);
    json_array_append_new(ignores, ignore_action(question, finding, range));
    if (!fix) continue;
    const char *title =
        arena_format(question->arena, "ranklint (%s): %s%s", finding->rule, fix->message, fix->safe ? "" : " (unsafe)");
    json_t *action = unresolved_action(question, QUICK_FIX, title, finding, range);
    json_object_set_new(action, "isPreferred", json_boolean(fix->safe));
    json_array_append_new(actions, action);
  }
  json_array_extend(actions, ignores);
  json_decref(ignores);
  const char *kind = document->has_cells && is_asked_for(question, FIX_ALL_CELLS) ? FIX_ALL_CELLS : FIX_ALL;
  if (is_asked_for(question, kind) && trial_may_have_safe_fix(question, kind == FIX_ALL_CELLS))
    json_array_append_new(actions, unresolved_action(question, kind, "ranklint: apply all safe fixes", NULL, wanted));
  return actions;
}

static Answer edit_for(const Question *question, json_t *data) {
  const Answer outdated = {.code = RPC_CONTENT_MODIFIED, .problem = "the code has changed since the fix was offered"};
  const char *kind = rpc_get_text(data, "kind"), *rule = rpc_get_text(data, "rule");
  Range wanted, range;
  if (!kind || !range_read(json_object_get(data, "range"), &wanted))
    return (Answer){.code = RPC_INVALID_PARAMS, .problem = "not an action of ranklint's"};
  if (json_integer_value(json_object_get(data, "version")) != question->buffer->version) return outdated;
  if (!projects_check(question->server, question->document)) return (Answer){.is_interrupted = true};
  if (!rule) return trial_fix_all(question, strcmp(kind, FIX_ALL_CELLS) == 0);
  for (unsigned i = 0; i < question->document->result->report.findings.count; i++) {
    const Finding *finding = question->document->result->report.findings.items[i];
    if (strcmp(finding->rule, rule) == 0 && finding_lies_in(question, finding, &range) &&
        memcmp(&range, &wanted, sizeof range) == 0 && finding->fix)
      return trial_fix(question, finding);
  }
  return outdated;
}

Answer actions_resolve(const Question *question) {
  Answer answer = edit_for(question, json_object_get(question->params, "data"));
  if (!answer.result) return answer;
  json_t *action = json_copy(question->params);
  json_object_set_new(action, "edit", answer.result);
  return (Answer){.result = action};
}

Answer actions_answer(const Question *question) {
  Range wanted;
  if (!range_read(json_object_get(question->params, "range"), &wanted))
    return (Answer){.code = RPC_INVALID_PARAMS, .problem = "\"range\" must be a range"};
  if (question->document->lag != LAG_NONE || question->document->is_astray) return (Answer){.result = json_array()};
  json_t *actions = list_actions(question, wanted);
  if (!actions) return (Answer){.is_interrupted = true};
  for (size_t i = json_array_size(actions); i-- && !question->server->editor.resolves_edits;) {
    json_t *action = json_array_get(actions, i), *data = json_object_get(action, "data");
    if (!data) continue;
    Answer answer = edit_for(question, data);
    if (answer.is_interrupted) {
      json_decref(actions);
      return answer;
    }
    json_object_del(action, "data");
    if (answer.result) json_object_set_new(action, "edit", answer.result);
    if (edits_are_none(answer.result)) json_array_remove(actions, i);
  }
  return (Answer){.result = actions};
}
