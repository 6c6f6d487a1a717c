// The format that programs read. Its fields are a contract.
#include "report/formats.h"

#include "report/json_text.h"
#include "report/location.h"

enum { FORMAT_VERSION = 1 };

static const char *shown_path(const Report *report, const char *path) {
  return well_formed(report->arena, report_path(report, path));
}

static json_t *cell_json(Position position) { return position.cell ? json_integer(position.cell) : json_null(); }

static void add_place(const Report *report, json_t *object, Place place, bool with_end) {
  Position start = source_position(place.source, place.span.start), end = source_position(place.source, place.span.end);
  json_object_set_new(object, "path", json_string(shown_path(report, source_file(place.source))));
  json_object_set_new(object, "line", json_integer(start.line));
  json_object_set_new(object, "column", json_integer(start.column));
  if (with_end) json_object_set_new(object, "end_line", json_integer(end.line));
  if (with_end) json_object_set_new(object, "end_column", json_integer(end.column));
  json_object_set_new(object, "cell", cell_json(start));
}

static json_t *fix_json(const Report *report, const Fix *fix, EditedFile *file) {
  json_t *edits = json_array();
  for (unsigned i = 0; i < fix->edits.count; i++) {
    const Edit *edit = &fix->edits.items[i];
    const char *with_own_line_ends = edit->place.source->notebook ? NULL : locate_edit(report, file, edit).bytes;
    json_t *object = json_object();
    add_place(report, object, edit->place, true);
    json_object_set_new(object, "text", json_string(with_own_line_ends ? with_own_line_ends : edit->text));
    json_array_append_new(edits, object);
  }
  return json_pack("{ss ss so}", "applicability", fix->safe ? "safe" : "unsafe", "message", fix->message, "edits",
                   edits);
}

static json_t *finding_json(const Report *report, const Finding *finding, EditedFile *file) {
  json_t *notes = json_array();
  for (unsigned i = 0; i < finding->notes.count; i++) {
    json_t *note = json_pack("{ss}", "message", well_formed(report->arena, finding->notes.items[i].message));
    add_place(report, note, finding->notes.items[i].place, false);
    json_array_append_new(notes, note);
  }
  json_t *object = json_pack("{ss ss ss}", "rule", finding->rule, "severity", severity_name(finding->severity),
                             "message", well_formed(report->arena, finding->message));
  add_place(report, object, finding->place, true);
  json_object_set_new(object, "notes", notes);
  json_object_set_new(object, "fix", finding->fix ? fix_json(report, finding->fix, file) : json_null());
  json_object_set_new(object, "fingerprint", json_string(report_fingerprint(report, finding)));
  return object;
}

void write_json(const Report *report, FILE *out) {
  json_t *findings = json_array(), *skipped = json_array();
  EditedFile edited = {0};
  for (unsigned i = 0; i < report->findings.count; i++)
    json_array_append_new(findings, finding_json(report, report->findings.items[i], &edited));
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *file = &report->skipped.items[i];
    json_array_append_new(skipped, json_pack("{ss ss}", "path", shown_path(report, file->path), "reason",
                                             well_formed(report->arena, file->reason)));
  }
  write_document(json_pack("{si so so}", "version", FORMAT_VERSION, "findings", findings, "skipped", skipped), out);
}
