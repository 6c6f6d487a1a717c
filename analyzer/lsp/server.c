#include "lsp/server.h"

#include "base/name.h"
#include "lsp/state.h"

#include <string.h>

// After so long a pause, edits to comments are analysed after all, and the user may have been at the disk.
enum { PAUSE_MILLISECONDS = 400, LONG_PAUSE_MILLISECONDS = 2000 };
enum { MESSAGE_TYPE_ERROR = 1 };

typedef struct {
  const char *method;
  const char *uri_at; // in its params
  bool is_of_a_version;
  bool needs_exact_text;
  Answer (*answer)(const Question *question);
} RequestKind;

static const RequestKind REQUESTS[] = {
    {"textDocument/diagnostic", "textDocument.uri", .answer = diagnostics_answer},
    {"textDocument/hover", "textDocument.uri", .is_of_a_version = true, .answer = hover_answer},
    {"textDocument/inlayHint", "textDocument.uri", .is_of_a_version = true, .answer = hints_answer},
    {"textDocument/codeLens", "textDocument.uri", .is_of_a_version = true, .answer = lenses_answer},
    {"textDocument/codeAction", "textDocument.uri", .is_of_a_version = true, .needs_exact_text = true, actions_answer},
    {"codeAction/resolve", "data.uri", .is_of_a_version = true, .needs_exact_text = true, actions_resolve},
};

static const RequestKind *kind_of(const Message *request) {
  for (size_t i = 0; i < COUNT_OF(REQUESTS); i++)
    if (strcmp(REQUESTS[i].method, request->method) == 0) return &REQUESTS[i];
  return NULL;
}

static const char *uri_of(const Message *request) { return rpc_get_text(request->params, kind_of(request)->uri_at); }

void server_complain(Server *server, const char *problem) {
  Arena *arena = arena_new();
  json_t *text = rpc_text(arena_format(arena, "ranklint: %s", problem));
  json_t *params = json_pack("{si so}", "type", MESSAGE_TYPE_ERROR, "message", text);
  channel_notify(server->channel, "window/logMessage", json_incref(params));
  channel_notify(server->channel, "window/showMessage", params);
  arena_free(arena);
}

void server_complain_once(Server *server, const char *problem) {
  if (!problem || json_object_get(server->complaints, problem)) return;
  json_object_set_new_nocheck(server->complaints, problem, json_true());
  server_complain(server, problem);
}

// Answers the waiting request at `link`, and takes it off the list.
static void conclude(Server *server, Message **link, Answer answer) {
  Message *request = *link;
  if (answer.problem)
    channel_send(server->channel, rpc_error(request->id, answer.code, answer.problem));
  else
    channel_respond(server->channel, request->id, answer.result);
  *link = request->next;
  message_free(request);
}

void server_outdate_requests(Server *server, const char *uri) {
  for (Message **link = &server->waiting; *link;) {
    if (kind_of(*link)->is_of_a_version && strcmp(uri_of(*link), uri) == 0)
      conclude(server, link, (Answer){.code = RPC_CONTENT_MODIFIED, .problem = "the document has changed"});
    else
      link = &(*link)->next;
  }
}

static void cancel_request(Server *server, json_t *params) {
  Message **link = &server->waiting;
  while (*link && !json_equal((*link)->id, json_object_get(params, "id"))) link = &(*link)->next;
  if (*link) conclude(server, link, (Answer){.code = RPC_CANCELLED, .problem = "cancelled"});
}

static const struct {
  const char *method;
  void (*take)(Server *server, json_t *params);
} NOTIFICATIONS[] = {
    {"initialized", handshake_initialized},
    {"$/cancelRequest", cancel_request},
    {"textDocument/didOpen", sync_open},
    {"textDocument/didChange", sync_change},
    {"textDocument/willSave", sync_will_save},
    {"textDocument/didSave", sync_save},
    {"textDocument/didClose", sync_close},
    {"notebookDocument/didOpen", sync_open_notebook},
    {"notebookDocument/didChange", sync_change_notebook},
    {"notebookDocument/didSave", sync_save},
    {"notebookDocument/didClose", sync_close},
    {"workspace/didChangeWatchedFiles", sync_watched_files},
    {"workspace/didChangeConfiguration", configuration_change},
    {"workspace/didChangeWorkspaceFolders", configuration_change_folders},
};

// A file that we do not check, or that has been closed since, has nothing to show.
static Answer answer_for_unknown_file(const RequestKind *kind) {
  if (kind->answer == actions_resolve) return (Answer){.code = RPC_CONTENT_MODIFIED, .problem = "the file is not open"};
  return (Answer){.result = kind->answer == diagnostics_answer ? json_pack("{ss s[]}", "kind", "full", "items") : NULL};
}

// Returns false if news came first.
static bool answer_oldest(Server *server) {
  const RequestKind *kind = kind_of(server->waiting);
  Question question = {.server = server, .params = server->waiting->params};
  question.buffer = sync_find_buffer(server, uri_of(server->waiting), &question.document);
  if (question.buffer &&
      (!typing_catch_up(server, kind->needs_exact_text) || !projects_check(server, question.document)))
    return false;
  question.arena = arena_new();
  Answer answer = question.buffer ? kind->answer(&question) : answer_for_unknown_file(kind);
  if (!answer.is_interrupted) conclude(server, &server->waiting, answer);
  arena_free(question.arena);
  return !answer.is_interrupted;
}

