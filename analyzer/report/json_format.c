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

static json_t *loss_json(const Report *report, const Loss *loss) {
  json_t *object = json_object(), *rules = json_array();
  for (unsigned i = 0; i < loss->rules.count; i++) json_array_append_new(rules, json_string(loss->rules.items[i]));
  add_place(report, object, loss->place, false);
  json_object_set_new(object, "reason", json_string(well_formed(report->arena, loss->reason)));
  json_object_set_new(object, "rules", rules);
  json_object_set_new(object, "help", json_string(loss->help));
  return object;
}

json_t *programs_json(const Report *report) {
  json_t *programs = json_array();
  for (unsigned i = 0; i < report->programs.count; i++) {
    const Coverage *coverage = &report->programs.items[i].coverage;
    json_t *seen = json_object(), *lost = json_array();
    for (Part part = 0; part < PART_COUNT; part++)
      json_object_set_new(seen, part_name(part), json_boolean(coverage->seen[part]));
    for (unsigned j = 0; j < coverage->losses.count; j++)
      json_array_append_new(lost, loss_json(report, &coverage->losses.items[j]));
    const char *path = shown_path(report, source_file(report->programs.items[i].source));
    json_array_append_new(
        programs, json_pack("{ss sb so so}", "path", path, "whole", coverage->is_whole, "seen", seen, "lost", lost));
  }
  return programs;
}

static json_t *elsewhere_json(const Report *report) {
  json_t *list = json_array();
  Elsewheres files = report_elsewhere(report);
  for (unsigned i = 0; i < files.count; i++)
    json_array_append_new(list, json_pack("{ss si}", "path", shown_path(report, files.items[i].path), "count",
                                          (int)files.items[i].count));
  return list;
}

static json_t *assumed_json(const Report *report) {
  json_t *list = json_array();
  for (unsigned i = 0; i < report->assumptions.count; i++) {
    json_t *object = json_pack("{ss}", "message", report->assumptions.items[i].message);
    add_place(report, object, report->assumptions.items[i].place, false);
    json_array_append_new(list, object);
  }
  return list;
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
  write_document(json_pack("{si so so so so so}", "version", FORMAT_VERSION, "findings", findings, "skipped", skipped,
                           "programs", programs_json(report), "elsewhere", elsewhere_json(report), "assumed",
                           assumed_json(report)),
                 out);
}
