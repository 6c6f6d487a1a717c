// The formats that people read.
#include "report/formats.h"

#include "base/utf8.h"
#include "report/terminal.h"

#include <string.h>

enum { LONGEST_EXCERPT = 200, LEAD_OF_CUT_EXCERPT = 40 }; // in bytes

static const Style STYLES[] = {
    [SEVERITY_ADVICE] = STYLE_CYAN, [SEVERITY_WARNING] = STYLE_YELLOW, [SEVERITY_ERROR] = STYLE_RED};

static void paint(const Report *report, Style style, const char *text, FILE *out) {
  terminal_style(out, report->has_color, style);
  terminal_write(out, text, strlen(text));
  terminal_style(out, report->has_color, STYLE_PLAIN);
}

static void write_title(const Report *report, const Finding *finding, Style of_message, FILE *out) {
  paint(report, STYLES[finding->severity],
        arena_format(report->arena, "%s[%s]", severity_name(finding->severity), finding->rule), out);
  paint(report, of_message, arena_format(report->arena, ": %s", finding->message), out);
  fputc('\n', out);
}

static void write_remark(const Report *report, Style style, const char *kind, Place place, const char *text,
                         FILE *out) {
  paint(report, style, kind, out);
  terminal_line(out, ": %s%s%s", place.source ? report_place(report, place) : "", place.source ? ": " : "", text);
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
  const char *margin = arena_format(report->arena, "%*s |", (int)strlen(number), "");

  paint(report, STYLE_BLUE, arena_format(report->arena, "%*s-->", (int)strlen(number), ""), out);
  terminal_line(out, " %s", report_place(report, place));
  paint(report, STYLE_BLUE, margin, out);
  fputc('\n', out);
  paint(report, STYLE_BLUE, arena_format(report->arena, "%s |", number), out);
  terminal_line(out, " %s%.*s%s", cut_before, (int)(shown.end - shown.start), text + shown.start, cut_after);
  unsigned indent = (unsigned)strlen(cut_before) + terminal_write(NULL, text + shown.start, start - shown.start);
  paint(report, STYLE_BLUE, margin, out);
  fprintf(out, " %*s", (int)indent, "");
  unsigned width = end > start ? terminal_write(NULL, text + start, end - start) : 1;
  const char *carets = memset(arena_alloc(report->arena, width + 1), '^', width);
  paint(report, STYLES[finding->severity],
        finding->label ? arena_format(report->arena, "%s %s", carets, finding->label) : carets, out);
  fputc('\n', out);
  paint(report, STYLE_BLUE, margin, out);
  fputc('\n', out);
}

void write_full(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    write_title(report, finding, STYLE_BOLD, out);
    write_excerpt(report, finding, out);
    for (unsigned j = 0; j < finding->notes.count; j++)
      write_remark(report, STYLE_BOLD, "note", finding->notes.items[j].place, finding->notes.items[j].message, out);
    if (finding->help) write_remark(report, STYLE_CYAN, "help", (Place){0}, finding->help, out);
    const Fix *fix = finding->fix;
    if (fix)
      write_remark(report, STYLE_GREEN, fix->safe ? "fix" : "unsafe fix", fix->edits.items[fix->edits.count - 1].place,
                   fix->message, out);
    fputc('\n', out);
  }
}

void write_concise(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    paint(report, STYLE_BOLD, report_place(report, finding->place), out);
    fputs(": ", out);
    write_title(report, finding, STYLE_PLAIN, out);
  }
}

void write_skipped(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->skipped.count; i++) {
    const Skipped *skipped = &report->skipped.items[i];
    terminal_line(out, "%s: %s", report_path(report, skipped->path), skipped_text(report, skipped));
  }
}

void write_lost_calls(const Report *report, FILE *out) {
  for (unsigned i = 0; i < report->lost_calls.count; i++) {
    const Note *call = &report->lost_calls.items[i];
    terminal_line(out, "%s: call not followed: %s", report_place(report, call->place), call->message);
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
  if (!report->findings.count) fputs(report->known_count ? "No new findings" : "No findings", out);
  if (report->known_count) fprintf(out, " (%u known before)", report->known_count);

  unsigned elsewhere = report->elsewhere ? report->elsewhere->findings.count : 0;
  if (elsewhere) fprintf(out, " in the named files, and %u elsewhere", elsewhere);

  unsigned programs = report->programs.count, whole = 0, files = report->file_count;
  for (unsigned i = 0; i < programs; i++) whole += report->programs.items[i].coverage.is_whole;
  unsigned partly = count_skipped_files(report, true), unchecked = count_skipped_files(report, false);
  if (programs)
    fprintf(out, ". Saw %u of %u training program%s whole", whole, programs, plural(programs));
  else
    fputs(". Saw no training program", out);
  if (!programs || partly || unchecked) fprintf(out, " in %u file%s", files, plural(files));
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
