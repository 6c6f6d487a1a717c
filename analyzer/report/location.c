#include "report/location.h"

#include "python/ipynb.h"
#include "source/path.h"

#include <stdlib.h>

static Position position_in_file(const Source *source, uint32_t offset) {
  if (!source->notebook) return source_position(source, offset);
  RawPosition raw = ipynb_position(source->notebook, offset);
  return (Position){.line = raw.line, .column = raw.column};
}

FileRange file_range_of(Place place) {
  return (FileRange){position_in_file(place.source, place.span.start), position_in_file(place.source, place.span.end)};
}

const char *path_from_variable(const Report *report, const char *variable, const char *path) {
  const char *folder = getenv(variable);
  const char *below = folder && *folder == '/' ? path_below(path_join(report->arena, "/", folder), path) : NULL;
  return below ? below : report_path(report, path);
}

const char *message_in_cell(const Report *report, Place place, const char *message) {
  Position position = source_position(place.source, place.span.start);
  return position.cell ? arena_format(report->arena, "cell %u, line %u: %s", position.cell, position.line, message)
                       : message;
}

const char *finding_details(const Report *report, const Finding *finding) {
  const char *text = "";
  for (unsigned i = 0; i < finding->notes.count; i++) {
    const Note *note = &finding->notes.items[i];
    text = arena_format(report->arena, "%s\nnote: %s: %s", text, report_place(report, note->place), note->message);
  }
  return finding->help ? arena_format(report->arena, "%s\nhelp: %s", text, finding->help) : text;
}

RawEdit locate_edit(const Report *report, EditedFile *file, const Edit *edit) {
  const Source *source = edit->place.source;
  if (source->notebook) return patch_locate(report->arena, (FileContents){0}, edit);
  if (file->source != source) {
    *file = (EditedFile){source, file_read(report->arena, source->path)};
    if (!patch_fits(report->arena, file->bytes, source)) file->bytes.data = NULL;
  }
  return file->bytes.data ? patch_locate(report->arena, file->bytes, edit) : (RawEdit){0};
}
