// `initialize` and `initialized`: what the editor can do, and what we can.
#include "base/version.h"
#include "lsp/state.h"

enum { SYNC_INCREMENTAL = 2 };

static const char *const WATCHED[] = {
    "**/*.{py,pyw,ipynb,c,cc,cpp,cxx,cu,h,hh,hpp,hxx,cuh}",
    "**/*.{yaml,yml,toml,json}",
    "**/{.gitignore,*baseline*}",
};

static bool can(json_t *capabilities, const char *keys) { return json_is_true(rpc_get(capabilities, keys)); }

static Editor editor_of(json_t *all) {
  bool refreshes = can(all, "workspace.diagnostics.refreshSupport");
  return (Editor){
      .encoding = rpc_lists(rpc_get(all, "general.positionEncodings"), "utf-8") ? ENCODING_UTF8 : ENCODING_UTF16,
      // An editor that cannot be asked to pull again would miss what an edit does to the other files.
      .pulls_diagnostics = refreshes && json_is_object(rpc_get(all, "textDocument.diagnostic")),
      .refreshes_hints = can(all, "workspace.inlayHint.refreshSupport"),
      .refreshes_lenses = can(all, "workspace.codeLens.refreshSupport"),
      .resolves_edits = can(all, "textDocument.codeAction.dataSupport") &&
                        rpc_lists(rpc_get(all, "textDocument.codeAction.resolveSupport.properties"), "edit"),
      .takes_versioned_edits = can(all, "workspace.workspaceEdit.documentChanges"),
      .shows_markdown = rpc_lists(rpc_get(all, "textDocument.hover.contentFormat"), "markdown"),
      .has_configuration = can(all, "workspace.configuration"),
      .watches_files = can(all, "workspace.didChangeWatchedFiles.dynamicRegistration"),
      .announces_configuration = can(all, "workspace.didChangeConfiguration.dynamicRegistration"),
  };
}

static json_t *capabilities_json(const Editor *editor, bool offers_pulling) {
  json_t *sync = json_pack("{sb si sb s{sb}}", "openClose", true, "change", SYNC_INCREMENTAL, "willSave", true, "save",
                           "includeText", true);
  json_t *notebooks = json_pack("{s[{ss s[{ss}]}] sb}", "notebookSelector", "notebook", "*", "cells", "language",
                                "python", "save", true);
  json_t *actions = json_pack("{s[sss] sb}", "codeActionKinds", "quickfix", "source.fixAll.ranklint",
                              "notebook.source.fixAll.ranklint", "resolveProvider", true);
  json_t *workspace = json_pack("{s{sb sb}}", "workspaceFolders", "supported", true, "changeNotifications", true);
  json_t *pulling = offers_pulling ? json_pack("{ss sb sb}", "identifier", "ranklint", "interFileDependencies", true,
                                               "workspaceDiagnostics", false)
                                   : NULL;
  return json_pack("{ss so so so so so* sb sb s{}}", "positionEncoding",
                   editor->encoding == ENCODING_UTF8 ? "utf-8" : "utf-16", "textDocumentSync", sync,
                   "notebookDocumentSync", notebooks, "codeActionProvider", actions, "workspace", workspace,
                   "diagnosticProvider", pulling, "hoverProvider", true, "inlayHintProvider", true, "codeLensProvider");
}

json_t *handshake_initialize(Server *server, json_t *params) {
  server->editor = editor_of(json_object_get(params, "capabilities"));
  json_t *folders = json_object_get(params, "workspaceFolders");
  for (size_t i = 0; i < json_array_size(folders); i++)
    configuration_add_folder(server, rpc_get_text(json_array_get(folders, i), "uri"));
  if (!json_array_size(folders)) configuration_add_folder(server, rpc_get_text(params, "rootUri"));
  json_object_update(server->first_settings, rpc_get(params, "initializationOptions.settings"));

  // One that pulls while we push would show each finding twice.
  bool offers_pulling = server->editor.pulls_diagnostics || !rpc_get(params, "capabilities.textDocument.diagnostic");
  return json_pack("{so s{ss ss}}", "capabilities", capabilities_json(&server->editor, offers_pulling), "serverInfo",
                   "name", "ranklint", "version", ranklint_version);
}

static void register_for(Server *server, const char *method, json_t *options) {
  channel_request(
      server->channel, "client/registerCapability",
      json_pack("{s[{ss ss so}]}", "registrations", "id", method, "method", method, "registerOptions", options));
}

void handshake_initialized(Server *server, json_t *params) {
  (void)params;
  configuration_ask(server);
  if (server->editor.announces_configuration)
    register_for(server, "workspace/didChangeConfiguration", json_pack("{ss}", "section", "ranklint"));
  if (!server->editor.watches_files) return;
  json_t *watchers = json_array();
  for (size_t i = 0; i < COUNT_OF(WATCHED); i++)
    json_array_append_new(watchers, json_pack("{ss}", "globPattern", WATCHED[i]));
  register_for(server, "workspace/didChangeWatchedFiles", json_pack("{so}", "watchers", watchers));
}
