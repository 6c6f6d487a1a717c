// Keeps the documents as the editor has them.
#include "lsp/state.h"
#include "lsp/uri.h"
#include "source/discover.h"
#include "source/notebook.h"
#include "source/path.h"

#include <string.h>

enum { CELL_OF_CODE = 2, SAVE_MANUAL = 1 };

// JupyterLab hands over a notebook's code as one text, under the notebook's name in this folder.
static const char VIRTUAL_FOLDER[] = "/.virtual_documents/";

Buffer *sync_find_buffer(const Server *server, const char *uri, Document **document) {
  for (*document = uri ? server->documents : NULL; *document; *document = (*document)->next)
    for (unsigned i = 0; i < (*document)->buffers.count; i++)
      if (strcmp((*document)->buffers.items[i]->uri, uri) == 0) return (*document)->buffers.items[i];
  return NULL;
}

Document *sync_find_path(const Server *server, const char *path) {
  Document *document = server->documents;
  while (document && strcmp(document->path, path) != 0) document = document->next;
  return document;
}

// The text document or the notebook that the params name, or NULL.
static Document *named_document(const Server *server, json_t *params) {
  const char *uri = rpc_get_text(params, "textDocument.uri");
  if (!uri) uri = rpc_get_text(params, "notebookDocument.uri");
  Document *document = uri ? server->documents : NULL;
  while (document && strcmp(document->uri, uri) != 0) document = document->next;
  return document;
}

static void unlink_document(Server *server, const Document *document) {
  Document **link = &server->documents;
  while (*link != document) link = &(*link)->next;
  *link = document->next;
}

static void close_buffer(Server *server, const Document *document, Buffer *buffer) {
  server_outdate_requests(server, buffer->uri);
  if (!document->is_pulled) diagnostics_clear(server, buffer->uri);
}

static void close_document(Server *server, Document *document) {
  if (!document) return;
  for (unsigned i = 0; i < document->buffers.count; i++) close_buffer(server, document, document->buffers.items[i]);
  unlink_document(server, document);
  projects_close(server, document);
  document_free(document);
}

void sync_close(Server *server, json_t *params) { close_document(server, named_document(server, params)); }

static const char *extension_for(const char *language) {
  static const char *const known[][2] = {
      {"python", ".py"}, {"c", ".c"}, {"cpp", ".cpp"}, {"cuda", ".cu"}, {"cuda-cpp", ".cu"}};
  for (size_t i = 0; language && i < COUNT_OF(known); i++)
    if (strcmp(known[i][0], language) == 0) return known[i][1];
  return NULL;
}

// A text that is no file yet may still import from the workspace. Nothing can import it by such a name.
static const char *unnamed_path(Server *server, Arena *arena, const char *extension) {
  const char *folder = json_object_iter_key(json_object_iter(server->folders));
  return path_join(arena, folder ? folder : "/",
                   arena_format(arena, "(unsaved %u)%s", ++server->unnamed_count, extension));
}

// NULL for a text that we do not check.
static const char *path_for_text(Server *server, Arena *arena, const char *uri, const char *language) {
  const char *path = uri_to_path(arena, uri), *extension = extension_for(language);
  if (!path) return extension ? unnamed_path(server, arena, extension) : NULL;
  if (is_python_path(path) || is_c_path(path)) return path;
  if (!extension || !is_python_path(extension) || !*path_name(path)) return NULL;
  if (!is_notebook_path(path)) return strchr(path_name(path), '.') ? NULL : path;
  const char *virtual = strstr(path, VIRTUAL_FOLDER);
  return virtual ? arena_format(arena, "%.*s/%s", (int)(virtual - path), path, virtual + strlen(VIRTUAL_FOLDER)) : path;
}

static Document *open_document(Server *server, json_t *params, const char *uri, const char *path) {
  close_document(server, named_document(server, params));
  close_document(server, sync_find_path(server, path));
  Document *document = document_new(uri, path);
  document->next = server->documents;
  server->documents = document;
  server->disk_may_differ = true;
  json_t *published = json_object_get(server->closed_published, path);
  if (published) diagnostics_clear(server, rpc_get_text(published, "uri"));
  json_object_del(server->closed_published, path);
  return document;
}

