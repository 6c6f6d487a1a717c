// SARIF 2.1.0.
#include "report/formats.h"

#include "base/embedded.h"
#include "base/text.h"
#include "base/version.h"
#include "report/json_text.h"
#include "report/location.h"
#include "source/git.h"
#include "source/path.h"

#include <string.h>

static const char SCHEMA[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
static const char *const LEVELS[] = {
    [SEVERITY_ADVICE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};

typedef struct {
  const Report *report;
  const Rule *const *rules;
  unsigned rule_count;
  Arena *arena;
  const char *root; // of the repository, from which code scanning expects the paths; may be NULL
  EditedFile edited;
  json_t *encodings; // by URI, of the edited files that are not UTF-8
} Writer;

static const char *uri_of(const Writer *writer, const char *path) {
  const char *below = writer->root ? path_below(writer->root, path) : NULL;
  return percent_encoded(writer->arena, below ? below : report_path(writer->report, path));
}

// In a message, `[text](target)` would be a link and `{0}` a placeholder.
static json_t *message_json(const Writer *writer, const char *text) {
  text = well_formed(writer->arena, text);
  bool may_link = strstr(text, "](");
  char *plain = arena_alloc(writer->arena, 2 * strlen(text) + 1), *out = plain;
  for (; *text; *out++ = *text++) {
    if (may_link && strchr("[]\\", *text)) *out++ = '\\';
    if (*text == '{' || *text == '}') *out++ = *text;
  }
  return json_pack("{ss}", "text", plain);
}

static json_t *region_json(Place place) {
  FileRange region = file_range_of(place);
  return json_pack("{si si si si}", "startLine", (int)region.start.line, "startColumn", (int)region.start.column,
                   "endLine", (int)region.end.line, "endColumn", (int)region.end.column);
}

static json_t *location_json(const Writer *writer, Place place) {
  return json_pack("{s{s{ss} so}}", "physicalLocation", "artifactLocation", "uri",
                   uri_of(writer, source_file(place.source)), "region", region_json(place));
}

static json_t *replacements_of(json_t *changes, const char *uri) {
  for (size_t i = 0; i < json_array_size(changes); i++) {
    json_t *change = json_array_get(changes, i);
    if (strcmp(json_string_value(json_object_get(json_object_get(change, "artifactLocation"), "uri")), uri) == 0)
      return json_object_get(change, "replacements");
  }
  json_t *replacements = json_array();
  json_array_append_new(changes, json_pack("{s{ss} so}", "artifactLocation", "uri", uri, "replacements", replacements));
  return replacements;
}

// NULL where an edit cannot be placed in its file.
static json_t *fix_json(Writer *writer, const Fix *fix) {
  json_t *changes = json_array();
  for (unsigned i = 0; i < fix->edits.count; i++) {
    Place place = fix->edits.items[i].place;
    RawEdit raw = locate_edit(writer->report, &writer->edited, &fix->edits.items[i]);
    if (!raw.bytes) {
      json_decref(changes);
      return NULL;
    }
    const char *uri = uri_of(writer, source_file(place.source));
    if (place.source->encoding) json_object_set_new(writer->encodings, uri, json_string(place.source->encoding));
    json_t *region = region_json(place);
    json_object_set_new(region, "byteOffset", json_integer((json_int_t)raw.start));
    json_object_set_new(region, "byteLength", json_integer((json_int_t)(raw.end - raw.start)));
    json_array_append_new(replacements_of(changes, uri),
                          json_pack("{so s{ss}}", "deletedRegion", region, "insertedContent", "text", raw.bytes));
  }
  return json_pack("[{so so s{ss}}]", "description", message_json(writer, fix->message), "artifactChanges", changes,
                   "properties", "applicability", fix->safe ? "safe" : "unsafe");
}

static int rule_index(const Writer *writer, const char *name) {
  for (unsigned i = 0; i < writer->rule_count; i++)
    if (strcmp(writer->rules[i]->name, name) == 0) return (int)i;
  return -1;
}

static json_t *result_json(Writer *writer, const Finding *finding) {
  const Report *report = writer->report;
  json_t *related = json_array();
  for (unsigned i = 0; i < finding->notes.count; i++) {
    const Note *note = &finding->notes.items[i];
    json_t *location = location_json(writer, note->place);
    json_object_set_new(location, "id", json_integer(i + 1));
    json_object_set_new(location, "message", message_json(writer, message_in_cell(report, note->place, note->message)));
    json_array_append_new(related, location);
  }
  const char *message = message_in_cell(report, finding->place, finding->message);
  if (finding->help) message = arena_format(writer->arena, "%s\nhelp: %s", message, finding->help);
  return json_pack("{ss si ss so s[o] so s{ss} so*}", "ruleId", finding->rule, "ruleIndex",
                   rule_index(writer, finding->rule), "level", LEVELS[finding->severity], "message",
                   message_json(writer, message), "locations", location_json(writer, finding->place),
                   "relatedLocations", related, "partialFingerprints", "ranklint/v1",
                   report_fingerprint(report, finding), "fixes", finding->fix ? fix_json(writer, finding->fix) : NULL);
}

static json_t *rule_json(const Writer *writer, const Rule *rule) {
  const EmbeddedFile *page = embedded_find(arena_format(writer->arena, "rules/%s.md", rule->name));
  const char *help = page ? page->text : rule->summary;
  return json_pack("{ss s{ss} s{ss} s{ss ss} s{ss}}", "id", rule->name, "shortDescription", "text", rule->summary,
                   "fullDescription", "text", rule->summary, "help", "text", help, "markdown", help,
                   "defaultConfiguration", "level", LEVELS[rule->severity]);
}

static json_t *notification_json(const Writer *writer, const char *level, const char *path, const char *text) {
  return json_pack("{ss so s[{s{s{ss}}}]}", "level", level, "message", message_json(writer, text), "locations",
                   "physicalLocation", "artifactLocation", "uri", uri_of(writer, path));
}

static json_t *program_notification(const Writer *writer, const TrainingProgram *program, json_t *properties) {
  const Loss *loss = program_main_loss(program);
  const char *text =
      loss ? arena_format(writer->arena, "%s\nhelp: %s", program_text(writer->report, program), loss->help)
           : "seen whole";
  const char *level = program_fails(program) ? "error" : loss ? "warning" : "note";
  json_t *notification = notification_json(writer, level, source_file(program->source), text);
  json_object_set(notification, "properties", properties);
  return notification;
}

static json_t *invocation_json(const Writer *writer) {
  const Report *report = writer->report;
  json_t *notifications = json_array(), *programs = programs_json(report);
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *file = &report->skipped.items[i];
    json_array_append_new(notifications, notification_json(writer, "warning", file->path, skipped_text(report, file)));
  }
  for (unsigned i = 0; i < report->programs.count; i++)
    if (report->programs.items[i].coverage.losses.count)
      json_array_append_new(notifications,
                            program_notification(writer, &report->programs.items[i], json_array_get(programs, i)));
  json_decref(programs);
  Elsewheres files = report_elsewhere(report);
  for (unsigned i = 0; i < files.count; i++)
    json_array_append_new(notifications, notification_json(writer, "warning", files.items[i].path,
                                                           elsewhere_text(report, &files.items[i])));
  return json_pack("{sb so}", "executionSuccessful", !writer->report->has_trouble, "toolExecutionNotifications",
                   notifications);
}

void write_sarif(const Report *report, const Rule *const *rules, unsigned rule_count, FILE *out) {
  Writer writer = {
      .report = report, .rules = rules, .rule_count = rule_count, .arena = report->arena, .encodings = json_object()};
  writer.root = git_root(report->arena, report->working_folder);
  json_t *descriptors = json_array(), *results = json_array(), *artifacts = json_array(), *encoding;
  for (unsigned i = 0; i < rule_count; i++) json_array_append_new(descriptors, rule_json(&writer, rules[i]));
  for (unsigned i = 0; i < report->findings.count; i++)
    json_array_append_new(results, result_json(&writer, report->findings.items[i]));
  const char *uri;
  json_object_foreach(writer.encodings, uri, encoding) {
    json_array_append_new(artifacts, json_pack("{s{ss} sO}", "location", "uri", uri, "encoding", encoding));
  }
  json_decref(writer.encodings);
  json_t *driver = json_pack("{ss ss so}", "name", "ranklint", "version", ranklint_version, "rules", descriptors);
  json_t *run = json_pack("{s{so} s[o] ss ss s[sss] so so}", "tool", "driver", driver, "invocations",
                          invocation_json(&writer), "columnKind", "unicodeCodePoints", "defaultEncoding", "utf-8",
                          "newlineSequences", "\r\n", "\n", "\r", "artifacts", artifacts, "results", results);
  write_document(json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run), out);
}
