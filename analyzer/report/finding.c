#include "report/finding.h"

#include <string.h>

Finding *findings_add(Findings *findings, Place place, const char *message) {
  Finding *finding = NEW(findings->arena, Finding);
  *finding = (Finding){.rule = findings->rule, .severity = findings->severity, .place = place, .message = message};
  PUSH(findings->arena, findings->list, finding);
  return finding;
}

void findings_note(Findings *findings, Finding *finding, Place place, const char *message) {
  if (!place.source || place_compare(place, finding->place) == 0) return;
  for (unsigned i = 0; i < finding->notes.count; i++)
    if (place_compare(place, finding->notes.items[i].place) == 0) return;
  PUSH(findings->arena, finding->notes, ((Note){place, message}));
}

void findings_acquit(Findings *findings, Place place) {
  PUSH(findings->arena, findings->acquittals, ((Finding){.rule = findings->rule, .place = place}));
}

const char *severity_name(Severity severity) {
  static const char *const names[] = {
      [SEVERITY_ADVICE] = "advice", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
  return names[severity];
}

Severity severity_named(const char *name) {
  Severity severity = SEVERITY_ERROR;
  while (severity > SEVERITY_ADVICE && strcmp(severity_name(severity), name) != 0) severity--;
  return severity;
}

static bool is_installed(Place place) { return place.source && place.source->is_installed; }

static bool edits_a_package(const Fix *fix) {
  for (; fix; fix = fix->otherwise)
    for (unsigned i = 0; i < fix->edits.count; i++)
      if (is_installed(fix->edits.items[i].place)) return true;
  return false;
}

// Returns false if no note lies in the user's code.
static bool move_to_a_note(Finding *finding) {
  for (unsigned i = 0; i < finding->notes.count; i++) {
    Note note = finding->notes.items[i];
    if (note.place.source->is_installed || note.place.source->is_model) continue;
    finding->notes.items[i] = (Note){finding->place, "it happens here, in an installed package"};
    finding->place = note.place;
    finding->label = note.message;
    finding->fix = NULL;
    if (finding->severity == SEVERITY_ERROR) finding->severity = SEVERITY_WARNING;
    return true;
  }
  return false;
}

void findings_leave_packages(Findings *findings) {
  unsigned kept = 0;
  for (unsigned i = 0; i < findings->list.count; i++) {
    Finding *finding = findings->list.items[i];
    if (edits_a_package(finding->fix)) finding->fix = NULL;
    if (!is_installed(finding->place) || move_to_a_note(finding)) findings->list.items[kept++] = finding;
  }
  findings->list.count = kept;
}
