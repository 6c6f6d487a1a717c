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

static bool scatters(const Event *call) {
  return call->kind == EVENT_COLLECTIVE && call->word == name_of("reduce_scatter");
}

// The last collective since the backward pass; the backward pass if there is none; or NULL.
static const Event *last_exchange_before(Trace *trace, const Event *clip) {
  for (unsigned i = clip->index; i-- && trace->events.items[i]->run == clip->run;) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_BACKWARD || event->kind == EVENT_UNSEEN_CALL ||
        (event->kind == EVENT_COLLECTIVE && event->how != HOW_BARRIER && event->how != HOW_BACKWARD))
      return event;
  }
  return NULL;
}

// The wrapper or the call that has given every rank the same gradients, in a program that cuts nothing into shards.
static const Event *whole_reduction_before(Trace *trace, const Event *scale) {
  const Event *found = NULL;
  EACH_EVENT(call, trace, EVENT_COLLECTIVE) {
    if (scatters(call) || call->subject) return NULL;
  }
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    bool is_whole = reduce->how == HOW_WRAPPER || reduce->how == HOW_SUM || reduce->how == HOW_MEAN;
    if (is_whole && event_precedes(reduce, scale) && guard_meets(trace->guards, reduce->guard, scale->guard))
      found = reduce;
  }
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how != HOW_DDP) return NULL;
  }
  return trace->of_kind[EVENT_PARTITION].count ? NULL : found;
}

static void report_shard(Trace *trace, Findings *out, const Event *clip, const Event *cut) {
  Claim claim = claim_on(guard_and(trace->guards, clip->guard, cut->guard));
  if (!guard_implies(trace->guards, clip->guard, cut->guard)) claim.at_most = SEVERITY_WARNING;
  Finding *finding = claim_report(
      trace, out, &claim, clip->place,
      "each rank clips by the norm of its own shard, which lets through a gradient up to sqrt(W) times the limit");
  if (!finding) return;
  finding->label = "this sees one shard of the gradients";
  finding->help = scatters(cut) ? "sum the shards' squared norms over ranks before taking the root"
                                : "call the wrapper's own `clip_grad_norm_`, which reduces the norm over ranks";
  findings_note(out, finding, cut->place,
                scatters(cut) ? "each rank gets one shard here" : "the model is sharded here");
  if (clip->kind == EVENT_CLIP && !scatters(cut)) fix_shard_norm((Repair){trace, out, finding}, clip, cut);
}

static void report_replicas(Trace *trace, Findings *out, const Event *scale, const Event *sum) {
  // Some of the weights may be each rank's own, as experts are.
  Claim claim = {.paths = guard_and(trace->guards, scale->guard, sum->guard), .at_most = SEVERITY_WARNING};
  Finding *finding = claim_report(trace, out, &claim, scale->place,
                                  "the norm counts each gradient once for each of W ranks, so clipping starts at "
                                  "1/sqrt(W) of the limit");
  if (!finding) return;
  finding->label = "this norm is too large";
  finding->help = "leave the norm as it is: every rank has the whole gradient";
  findings_note(out, finding, sum->place, "equal norms are summed over ranks here");
}

// In C the scaling names the collective that spoils its norm.
static void check_in_c(Trace *trace, Findings *out, const Event *scale) {
  Events causes = trace_origins(trace, scale->origins, EVENT_COLLECTIVE, false);
  if (causes.count) (scatters(causes.items[0]) ? report_shard : report_replicas)(trace, out, scale, causes.items[0]);
}

static void check_by_hand(Trace *trace, Findings *out, const Event *scale) {
  unsigned depends = scale->amount->depends;
  if (!(depends & DEPENDS_NORM) || depends & (DEPENDS_UNSEEN | DEPENDS_FINITE | DEPENDS_WORLD | DEPENDS_RANK)) return;
  const Event *last = last_exchange_before(trace, scale);
  if (!last) return;
  if (depends & DEPENDS_NORMS) {
    if (last->how == HOW_ALL_REDUCE && whole_reduction_before(trace, scale)) report_replicas(trace, out, scale, last);
    return;
  }
  const Event *cut = last->kind == EVENT_BACKWARD ? flat_partition_of(trace, scale) : scatters(last) ? last : NULL;
  if (cut && !has_wrappers_own(trace, scale)) report_shard(trace, out, scale, cut);
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(scale, trace, EVENT_SCALE) {
    if (scale->amount) (scale->is_of_derived ? check_in_c : check_by_hand)(trace, out, scale);
  }
  EACH_EVENT(clip, trace, EVENT_CLIP) {
    if (clip->subject || clip->how || has_wrappers_own(trace, clip)) continue;
    const Event *cut = flat_partition_of(trace, clip), *last = last_exchange_before(trace, clip);
    if (cut || (last && scatters(last))) report_shard(trace, out, clip, cut ? cut : last);
  }
}

const Rule shard_local_grad_norm = {
    .name = "shard-local-grad-norm",
    .family = "gradient",
    .summary = "The norm that clipping uses covers one shard of the gradients",
    .severity = SEVERITY_ERROR,
    .check = check,
};
