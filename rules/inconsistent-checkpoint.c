#include "rules/claim.h"
#include "trace/cycle.h"

static bool is_of_optimizer(Trace *trace, const Event *store) {
  return store->subject && trace_optimizer_models(trace, store->subject).count;
}

// FSDP 1 gathers the weights unless it is told not to, but never the state of a bare optimizer.
static bool holds_shards(Trace *trace, const Event *store, const Event *partition) {
  bool makes_dtensors = partition->how == HOW_IN_PLACE || partition->how == HOW_TENSOR;
  if (!makes_dtensors && partition->how != HOW_FLAT) return false;
  if (is_of_optimizer(trace, store))
    return things_related(trace_optimizer_models(trace, store->subject), partition->subject);
  return (makes_dtensors || store->how == HOW_SHARDED) && thing_within(partition->subject, store->subject, true);
}

static const Event *partition_of(Trace *trace, const Event *store) {
  EACH_EVENT(partition, trace, EVENT_PARTITION) {
    if (event_precedes(partition, store) && holds_shards(trace, store, partition) &&
        guard_implies(trace->guards, store->guard, partition->guard))
      return partition;
  }
  return NULL;
}

static void check_shards(Trace *trace, Findings *out, const Event *save) {
  if (!save->amount || save->amount->depends & DEPENDS_RANK || save->depends & DEPENDS_UNSEEN ||
      trace_origins(trace, save->origins, EVENT_COLLECTIVE, false).count)
    return;
  Events stores = trace_origins(trace, save->origins, EVENT_STORE, false);
  for (unsigned i = 0; i < stores.count; i++) {
    const Event *partition = stores.items[i]->how == HOW_OTHER ? NULL : partition_of(trace, stores.items[i]);
    if (!partition) continue;
    bool is_state = is_of_optimizer(trace, stores.items[i]);
    Finding *finding =
        report_on(trace, out, guard_and(trace->guards, save->guard, stores.items[i]->guard), save->place,
                  arena_format(out->arena, "this file holds 1/W of the %s: the shards of the rank that writes it",
                               is_state ? "optimizer's state" : "weights"));
    if (!finding) continue;
    finding->label = "nothing has gathered them";
    finding->help =
        arena_format(out->arena,
                     "gather with `get_%s_state_dict` and `full_state_dict=True` on all ranks, or save with "
                     "`torch.distributed.checkpoint`",
                     is_state ? "optimizer" : "model");
    findings_note(out, finding, partition->place, "the model is sharded here");
    return;
  }
}

static void check_folder(Trace *trace, Findings *out, const Event *save) {
  unsigned own = save->amount ? save->amount->depends & (DEPENDS_CLOCK | DEPENDS_SHARD | DEPENDS_ENTROPY) : 0;
  if (!own || (!save->run && !trace->of_kind[EVENT_WORLD].count)) return;
  Claim claim = claim_on(save->guard);
  claim.cause = save->place;
  Finding *finding = claim_report(trace, out, &claim, save->place,
                                  "the shards can end up in as many as W folders, and then none of them loads");
  if (!finding) return;
  finding->label = own & DEPENDS_CLOCK   ? "each rank makes this name from its own clock"
                   : own & DEPENDS_SHARD ? "each rank makes this name from its own data"
                                         : "each rank draws this name by itself";
  finding->help = "make the name on one rank, and broadcast it";
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(save, trace, EVENT_SAVE) {
    if (save->how == HOW_SHARDED)
      check_folder(trace, out, save);
    else
      check_shards(trace, out, save);
  }
}

const Rule inconsistent_checkpoint = {
    .name = "inconsistent-checkpoint",
    .family = "checkpoint",
    .summary = "A checkpoint holds one rank's shards, or is spread over several folders",
    .severity = SEVERITY_WARNING,
    .check = check,
};
