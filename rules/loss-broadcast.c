#include "rules/claim.h"

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(expand, trace, EVENT_EXPAND) {
    Finding *finding =
        report_on(trace, out, expand->used_in_training, expand->place,
                  "every prediction is compared with every target, so the model learns the targets' mean");
    if (!finding) continue;
    finding->label = "[N, 1] and [N] broadcast to [N, N]";
    finding->help = "give both one shape, as with `squeeze(-1)` on the column";
    findings_note(out, finding, expand->other->made_at, "this has the shape [N, 1]");
  }
}

const Rule loss_broadcast = {
    .name = "loss-broadcast",
    .family = "gradient",
    .summary = "A loss broadcasts shapes [N] and [N, 1] into [N, N]",
    .severity = SEVERITY_WARNING,
    .check = check,
};
