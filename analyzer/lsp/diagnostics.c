// Findings as diagnostics, pushed and pulled.
#include "lsp/state.h"
#include "lsp/uri.h"

#include <string.h>

static const int SEVERITIES[] = {[SEVERITY_ERROR] = 1, [SEVERITY_WARNING] = 2, [SEVERITY_ADVICE] = 3};

bool finding_is_shown(const Document *document, const Finding *finding) {
  return map_get(&document->shown_findings, finding) != NULL;
}

bool place_lies_in(const Question *question, Place place, Range *range) {
  if (strcmp(source_file(place.source), question->document->path) != 0) return false;
  Spot spot = document_locate(question->document, place);
  *range = spot.range;
  return spot.buffer == question->buffer;
}

bool finding_lies_in(const Question *question, const Finding *finding, Range *range) {
  return finding_is_shown(question->document, finding) && place_lies_in(question, finding->place, range);
}

// NULL for a place that the editor cannot be sent to: deleted text, or a cell of a closed notebook.
static json_t *location_json(const Server *server, Arena *arena, Place place) {
  const Document *document = sync_find_path(server, source_file(place.source));
  Spot spot =
      document ? document_locate(document, place) : (Spot){.range = place_range(place, server->editor.encoding)};
  if (document ? !spot.buffer : place.source->notebook || place.source->is_model) return NULL;
  const char *uri = spot.buffer ? spot.buffer->uri : uri_of_path(arena, place.source->path);
  return json_pack("{ss so}", "uri", uri, "range", range_json(spot.range));
}

json_t *diagnostic_json(Server *server, Arena *arena, const Finding *finding, Range range) {
  json_t *related = json_array();
  for (unsigned i = 0; i < finding->notes.count; i++) {
    const Note *note = &finding->notes.items[i];
    json_t *location = location_json(server, arena, note->place);
    if (location)
      json_array_append_new(related, json_pack("{so so}", "location", location, "message", rpc_text(note->message)));
  }
  return json_pack("{so si ss ss so so}", "range", range_json(range), "severity", SEVERITIES[finding->severity], "code",
                   finding->rule, "source", "ranklint", "message", rpc_text(finding->message), "relatedInformation",
                   related);
}

static json_t *diagnostics_json(const Question *question) {
  const Report *report = &question->document->result->report;
  json_t *list = json_array();
  Range range;
  for (unsigned i = 0; i < report->findings.count; i++)
    if (finding_lies_in(question, report->findings.items[i], &range))
      json_array_append_new(list, diagnostic_json(question->server, question->arena, report->findings.items[i], range));
  return list;
}

// Takes over `now`, and says whether it is news.
static bool remember(json_t **told, json_t *now) {
  bool differs = !json_equal(*told, now);
  json_decref(*told);
  *told = now;
  return differs;
}

static void publish(Server *server, json_t *params) {
  channel_notify(server->channel, "textDocument/publishDiagnostics", params);
}

void diagnostics_clear(Server *server, const char *uri) {
  publish(server, json_pack("{ss s[]}", "uri", uri, "diagnostics"));
}

Answer diagnostics_answer(const Question *question) {
  Document *document = question->document;
  // Few editors pull for cells, so a notebook's diagnostics are pushed until one does.
  if (question->server->editor.pulls_diagnostics && !document->is_pulled) {
    for (unsigned i = 0; i < document->buffers.count; i++)
      if (json_array_size(document->buffers.items[i]->diagnostics))
        diagnostics_clear(question->server, document->buffers.items[i]->uri);
    document->is_pulled = true;
  }
  json_t *items = diagnostics_json(question);
  if (document->is_pulled) remember(&question->buffer->diagnostics, json_incref(items));
  return (Answer){.result = json_pack("{ss so}", "kind", "full", "items", items)};
}

// Or else a file that could not be read, as for want of libclang, would pass for a clean one.
static void tell_if_unchecked(Server *server, const Document *document) {
  const Report *report = &document->result->report;
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *skipped = &report->skipped.items[i];
    if (!skipped->partly && strcmp(skipped->path, document->path) == 0)
      server_complain_once(server, arena_format(report->arena, "%s: %s", report_path(report, skipped->path),
                                                skipped_text(report, skipped)));
  }
}

void diagnostics_tell(Server *server, Document *document) {
  tell_if_unchecked(server, document);
  Question question = {.server = server, .arena = arena_new(), .document = document};
  bool must_pull = false, has_new_hints = false, has_new_lenses = false;
  for (unsigned i = 0; i < document->buffers.count; i++) {
    Buffer *buffer = question.buffer = document->buffers.items[i];
    bool is_edited = !buffer->hints; // then the editor asks again by itself
    bool was_pulled = buffer->diagnostics;
    has_new_hints |= remember(&buffer->hints, hints_json(&question)) && !is_edited;
    has_new_lenses |= remember(&buffer->lenses, lenses_json(&question)) && !is_edited;
    if (!remember(&buffer->diagnostics, diagnostics_json(&question))) continue;
    if (document->is_pulled)
      must_pull |= was_pulled;
    else
      publish(server, json_pack("{ss sI sO}", "uri", buffer->uri, "version", buffer->version, "diagnostics",
                                buffer->diagnostics));
  }
  if (must_pull) channel_request(server->channel, "workspace/diagnostic/refresh", NULL);
  if (has_new_hints && server->editor.refreshes_hints)
    channel_request(server->channel, "workspace/inlayHint/refresh", NULL);
  if (has_new_lenses && server->editor.refreshes_lenses)
    channel_request(server->channel, "workspace/codeLens/refresh", NULL);
  document->is_told = true;
  arena_free(question.arena);
}

// `closed` holds the params to publish, by path.
static void add_closed(Server *server, Arena *arena, json_t *closed, const Finding *finding) {
  const char *path = source_file(finding->place.source);
  if (finding->place.source->notebook || sync_find_path(server, path)) return;
  if (!json_object_get(closed, path))
    json_object_set_new_nocheck(closed, path, json_pack("{ss s[]}", "uri", uri_of_path(arena, path), "diagnostics"));
  json_t *list = json_object_get(json_object_get(closed, path), "diagnostics");
  json_t *diagnostic = diagnostic_json(server, arena, finding, place_range(finding->place, server->editor.encoding));
  size_t at = 0;
  while (at < json_array_size(list) && !json_equal(json_array_get(list, at), diagnostic)) at++;
  if (at == json_array_size(list)) json_array_append(list, diagnostic);
  json_decref(diagnostic);
}

void diagnostics_tell_closed(Server *server) {
  Arena *arena = arena_new();
  json_t *closed = json_object(), *params;
  for (const Document *document = server->documents; document; document = document->next) {
    const Report *report = &document->result->report;
    for (unsigned i = 0; i < report->findings.count; i++)
      if (finding_is_shown(document, report->findings.items[i]))
        add_closed(server, arena, closed, report->findings.items[i]);
  }
  const char *path;
  json_object_foreach(server->closed_published, path, params) {
    if (!json_object_get(closed, path)) diagnostics_clear(server, rpc_get_text(params, "uri"));
  }
  json_object_foreach(closed, path, params) {
    if (!json_equal(params, json_object_get(server->closed_published, path))) publish(server, json_incref(params));
  }
  remember(&server->closed_published, closed);
  arena_free(arena);
}
