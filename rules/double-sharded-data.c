#include "rules/claim.h"

// The sharding that has already split the data which `again` splits; or NULL.
static const Event *earlier_sharding(Trace *trace, const Event *again) {
  Events slices = trace_origins(trace, again->origins, EVENT_SHARD, false);
  for (unsigned i = 0; i < slices.count; i++)
    if (!event_same_site(slices.items[i], again) && guard_meets(trace->guards, slices.items[i]->guard, again->guard))
      return slices.items[i];
  EACH_EVENT(first, trace, EVENT_SHARD) {
    if (first->index < again->index && first->subject != again->subject &&
        thing_within(first->subject, again->other, true) && guard_meets(trace->guards, first->guard, again->guard))
      return first;
  }
  return NULL;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(again, trace, EVENT_SHARD) {
    // A slice of a slice may split a machine's part over its devices, or a rank's over its workers.
    const Event *first = again->how == HOW_SLICE ? NULL : earlier_sharding(trace, again);
    if (!first) continue;
    Claim claim = claim_on(guard_and(trace->guards, first->guard, again->guard));
    if (first->depends & DEPENDS_UNSEEN && !guard_implies(trace->guards, again->guard, first->guard))
      claim_assume(trace, &claim, first->place, "assuming that one kind of data goes through both");
    Finding *finding = claim_report(trace, out, &claim, again->place,
                                    "the data is sharded twice, so each epoch sees only 1/W of it, for W ranks");
    if (!finding) continue;
    finding->label = "this splits it over the ranks";
    finding->help = "remove one of the two";
    findings_note(out, finding, first->place, "it is split over the ranks here already");
  }
}

const Rule double_sharded_data = {
    .name = "double-sharded-data",
    .family = "data",
    .summary = "Data is split over the ranks twice",
    .severity = SEVERITY_ERROR,
    .check = check,
};
