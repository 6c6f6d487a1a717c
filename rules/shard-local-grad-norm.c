#include "rules/claim.h"
#include "rules/fixes.h"

static const Event *flat_partition_of(Trace *trace, const Event *clip) {
  Things models = trace_models(trace, clip->origins);
  EACH_EVENT(partition, trace, EVENT_PARTITION) {
    if (partition->how == HOW_FLAT && event_precedes(partition, clip) && things_related(models, partition->subject) &&
        guard_meets(trace->guards, partition->guard, clip->guard))
      return partition;
  }
  return NULL;
}

// The program may choose between the two by a setting that we cannot link to the wrapper.
static bool has_wrappers_own(const Trace *trace, const Event *clip) {
  EACH_EVENT(other, trace, EVENT_CLIP) {
    if (other->subject && other->run == clip->run && !guard_meets(trace->guards, other->guard, clip->guard))
      return true;
  }
  return false;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(clip, trace, EVENT_CLIP) {
    const Event *partition = clip->subject || clip->how ? NULL : flat_partition_of(trace, clip);
    if (!partition || has_wrappers_own(trace, clip)) continue;
    Claim claim = claim_on(guard_and(trace->guards, clip->guard, partition->guard));
    if (!guard_implies(trace->guards, clip->guard, partition->guard)) claim.at_most = SEVERITY_WARNING;
    Finding *finding = claim_report(
        trace, out, &claim, clip->place,
        "each rank clips by the norm of its own shard, which lets through a gradient up to sqrt(W) times the limit");
    if (!finding) continue;
    finding->label = "this sees one shard of the gradients";
    finding->help = "call the wrapper's own `clip_grad_norm_`, which reduces the norm over ranks";
    findings_note(out, finding, partition->place, "the model is sharded here");
    fix_shard_norm((Repair){trace, out, finding}, clip, partition);
  }
}

const Rule shard_local_grad_norm = {
    .name = "shard-local-grad-norm",
    .family = "gradient",
    .summary = "The norm that clipping uses covers one shard of the gradients",
    .severity = SEVERITY_ERROR,
    .check = check,
};