// `item` is a TextDocumentItem. Returns NULL if it is not.
static Buffer *buffer_of(const Server *server, json_t *item) {
  const char *uri = rpc_get_text(item, "uri");
  json_t *text = json_object_get(item, "text");
  if (!uri || !json_is_string(text)) return NULL;
  Buffer *buffer = buffer_new(uri, json_string_value(text), json_string_length(text), server->editor.encoding);
  buffer->version = json_integer_value(json_object_get(item, "version"));
  return buffer;
}

void sync_open(Server *server, json_t *params) {
  Buffer *buffer = buffer_of(server, json_object_get(params, "textDocument"));
  if (!buffer) {
    server_complain(server, "textDocument/didOpen needs a URI and a text");
    return;
  }
  Arena *arena = arena_new();
  const char *path = path_for_text(server, arena, buffer->uri, rpc_get_text(params, "textDocument.languageId"));
  if (path) {
    Document *document = open_document(server, params, buffer->uri, path);
    document->is_pulled = server->editor.pulls_diagnostics;
    PUSH(document->arena, document->buffers, buffer);
  } else {
    buffer_free(buffer);
  }
  arena_free(arena);
}

static void note_edit(Server *server, Document *document, Lag lag) {
  if (document->lag != LAG_OVERDUE) document->lag = lag;
  unlink_document(server, document);
  document->next = server->documents;
  server->documents = document;
  for (Document *each = document; each; each = each->next) each->is_told = false; // their notes may have moved
}

static void go_astray(Server *server, Document *document, const char *problem) {
  Arena *arena = arena_new();
  if (!document->is_astray)
    server_complain(server,
                    arena_format(arena, "%s: %s, and was left out; there are no fixes until it is %s",
                                 path_name(document->path), problem, document->has_cells ? "opened again" : "saved"));
  document->is_astray = true;
  arena_free(arena);
}

static void change_buffer(Server *server, json_t *identifier, json_t *changes) {
  Document *document;
  Buffer *buffer = sync_find_buffer(server, rpc_get_text(identifier, "uri"), &document);
  if (!buffer) return;
  if (!json_is_array(changes)) go_astray(server, document, "an edit is malformed");
  for (size_t i = 0; i < json_array_size(changes); i++) {
    json_t *text = json_object_get(json_array_get(changes, i), "text");
    json_t *where = json_object_get(json_array_get(changes, i), "range");
    bool is_whole = !where || json_is_null(where);
    Range range;
    if (!json_is_string(text) || !(is_whole || range_read(where, &range))) {
      go_astray(server, document, "an edit is malformed");
    } else if (is_whole) {
      buffer_set_text(buffer, json_string_value(text), json_string_length(text));
      document->is_astray &= document->has_cells;
    } else if (!buffer_edit(buffer, range, json_string_value(text), json_string_length(text))) {
      go_astray(server, document, "an edit lies outside the document");
    }
  }
  buffer->version = json_integer_value(json_object_get(identifier, "version"));
  json_decref(buffer->diagnostics);
  json_decref(buffer->hints);
  json_decref(buffer->lenses);
  buffer->diagnostics = buffer->hints = buffer->lenses = NULL;
  server_outdate_requests(server, buffer->uri);
  note_edit(server, document, LAG_EDITED);
}

void sync_change(Server *server, json_t *params) {
  if (!rpc_get_text(params, "textDocument.uri")) server_complain(server, "textDocument/didChange needs a URI");
  change_buffer(server, json_object_get(params, "textDocument"), json_object_get(params, "contentChanges"));
}

void sync_will_save(Server *server, json_t *params) {
  Document *document = named_document(server, params);
  if (document) document->is_saving_unasked = json_integer_value(json_object_get(params, "reason")) != SAVE_MANUAL;
}

// What the user saves is no longer half typed, and gets the findings that `check` would give it.
void sync_save(Server *server, json_t *params) {
  server->disk_may_differ = true;
  Document *document = named_document(server, params);
  if (!document) return;
  json_t *text = json_object_get(params, "text");
  if (document->is_astray && !document->has_cells && json_is_string(text)) {
    buffer_set_text(document->buffers.items[0], json_string_value(text), json_string_length(text));
    document->is_astray = false;
    note_edit(server, document, LAG_OVERDUE);
  }
  if (document->lag != LAG_NONE && !document->is_saving_unasked) note_edit(server, document, LAG_OVERDUE);
  document->is_saving_unasked = false;
}

void sync_watched_files(Server *server, json_t *params) {
  (void)params;
  server->disk_may_differ = true;
}