// Each half-typed word leaves an interned name behind, and only the projects hold any.
static bool must_shed_names(Server *server) {
  enum { ROOM_FOR_NAMES = 1024 * 1024 };
  if (!server->names_limit) server->names_limit = 2 * names_size() + ROOM_FOR_NAMES;
  if (names_size() <= server->names_limit) return false;
  projects_reset(server);
  names_forget();
  server->names_limit = 0;
  return true;
}

// Returns false if there is more to do, once the messages that have come are taken.
static bool work(Server *server, bool is_idle) {
  if (server->phase != PHASE_RUNNING) return true;
  projects_look_at_disk(server);
  if (!typing_catch_up(server, is_idle)) return false;
  while (server->waiting)
    if (!answer_oldest(server)) return false;
  for (Document *document = server->documents; document; document = document->next) {
    if (document->is_told) continue;
    if (projects_check(server, document)) diagnostics_tell(server, document);
    return false;
  }
  diagnostics_tell_closed(server);
  return !must_shed_names(server);
}

static Answer shut_down(Server *server) {
  while (server->waiting && !work(server, false) && !atomic_load(channel_news(server->channel))) continue;
  while (server->waiting)
    conclude(server, &server->waiting, (Answer){.code = RPC_CANCELLED, .problem = "the server is shutting down"});
  server->phase = PHASE_SHUT_DOWN;
  return (Answer){0};
}

// Takes over the request.
static void take_request(Server *server, Message *request) {
  bool initializes = strcmp(request->method, "initialize") == 0;
  Arena *arena = arena_new();
  Answer answer = {.code = RPC_INVALID_PARAMS};
  if (server->phase == PHASE_SHUT_DOWN) {
    answer = (Answer){.code = RPC_INVALID_REQUEST, .problem = "the server has shut down"};
  } else if (initializes != (server->phase == PHASE_STARTING)) {
    answer = initializes ? (Answer){.code = RPC_INVALID_REQUEST, .problem = "the server is initialized already"}
                         : (Answer){.code = RPC_NOT_INITIALIZED, .problem = "send \"initialize\" first"};
  } else if (initializes && !json_is_object(request->params)) {
    answer.problem = "\"params\" must be an object";
  } else if (initializes) {
    answer.result = handshake_initialize(server, request->params);
    server->phase = PHASE_RUNNING;
  } else if (strcmp(request->method, "shutdown") == 0) {
    answer = shut_down(server);
  } else if (!kind_of(request)) {
    answer = (Answer){.code = RPC_METHOD_NOT_FOUND, .problem = arena_format(arena, "no method %s", request->method)};
  } else if (!uri_of(request)) {
    answer.problem = arena_format(arena, "\"%s\" must be a string", kind_of(request)->uri_at);
  } else {
    Message **last = &server->waiting;
    while (*last) last = &(*last)->next;
    *last = request;
    request = NULL;
  }
  if (request) conclude(server, &request, answer);
  arena_free(arena);
}

static void take(Server *server, Message *message) {
  if (message->kind == MESSAGE_REQUEST) {
    take_request(server, message);
    return;
  }
  if (message->kind == MESSAGE_INVALID) channel_send(server->channel, json_incref(message->json));
  if (message->kind == MESSAGE_RESPONSE) configuration_receive(server, message);
  for (size_t i = 0; i < COUNT_OF(NOTIFICATIONS) && message->kind == MESSAGE_NOTIFICATION; i++)
    if (server->phase == PHASE_RUNNING && strcmp(NOTIFICATIONS[i].method, message->method) == 0)
      NOTIFICATIONS[i].take(server, message->params);
  message_free(message);
}

// Works until a message comes. Returns NULL at the end of the input.
static Message *next_message(Server *server) {
  Message *message;
  for (int is_idle = false; is_idle <= true; is_idle++) {
    do {
      if ((message = channel_take(server->channel, 0))) return message;
    } while (!work(server, is_idle));
    if ((message = channel_take(server->channel, is_idle ? LONG_PAUSE_MILLISECONDS : PAUSE_MILLISECONDS)))
      return message;
    if (channel_has_ended(server->channel)) return NULL;
  }
  server->disk_may_differ = true;
  return channel_take(server->channel, WAIT_FOR_EVER);
}

static void server_free(Server *server) {
  projects_reset(server);
  for (Document *document; (document = server->documents);) {
    server->documents = document->next;
    projects_show(server, document->path, (FileContents){0});
    document_free(document);
  }
  json_t *held[] = {server->folders,       server->first_settings, server->sent_settings,   server->folder_settings,
                    server->asked_folders, server->complaints,     server->closed_published};
  for (size_t i = 0; i < COUNT_OF(held); i++) json_decref(held[i]);
  channel_close(server->channel);
}

int server_run(int input, int output) {
  Channel *channel = channel_open(input, output);
  if (!channel) {
    fputs("ranklint: cannot start a thread\n", stderr);
    return 2;
  }
  Server server = {.channel = channel,
                   .folders = json_object(),
                   .first_settings = json_object(),
                   .folder_settings = json_object(),
                   .complaints = json_object(),
                   .closed_published = json_object()};
  projects_reset(&server);
  for (Message *message; (message = next_message(&server));) take(&server, message);
  server_free(&server);
  return server.phase == PHASE_SHUT_DOWN ? 0 : 1;
}
