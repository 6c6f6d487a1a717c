// The formats that people read.
#include "report/formats.h"

#include "base/utf8.h"
#include "report/terminal.h"

#include <string.h>

enum { LONGEST_EXCERPT = 200, LEAD_OF_CUT_EXCERPT = 40 }; // in bytes

static const char *where(const Report *report, Place place) {
  Position position = source_position(place.source, place.span.start);
  return arena_format(report->arena, "%s:%s", report_path(report, source_file(place.source)),
                      position_text(report->arena, position));
}

static uint32_t clamp(uint32_t offset, uint32_t low, uint32_t high) {
  return offset < low ? low : offset > high ? high : offset;
}

// The part of a line that is shown: all of it, unless it is very long.
static Span excerpt_of(const char *text, Span line, uint32_t start) {
  Span shown = line;
  if (start - line.start > LONGEST_EXCERPT - LEAD_OF_CUT_EXCERPT) shown.start = start - LEAD_OF_CUT_EXCERPT;
  if (line.end - shown.start > LONGEST_EXCERPT) shown.end = shown.start + LONGEST_EXCERPT;
  while (utf8_continues(text[shown.start])) shown.start++;
  while (utf8_continues(text[shown.end])) shown.end++;
  return shown;
}

static void write_excerpt(const Report *report, const Finding *finding, FILE *out) {
  Place place = finding->place;
  const char *text = source_written(place.source);
  Span line = source_line(place.source, place.span.start);
  uint32_t start = clamp(place.span.start, line.start, line.end);
  Span shown = excerpt_of(text, line, start);
  uint32_t end = clamp(place.span.end, start, shown.end);
  const char *cut_before = shown.start > line.start ? "..." : "", *cut_after = shown.end < line.end ? "..." : "";
  const char *number = arena_format(report->arena, "%u", source_position(place.source, start).line);
  int gutter = (int)strlen(number);

  terminal_line(out, "%*s--> %s", gutter, "", where(report, place));
  terminal_line(out, "%*s |", gutter, "");
  terminal_line(out, "%s | %s%.*s%s", number, cut_before, (int)(shown.end - shown.start), text + shown.start,
                cut_after);
  unsigned indent = (unsigned)strlen(cut_before) + terminal_write(NULL, text + shown.start, start - shown.start);
  fprintf(out, "%*s | %*s^", gutter, "", (int)indent, "");
  for (unsigned width = terminal_write(NULL, text + start, end - start); width > 1; width--) fputc('^', out);
  terminal_line(out, "%s%s", finding->label ? " " : "", finding->label ? finding->label : "");
  terminal_line(out, "%*s |", gutter, "");
}

void write_full(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    terminal_line(out, "%s[%s]: %s", severity_name(finding->severity), finding->rule, finding->message);
    write_excerpt(report, finding, out);
    for (unsigned j = 0; j < finding->notes.count; j++)
      terminal_line(out, "note: %s: %s", where(report, finding->notes.items[j].place), finding->notes.items[j].message);
    if (finding->help) terminal_line(out, "help: %s", finding->help);
    if (finding->fix)
      terminal_line(out, "%s: %s: %s", finding->fix->safe ? "fix" : "unsafe fix",
                    where(report, finding->fix->edits.items[finding->fix->edits.count - 1].place),
                    finding->fix->message);
    fputc('\n', out);
  }
}

void write_concise(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    terminal_line(out, "%s: %s[%s]: %s", where(report, finding->place), severity_name(finding->severity), finding->rule,
                  finding->message);
  }
}

void write_skipped(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *skipped = &report->skipped.items[i];
    terminal_line(out, "%s: %s checked: %s", report_path(report, skipped->path), skipped->partly ? "partly" : "not",
                  skipped->reason);
  }
}

void write_lost_calls(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->lost_calls.count; i++) {
    const Note *call = &report->lost_calls.items[i];
    terminal_line(out, "%s: call not followed: %s", where(report, call->place), call->message);
  }
}

static const char *plural(unsigned count) { return count == 1 ? "" : "s"; }

static unsigned count_skipped_files(const Report *report, bool partly) {
  unsigned count = 0;
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *skipped = &report->skipped.items[i];
    bool is_repeat = i && strcmp(skipped->path, skipped[-1].path) == 0;
    count += skipped->partly == partly && !is_repeat;
  }
  return count;
}

void write_summary(const Report *report, FILE *out) {
  static const char *const nouns[][2] = {[SEVERITY_ERROR] = {"error", "errors"},
                                         [SEVERITY_WARNING] = {"warning", "warnings"},
                                         [SEVERITY_ADVICE] = {"piece of advice", "pieces of advice"}};
  const char *separator = "Found ";
  for (int severity = SEVERITY_ERROR; severity >= SEVERITY_ADVICE; severity--) {
    unsigned count = report_count(report, (Severity)severity);
    if (!count) continue;
    fprintf(out, "%s%u %s", separator, count, nouns[severity][count != 1]);
    separator = ", ";
  }
  if (!report->findings.count) fputs("No findings", out);

  unsigned loops = report->training_places.count, files = report->file_count;
  unsigned partly = count_skipped_files(report, true), unchecked = count_skipped_files(report, false);
  fprintf(out, ". Checked %u training loop%s in %u file%s", loops, plural(loops), files, plural(files));
  if (partly) fprintf(out, "; %u file%s partly checked", partly, plural(partly));
  if (unchecked) fprintf(out, "; %u file%s not checked", unchecked, plural(unchecked));
  fputs(".\n", out);
}

void write_fixable(const Report *report, FILE *out) {
  unsigned safe = 0, unsafe = 0;
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Fix *fix = report->findings.items[i]->fix;
    if (fix) ++*(fix->safe ? &safe : &unsafe);
  }
  if (safe) fprintf(out, "%u can be fixed with --fix%s", safe, unsafe ? ", and " : ".\n");
  if (unsafe) fprintf(out, "%u %s with --fix --unsafe-fixes.\n", unsafe, safe ? "more" : "can be fixed");
}
