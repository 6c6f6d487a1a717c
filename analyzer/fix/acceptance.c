#include "fix/acceptance.h"

#include <string.h>

Mark mark_of(const Finding *finding) {
  return (Mark){finding->rule, name_of(source_file(finding->place.source)), finding->severity};
}

Tally tally_of(Arena *arena, const Report *report) {
  Tally tally = {.skipped = report->skipped.count, .training_places = report->training_places.count};
  for (unsigned i = 0; i < report->findings.count; i++) PUSH(arena, tally.marks, mark_of(report->findings.items[i]));
  return tally;
}

// How many more findings like `mark` there are.
static int growth(const Tally *before, const Tally *after, Mark mark) {
  int count = 0;
  for (unsigned i = 0; i < before->marks.count + after->marks.count; i++) {
    bool is_old = i < before->marks.count;
    const Mark *other = is_old ? &before->marks.items[i] : &after->marks.items[i - before->marks.count];
    if (other->path == mark.path && strcmp(other->rule, mark.rule) == 0) count += is_old ? -1 : 1;
  }
  return count;
}

const char *tally_objection(Arena *arena, const Tally *before, const Tally *after, Mark fixed) {
  if (after->skipped > before->skipped || after->training_places < before->training_places)
    return "the edited program could not be checked in full";
  if (growth(before, after, fixed) >= 0) return "the finding would remain";
  for (unsigned i = 0; i < after->marks.count; i++)
    if (after->marks.items[i].severity > SEVERITY_ADVICE && growth(before, after, after->marks.items[i]) > 0)
      return arena_format(arena, "it would bring a finding of %s", after->marks.items[i].rule);
  return NULL;
}
