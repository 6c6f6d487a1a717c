// What the parts of the server share. One thread owns all of it: it takes each message that has come, and then works
// until it is done or there is news. So a result is always of the latest text when it is sent.
#pragma once

#include "driver/judge.h"
#include "lsp/channel.h"
#include "lsp/document.h"
#include "report/baseline.h"

// What the editor said that it can do.
typedef struct {
  Encoding encoding;
  bool pulls_diagnostics, refreshes_hints, refreshes_lenses, resolves_edits, takes_versioned_edits;
  bool shows_markdown, has_configuration, watches_files, announces_configuration;
} Editor;

// The open files that have one root, and the settings that apply to them.
struct Project {
  Arena *arena;
  const char *root;
  bool is_alone; // in no workspace folder
  WorkspaceFlags flags;
  Workspace workspace;
  Selection selection;
  Baseline baseline;
  bool shows_hints, shows_lenses;
  Stamp settings_stamp;
  Live *live;
  struct Project *next;
};

typedef struct {
  Channel *channel;
  enum { PHASE_STARTING, PHASE_RUNNING, PHASE_SHUT_DOWN } phase;
  Editor editor;

  json_t *folders;          // the workspace folders: an object from paths to URIs
  json_t *first_settings;   // from `initialize`
  json_t *sent_settings;    // from the latest didChangeConfiguration, or NULL
  json_t *folder_settings;  // by the folder's path, and under "" for what lies in none
  json_t *asked_folders;    // the keys that the latest workspace/configuration asked for
  json_int_t settings_id;   // of that request
  json_t *complaints;       // a set: the problems that have been shown since the settings changed
  json_t *closed_published; // diagnostics by path, of the files that have some although they are not open

  Document *documents; // the last edited comes first
  unsigned unnamed_count;
  Project *projects;
  size_t names_limit; // 0 until the open files have been checked
  bool disk_may_differ;
  Message *waiting; // requests that need a result, oldest first
} Server;

// A request about one buffer, whose document has a current result.
typedef struct {
  Server *server;
  Arena *arena;
  Document *document;
  Buffer *buffer;
  json_t *params;
} Question;

// All zeroes is a result of null.
typedef struct {
  json_t *result;
  RpcError code;
  const char *problem;
  bool is_interrupted; // by news: ask again
} Answer;

// server.c
// Tells the user of a problem that no response can carry.
void server_complain(Server *server, const char *problem);
// The same for one that would be found again and again. `problem` may be NULL.
void server_complain_once(Server *server, const char *problem);
// Fails the waiting requests about positions in a buffer that has changed.
void server_outdate_requests(Server *server, const char *uri);

// handshake.c
// Returns the result of `initialize`.
json_t *handshake_initialize(Server *server, json_t *params);
void handshake_initialized(Server *server, json_t *params);

// sync.c: each takes the params of the notification that it is named for.
void sync_open(Server *server, json_t *params);
void sync_change(Server *server, json_t *params);
void sync_will_save(Server *server, json_t *params);
void sync_save(Server *server, json_t *params);
void sync_close(Server *server, json_t *params);
void sync_open_notebook(Server *server, json_t *params);
void sync_change_notebook(Server *server, json_t *params);
void sync_watched_files(Server *server, json_t *params);
// These return NULL for what is not open. `uri` may be NULL.
Buffer *sync_find_buffer(const Server *server, const char *uri, Document **document);
Document *sync_find_path(const Server *server, const char *path);

// configuration.c
void configuration_change(Server *server, json_t *params);
void configuration_change_folders(Server *server, json_t *params);
void configuration_add_folder(Server *server, const char *uri);
// Asks the editor for the settings of each folder, if it has any.
void configuration_ask(Server *server);
void configuration_receive(Server *server, const Message *response);
// The path of the deepest workspace folder that holds `path`, or NULL.
const char *configuration_folder_of(const Server *server, const char *path);
// Fills in the project's flags, workspace, selection, baseline and hints. What is wrong is shown to the user, and left
// out.
void configuration_apply(Server *server, Project *project, const char *folder);

// projects.c
// Drops everything that has been worked out.
void projects_reset(Server *server);
// Call it when the document is no longer among the server's.
void projects_close(Server *server, const Document *document);
// If anything may have changed on the disk, notices it, and gives each document its project.
void projects_look_at_disk(Server *server);
// Makes the analysis see `contents` at `path`; with no data, the disk.
void projects_show(Server *server, const char *path, FileContents contents);
// Gives the document a current result. Returns false if news came first.
bool projects_check(Server *server, Document *document);

// typing.c
// Decides for each edited document whether the analysis gets its text. `with_idle_text` also hands over the edits that
// could wait. Returns false if news came first.
bool typing_catch_up(Server *server, bool with_idle_text);
// Whether it has no syntax error, as far as can be told without libclang. False for NULL.
bool typing_is_whole(const Source *source);

// diagnostics.c
// Whether its rule is selected, and the baseline does not list it.
bool finding_is_shown(const Document *document, const Finding *finding);
// Whether the place lies in the question's buffer. If so, sets `*range`.
bool place_lies_in(const Question *question, Place place, Range *range);
// The same for a finding, which must also be shown.
bool finding_lies_in(const Question *question, const Finding *finding, Range *range);
json_t *diagnostic_json(Server *server, Arena *arena, const Finding *finding, Range range);
Answer diagnostics_answer(const Question *question);
// Sends what has changed in a document with a current result, or asks the editor to fetch it.
void diagnostics_tell(Server *server, Document *document);
// The same for the findings that lie in closed files and have a note in an open one. Every result must be current.
void diagnostics_tell_closed(Server *server);
void diagnostics_clear(Server *server, const char *uri);

// trial.c: the editor gets a fix as driver/judge.h allows it.
// The verdicts on findings of the document's result; NULL if news came first. A fix that edits a text which is not just
// as the editor has it is left out.
Verdict *trial_verdicts(const Question *question, FindingList findings);
// Both return a WorkspaceEdit. The second makes all the safe fixes of the question's buffer, or with `in_all_cells` of
// its document, and drops every result.
Answer trial_fix(const Question *question, const Finding *finding);
Answer trial_fix_all(const Question *question, bool in_all_cells);
// A quick answer, from the drafts alone.
bool trial_may_have_safe_fix(const Question *question, bool in_all_cells);

// edits.c: building a WorkspaceEdit.
json_t *edits_new(const Server *server);
// `text` is as the buffer should have it. A buffer with a negative version is of a closed file.
void edits_add(json_t *edit, const Buffer *buffer, Range range, const char *text, size_t size);
// `edit` may be NULL.
bool edits_are_none(json_t *edit);

// actions.c, hover.c, hints.c
Answer actions_answer(const Question *question);
Answer actions_resolve(const Question *question);
Answer hover_answer(const Question *question);
// A message as Markdown. It quotes the user's code, which must not become a link or an image.
const char *hover_markdown(Arena *arena, const char *text);
Answer hints_answer(const Question *question);
// All the inlay hints of the question's buffer.
json_t *hints_json(const Question *question);

// lenses.c
Answer lenses_answer(const Question *question);
json_t *lenses_json(const Question *question);
// The recipes whose lenses stand at the point, or NULL.
const char *lenses_hover(const Question *question, Point point, Range *range);
