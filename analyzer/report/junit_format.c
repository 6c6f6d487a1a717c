// JUnit's XML: a test case for each finding and each skipped file.
#include "report/formats.h"

#include "report/location.h"
#include "report/terminal.h"

static void write_text(const char *text, FILE *out) {
  static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#9;", "&#10;", "&#13;"};
  terminal_write_escaped(out, text, "&<>\"\t\n\r", entities);
}

static void write_attribute(const char *name, const char *value, FILE *out) {
  fprintf(out, " %s=\"", name);
  write_text(value, out);
  fputc('"', out);
}

static void start_case(const char *name, const char *path, FILE *out) {
  fputs("    <testcase", out);
  write_attribute("name", name, out);
  write_attribute("classname", path, out);
  write_attribute("file", path, out);
}

static void write_finding(const Report *report, const Finding *finding, FILE *out) {
  const char *place = report_place(report, finding->place), *severity = severity_name(finding->severity);
  start_case(arena_format(report->arena, "%s at %s", finding->rule, place),
             report_path(report, source_file(finding->place.source)), out);
  bool fails = report_fails_on(report, finding);
  fprintf(out, " line=\"%u\">\n      <%s", file_range_of(finding->place).start.line, fails ? "failure" : "system-out");
  if (fails) write_attribute("type", severity, out);
  if (fails) write_attribute("message", finding->message, out);
  fputc('>', out);
  write_text(arena_format(report->arena, "%s: %s[%s]: %s%s", place, severity, finding->rule, finding->message,
                          finding_details(report, finding)),
             out);
  fprintf(out, "</%s>\n    </testcase>\n", fails ? "failure" : "system-out");
}

void write_junit(const Report *report, FILE *out) {
  unsigned failures = 0, cases = report->findings.count + report->skipped.count;
  for (unsigned i = 0; i < report->findings.count; i++) failures += report_fails_on(report, report->findings.items[i]);
  const char *totals = arena_format(report->arena, "name=\"ranklint\" tests=\"%u\" failures=\"%u\" errors=\"0\"",
                                    cases ? cases : 1, failures);
  fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s skipped=\"%u\">\n", totals,
          totals, report->skipped.count);
  for (unsigned i = 0; i < report->findings.count; i++) write_finding(report, report->findings.items[i], out);
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *file = &report->skipped.items[i];
    const char *path = report_path(report, file->path);
    start_case(path, path, out);
    fputs(">\n      <skipped", out);
    write_attribute("message", skipped_text(report, file), out);
    fputs("/>\n    </testcase>\n", out);
  }
  if (!cases)
    fputs("    <testcase name=\"no findings\" classname=\"ranklint\"/>\n", out); // an empty suite fails some CI
  fputs("  </testsuite>\n</testsuites>\n", out);
}
