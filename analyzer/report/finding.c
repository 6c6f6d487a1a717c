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
