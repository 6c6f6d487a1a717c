// How many findings each rule has.
#include "report/formats.h"

#include "report/json_text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *rule;
  unsigned count, fixable;
} Tally;

typedef VECTOR(Tally) Tallies;

static int most_first(const void *a, const void *b) {
  const Tally *left = a, *right = b;
  return left->count != right->count ? (left->count < right->count ? 1 : -1) : strcmp(left->rule, right->rule);
}

static Tallies tallies_of(const Report *report) {
  Tallies tallies = {0};
  for (unsigned i = 0; i < report->findings.count; i++) {
    const Finding *finding = report->findings.items[i];
    unsigned at = 0;
    while (at < tallies.count && strcmp(tallies.items[at].rule, finding->rule) != 0) at++;
    if (at == tallies.count) PUSH(report->arena, tallies, ((Tally){.rule = finding->rule}));
    tallies.items[at].count++;
    tallies.items[at].fixable += finding->fix != NULL;
  }
  if (tallies.count) qsort(tallies.items, tallies.count, sizeof(Tally), most_first);
  return tallies;
}

void write_statistics(const Report *report, FILE *out) {
  Tallies tallies = tallies_of(report);
  for (unsigned i = 0; i < tallies.count; i++) {
    const Tally *tally = &tallies.items[i];
    fprintf(out, "%*u  %s", snprintf(NULL, 0, "%u", tallies.items[0].count), tally->count, tally->rule);
    if (tally->fixable) fprintf(out, " (%u with a fix)", tally->fixable);
    fputc('\n', out);
  }
}

void write_json_statistics(const Report *report, FILE *out) {
  Tallies tallies = tallies_of(report);
  json_t *rows = json_array();
  for (unsigned i = 0; i < tallies.count; i++) {
    const Tally *tally = &tallies.items[i];
    json_array_append_new(
        rows, json_pack("{ss si si}", "rule", tally->rule, "count", (int)tally->count, "fixable", (int)tally->fixable));
  }
  write_document(json_pack("{si so}", "version", 1, "statistics", rows), out);
}
