#include "rules/claim.h"
#include "trace/update.h"

enum { LARGEST_SMALL_BATCH = 8 };

static void check_conversion(Trace *trace, Findings *out, const Event *convert) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how != HOW_DDP || !event_precedes(wrap, convert) ||
        (wrap->other != convert->subject && wrap->subject != convert->subject))
      continue;
    Finding *finding = report_on(trace, out, guard_and(trace->guards, wrap->guard, convert->guard), convert->place,
                                 "batch norm is converted after the model is wrapped");
    if (!finding) continue;
    finding->label = "the wrapper checks for these layers only when it is made";
    finding->help = "convert the model first, and then wrap it";
    findings_note(out, finding, wrap->place, "wrapped here");
    return;
  }
}

static const Event *plain_layer_in(const Trace *trace, const Thing *model) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    // Its statistics may be frozen.
    if (mode->subject != model && thing_within(mode->subject, model, false)) return NULL;
  }
  const Event *layer = NULL;
  EACH_EVENT(normalize, trace, EVENT_NORMALIZE) {
    if (normalize->how) return NULL;
    if (!layer && thing_within(normalize->subject, model, true)) layer = normalize;
  }
  return layer;
}

static void check_wrap(Trace *trace, Findings *out, const Event *wrap) {
  const Event *layer = plain_layer_in(trace, wrap->subject);
  if (!layer) return;
  Claim claim = claim_on(wrap->guard);
  claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, wrap->subject, .before = wrap});
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (!thing_within(forward->subject, wrap->subject, true) ||
        !guard_meets(trace->guards, forward->differentiated, wrap->guard))
      continue;
    const Thing *batch = trace_batch(trace, forward->origins);
    if (!batch || !batch->is_constant || batch->constant > LARGEST_SMALL_BATCH) return;
    Finding *finding = claim_report(
        trace, out, &claim, wrap->place,
        arena_format(out->arena, "batch norm takes its statistics from one rank's batch of %g", batch->constant));
    if (!finding) return;
    finding->help = "call `torch.nn.SyncBatchNorm.convert_sync_batchnorm(model)` before wrapping it";
    findings_note(out, finding, layer->place, "a batch norm");
    findings_note(out, finding, batch->made_at, "the batch size");
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(convert, trace, EVENT_NORMALIZE) {
    if (convert->how == HOW_CONVERTED && convert->subject) check_conversion(trace, out, convert);
  }
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_DDP) check_wrap(trace, out, wrap);
  }
}

const Rule unsynced_batchnorm = {
    .name = "unsynced-batchnorm",
    .family = "model",
    .summary = "Batch norm sees only one rank's few samples",
    .severity = SEVERITY_ADVICE,
    .check = check,
};
