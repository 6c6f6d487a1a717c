#include "verify/chart.h"
#include "verify/output.h"

#include <string.h>

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
    "<title>ranklint verify</title>\n"
    "<style>\n"
    ":root { color-scheme: light dark; --bug: #c2410c; --fix: #1d4ed8; --good: #15803d; --faint: #8884 }\n"
    "@media (prefers-color-scheme: dark) { :root { --bug: #fb923c; --fix: #93c5fd; --good: #4ade80 } }\n"
    "body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }\n"
    "section { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; align-items: start; padding: 1.5rem 0;"
    " border-top: 1px solid var(--faint) }\n"
    "section > * { flex: 1 1 26rem; min-width: 0 }\n"
    "h2 { font-size: 1.1rem; margin: 0 }\n"
    "ul { columns: 19rem; list-style: none; padding: 0 0 1rem }\n"
    "a { color: inherit }\n"
    ".verified { color: var(--good) } .failed { color: var(--bug); font-weight: bold }\n"
    "table { width: 100%; border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums }\n"
    "th, td { text-align: right; padding: .3rem 0 .3rem .5rem; border-bottom: 1px solid var(--faint) }\n"
    "td { white-space: nowrap }\n"
    "th:first-child { text-align: left; font-weight: normal; padding-left: 0 }\n"
    "details { margin-top: .75rem; font-size: .85rem } dd { margin: 0 0 .5rem; overflow-wrap: anywhere }\n"
    "svg text { font-size: 12px; fill: currentColor }\n"
    "path, polyline, circle { fill: none; stroke-width: 2; stroke-linejoin: round }\n"
    ".grid { stroke: var(--faint); stroke-width: 1 } .oracle { stroke: #8886; stroke-width: 7 }\n"
    ".bug { stroke: var(--bug) } .fix { stroke: var(--fix); stroke-dasharray: 5 3 }\n"
    "</style>\n"
    "<h1>ranklint verify</h1>\n";

static const char INTRODUCTION[] =
    "<p>The <b>oracle</b> trains a small network on one rank with the whole batch. The <b>bug</b> and the <b>fix</b> "
    "share that batch among the ranks. A rule is verified when its bug does the claimed harm, and its fix ends with "
    "the oracle's model, to rounding.</p>\n";

// Writes `markup`, with each % in it replaced by the next of `texts`, escaped.
static void fill(FILE *out, const char *markup, const char *const *texts) {
  for (; *markup; markup++) {
    if (*markup != '%') {
      fputc(*markup, out);
      continue;
    }
    for (const char *at = *texts++; *at; at++) {
      if (strchr("<>&'\"", *at))
        fprintf(out, "&#%d;", *at);
      else
        fputc(*at, out);
    }
  }
}

#define FILL(out, markup, ...) fill(out, markup, (const char *const[]){__VA_ARGS__})

static const char *outcome(const Verdict *verdict) { return verdict->failure ? "failed" : "verified"; }

static void write_table(Arena *arena, const Verdict *verdict, FILE *out) {
  TableRow rows[TABLE_ROWS];
  verdict_table(arena, verdict, rows);
  fputs("<table>\n<tr><th><th>claimed<th>bug<th>fix<th>oracle\n", out);
  for (const TableRow *row = rows; row < rows + TABLE_ROWS; row++)
    FILL(out, "<tr><th scope='row'>%<td>%<td>%<td>%<td>%\n", row->label, row->claimed, row->measured[VARIANT_BUG],
         row->measured[VARIANT_FIX], row->measured[VARIANT_ORACLE]);
  fputs("</table>\n", out);
}

static void write_section(Arena *arena, const Verdict *verdict, FILE *out) {
  const Scenario *scenario = verdict->scenario;
  FILL(out, "<section id='%'><div>\n<h2>%: <span class='%'>%</span></h2>\n<p>If %, %.</p>\n", scenario->rule,
       scenario->rule, outcome(verdict), outcome(verdict), scenario->mistake, scenario->claim);
  if (verdict->failure) FILL(out, "<p class='failed'>But %.</p>\n", verdict->failure);
  write_table(arena, verdict, out);
  fputs("<details><summary>Commands, for the runtime's folder</summary><dl>\n", out);
  for (Variant variant = 0; variant < VARIANT_COUNT; variant++)
    FILL(out, "<dt>%<dd><code>%</code>\n", variant_names[variant], verdict->runs[variant].command);
  fputs("</dl></details></div>\n", out);
  chart_write(verdict, out);
  fputs("</section>\n", out);
}

static void write_other_proofs(OtherProofs proofs, FILE *out) {
  if (!proofs.count) return;
  fputs("<section><div>\n<h2>Not run here</h2>\n<dl>\n", out);
  for (const OtherProof *proof = proofs.items; proof < proofs.items + proofs.count; proof++)
    FILL(out, "<dt>%<dd>In % itself, <code>%</code> shows that %.\n", proof->rule, proof->proved_in, proof->test,
         proof->claim);
  fputs("</dl></div></section>\n", out);
}

void verification_write_html(Arena *arena, const Verification *verification, FILE *out) {
  fputs(HEAD, out);
  FILL(out, "<p class='%'>%.</p>\n", verification_failures(verification) ? "failed" : "verified",
       verification_summary(arena, verification));
  fputs(INTRODUCTION, out);
  fputs("<ul>\n", out);
  for (unsigned i = 0; i < verification->verdicts.count; i++) {
    const Verdict *verdict = &verification->verdicts.items[i];
    FILL(out, "<li><a href='#%'>%</a> <span class='%'>%</span>\n", verdict->scenario->rule, verdict->scenario->rule,
         outcome(verdict), outcome(verdict));
  }
  fputs("</ul>\n", out);
  for (unsigned i = 0; i < verification->verdicts.count; i++)
    write_section(arena, &verification->verdicts.items[i], out);
  write_other_proofs(verification->elsewhere, out);
  fputs("</html>\n", out);
}
