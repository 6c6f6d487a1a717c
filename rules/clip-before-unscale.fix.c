#include "rules/fixes.h"

void fix_unscale(Repair repair, const Event *clip, const Event *later) {
  Trace *trace = repair.trace;
  // Unscaling is allowed once for each step.
  if (!later || !clip->statement || clip->pass != later->pass ||
      (guard_period(trace, later->guard) && !guard_period(trace, clip->guard)))
    return;
  const char *scaler = name_of_thing(trace, clip->statement, later->subject);
  const char *optimizer = name_of_thing(trace, clip->statement, later->other);
  if (!scaler || !optimizer) return;
  Draft draft = draft_new(repair.out, true, "unscale the gradients first");
  draft_before(&draft, clip->statement->place, arena_format(draft.arena, "%s.unscale_(%s)", scaler, optimizer));
  if (later->how == HOW_UNSCALE) draft_delete(&draft, later->place);
  draft_offer(&draft, repair.finding);
}
