// The format that programs read. Its fields are a contract.
#include "report/formats.h"

#include "base/utf8.h"
#include "report/fingerprint.h"

#include <jansson.h>
#include <string.h>

enum { FORMAT_VERSION = 1, REPLACEMENT_CHARACTER = 0xFFFD, REPLACEMENT_LENGTH = 3 };

// JSON holds only UTF-8, while a file's name may be any bytes.
static const char *well_formed(const Report *report, const char *text) {
  size_t length = strlen(text);
  if (utf8_valid_length(text, length) == length) return text;
  char *repaired = arena_alloc(report->arena, length * REPLACEMENT_LENGTH + 1), *out = repaired;
  for (size_t at = 0, size; at < length; at += size ? size : 1) {
    uint32_t character;
    size = utf8_decode(text + at, length - at, &character);
    out += utf8_encode(size ? character : REPLACEMENT_CHARACTER, out);
  }
  return repaired;
}

static const char *shown_path(const Report *report, const char *path) {
  return well_formed(report, report_path(report, path));
}

static json_t *cell_json(Position position) { return position.cell ? json_integer(position.cell) : json_null(); }

static json_t *note_json(const Report *report, const Note *note) {
  Position start = source_position(note->place.source, note->place.span.start);
  return json_pack("{ss ss si si so}", "message", well_formed(report, note->message), "path",
                   shown_path(report, source_file(note->place.source)), "line", (int)start.line, "column",
                   (int)start.column, "cell", cell_json(start));
}

static json_t *fix_json(const Report *report, const Fix *fix) {
  json_t *edits = json_array();
  for (unsigned i = 0; i < fix->edits.count; i++) {
    Place place = fix->edits.items[i].place;
    Position start = source_position(place.source, place.span.start),
             end = source_position(place.source, place.span.end);
    json_array_append_new(
        edits, json_pack("{ss si si si si so ss}", "path", shown_path(report, source_file(place.source)), "line",
                         (int)start.line, "column", (int)start.column, "end_line", (int)end.line, "end_column",
                         (int)end.column, "cell", cell_json(start), "text", fix->edits.items[i].text));
  }
  return json_pack("{ss ss so}", "applicability", fix->safe ? "safe" : "unsafe", "message", fix->message, "edits",
                   edits);
}

static json_t *finding_json(const Report *report, const Finding *finding, Map *fingerprints) {
  const Source *source = finding->place.source;
  const char *path = shown_path(report, source_file(source));
  Position start = source_position(source, finding->place.span.start);
  Position end = source_position(source, finding->place.span.end);
  json_t *notes = json_array(), *object = json_object();
  for (unsigned i = 0; i < finding->notes.count; i++)
    json_array_append_new(notes, note_json(report, &finding->notes.items[i]));

  json_object_set_new(object, "rule", json_string(finding->rule));
  json_object_set_new(object, "severity", json_string(severity_name(finding->severity)));
  json_object_set_new(object, "message", json_string(well_formed(report, finding->message)));
  json_object_set_new(object, "path", json_string(path));
  json_object_set_new(object, "line", json_integer(start.line));
  json_object_set_new(object, "column", json_integer(start.column));
  json_object_set_new(object, "end_line", json_integer(end.line));
  json_object_set_new(object, "end_column", json_integer(end.column));
  json_object_set_new(object, "cell", cell_json(start));
  json_object_set_new(object, "notes", notes);
  json_object_set_new(object, "fix", finding->fix ? fix_json(report, finding->fix) : json_null());
  json_object_set_new(object, "fingerprint", json_string(fingerprint_of(report->arena, fingerprints, finding, path)));
  return object;
}

void write_json(const Report *report, FILE *out) {
  json_t *findings = json_array(), *skipped = json_array();
  Map fingerprints = {0};
  for (unsigned i = 0; i < report->findings.count; i++)
    json_array_append_new(findings, finding_json(report, report->findings.items[i], &fingerprints));
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *file = &report->skipped.items[i];
    json_array_append_new(skipped, json_pack("{ss ss}", "path", shown_path(report, file->path), "reason",
                                             well_formed(report, file->reason)));
  }
  json_t *document = json_pack("{si so so}", "version", FORMAT_VERSION, "findings", findings, "skipped", skipped);
  json_dumpf(document, out, JSON_INDENT(2) | JSON_ENSURE_ASCII); // ASCII, so that no character steers a terminal
  fputc('\n', out);
  json_decref(document);
}
