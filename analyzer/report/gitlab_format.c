// GitLab's Code Quality report.
#include "report/formats.h"

#include "report/json_text.h"
#include "report/location.h"

static const char *const SEVERITIES[] = {
    [SEVERITY_ADVICE] = "info", [SEVERITY_WARNING] = "major", [SEVERITY_ERROR] = "critical"};

void write_gitlab(const Report *report, FILE *out) {
  json_t *issues = json_array();
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    const char *path = path_from_variable(report, "CI_PROJECT_DIR", source_file(finding->place.source));
    const char *message = message_in_cell(report, finding->place, finding->message);
    FileRange region = file_range_of(finding->place);
    json_t *location = json_pack("{ss s{si si}}", "path", well_formed(report->arena, path), "lines", "begin",
                                 (int)region.start.line, "end", (int)region.end.line);
    json_array_append_new(issues,
                          json_pack("{ss ss ss ss so}", "check_name", finding->rule, "description",
                                    well_formed(report->arena, message), "severity", SEVERITIES[finding->severity],
                                    "fingerprint", report_fingerprint(report, finding), "location", location));
  }
  write_document(issues, out);
}