// A cell that was only moved keeps its buffer, which is then taken out of `removed`.
static Buffer *buffer_for_cell(const Server *server, json_t *cell, json_t *opened, Buffer **removed, size_t count) {
  const char *uri = rpc_get_text(cell, "document");
  Buffer *buffer = NULL;
  for (size_t i = 0; uri && !buffer && i < json_array_size(opened); i++) {
    json_t *item = json_array_get(opened, i);
    if (!json_equal(json_object_get(item, "uri"), json_object_get(cell, "document"))) continue;
    const char *language = rpc_get_text(item, "languageId");
    if ((buffer = buffer_of(server, item))) buffer->is_foreign = language && strcmp(language, "python") != 0;
  }
  for (size_t i = 0; uri && !buffer && i < count; i++) {
    if (!removed[i] || strcmp(removed[i]->uri, uri) != 0) continue;
    buffer = removed[i];
    removed[i] = NULL;
  }
  if (!buffer) buffer = buffer_new(uri ? uri : "", "", 0, server->editor.encoding);
  buffer->is_code = json_integer_value(json_object_get(cell, "kind")) == CELL_OF_CODE;
  return buffer;
}

static void splice_cells(Server *server, Document *notebook, size_t start, size_t count, json_t *cells,
                         json_t *opened) {
  Arena *arena = arena_new();
  size_t old_count = notebook->buffers.count;
  Buffer **old = arena_copy(arena, notebook->buffers.items, old_count * sizeof *old);
  notebook->buffers.count = (unsigned)start;
  for (size_t i = 0; i < json_array_size(cells); i++)
    PUSH(notebook->arena, notebook->buffers,
         buffer_for_cell(server, json_array_get(cells, i), opened, old + start, count));
  for (size_t i = start; i < old_count; i++) {
    if (i >= start + count) {
      PUSH(notebook->arena, notebook->buffers, old[i]);
    } else if (old[i]) {
      close_buffer(server, notebook, old[i]);
      buffer_free(old[i]);
    }
  }
  note_edit(server, notebook, LAG_OVERDUE);
  arena_free(arena);
}

void sync_open_notebook(Server *server, json_t *params) {
  const char *uri = rpc_get_text(params, "notebookDocument.uri");
  if (!uri) {
    server_complain(server, "notebookDocument/didOpen needs a URI");
    return;
  }
  Arena *arena = arena_new();
  const char *path = uri_to_path(arena, uri);
  if (!path || !is_notebook_path(path)) path = unnamed_path(server, arena, ".ipynb");
  Document *notebook = open_document(server, params, uri, path);
  notebook->has_cells = true;
  splice_cells(server, notebook, 0, 0, rpc_get(params, "notebookDocument.cells"),
               json_object_get(params, "cellTextDocuments"));
  arena_free(arena);
}

static void change_structure(Server *server, Document *notebook, json_t *structure) {
  json_int_t start = json_integer_value(rpc_get(structure, "array.start"));
  json_int_t count = json_integer_value(rpc_get(structure, "array.deleteCount"));
  if (start < 0 || count < 0 || count > notebook->buffers.count - start)
    go_astray(server, notebook, "a change of cells lies outside the notebook");
  else
    splice_cells(server, notebook, (size_t)start, (size_t)count, rpc_get(structure, "array.cells"),
                 json_object_get(structure, "didOpen"));
}

void sync_change_notebook(Server *server, json_t *params) {
  Document *notebook = named_document(server, params), *holder;
  if (!notebook || !notebook->has_cells) return;
  json_t *structure = rpc_get(params, "change.cells.structure"), *data = rpc_get(params, "change.cells.data");
  if (json_is_object(structure)) change_structure(server, notebook, structure);
  for (size_t i = 0; i < json_array_size(data); i++) {
    Buffer *cell = sync_find_buffer(server, rpc_get_text(json_array_get(data, i), "document"), &holder);
    bool is_code = json_integer_value(json_object_get(json_array_get(data, i), "kind")) == CELL_OF_CODE;
    if (holder != notebook || cell->is_code == is_code) continue;
    cell->is_code = is_code;
    note_edit(server, notebook, LAG_OVERDUE);
  }
  json_t *texts = rpc_get(params, "change.cells.textContent");
  for (size_t i = 0; i < json_array_size(texts); i++)
    change_buffer(server, json_object_get(json_array_get(texts, i), "document"),
                  json_object_get(json_array_get(texts, i), "changes"));
}
