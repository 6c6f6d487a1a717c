#include "lsp/state.h"

json_t *edits_new(const Server *server) {
  return server->editor.takes_versioned_edits ? json_pack("{s[]}", "documentChanges") : json_pack("{s{}}", "changes");
}

static json_t *edits_of(json_t *edit, const Buffer *buffer) {
  json_t *by_uri = json_object_get(edit, "changes"), *documents = json_object_get(edit, "documentChanges");
  if (by_uri) {
    if (!json_object_get(by_uri, buffer->uri)) json_object_set_new(by_uri, buffer->uri, json_array());
    return json_object_get(by_uri, buffer->uri);
  }
  json_t *version = buffer->version < 0 ? json_null() : json_integer(buffer->version);
  json_t *name = json_pack("{ss so}", "uri", buffer->uri, "version", version);
  size_t at = 0;
  while (at < json_array_size(documents) &&
         !json_equal(json_object_get(json_array_get(documents, at), "textDocument"), name))
    at++;
  if (at == json_array_size(documents))
    json_array_append_new(documents, json_pack("{sO s[]}", "textDocument", name, "edits"));
  json_decref(name);
  return json_object_get(json_array_get(documents, at), "edits");
}

void edits_add(json_t *edit, const Buffer *buffer, Range range, const char *text, size_t size) {
  json_array_append_new(edits_of(edit, buffer),
                        json_pack("{so ss%}", "range", range_json(range), "newText", text, size));
}

bool edits_are_none(json_t *edit) {
  return !json_object_size(json_object_get(edit, "changes")) &&
         !json_array_size(json_object_get(edit, "documentChanges"));
}
