#include "rules/claim.h"
#include "trace/mesh.h"

// A sampler takes the job's rank unless it is given another.
static bool splits_among_peers(const Trace *trace, const Event *shard, const Event *partition) {
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (identify->how != HOW_SHARD || !event_same_site(identify, shard) ||
        !guard_meets(trace->guards, identify->guard, shard->guard))
      continue;
    const Thing *rank = identify->amount;
    const Spread *peers = partition->other ? partition->other->spread : NULL;
    if (rank && rank->role == ROLE_RANK && rank->spread && peers && peers->mesh == rank->spread->mesh)
      return peers->axes & rank->spread->axes;
    return !rank || (rank->role == ROLE_RANK && !rank->group && rank->extent == EXTENT_JOB);
  }
  return false;
}

// The peers may hand one batch round, or gather theirs.
static bool is_shared_before(const Trace *trace, const Event *draw, const Event *backward) {
  for (unsigned i = draw->index; i < backward->index; i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_COLLECTIVE && event->how != HOW_ALL_REDUCE && event->how != HOW_BARRIER &&
        event->how != HOW_BACKWARD)
      return true;
    if (event->kind == EVENT_FORWARD && event->differentiated != GUARD_NEVER) return event->has_unseen_input;
  }
  return false;
}

static void check_draw(Trace *trace, Findings *out, const Event *partition, const Event *draw, const Event *backward) {
  EACH_EVENT(shard, trace, EVENT_SHARD) {
    if (!thing_within(shard->subject, draw->subject, true) || !splits_among_peers(trace, shard, partition) ||
        is_shared_before(trace, draw, backward))
      continue;
    Claim claim =
        claim_on(guard_and(trace->guards, guard_and(trace->guards, partition->guard, shard->guard), backward->guard));
    claim.cause = shard->place;
    Finding *finding = claim_report(
        trace, out, &claim, shard->place,
        arena_format(out->arena,
                     "ranks of one %s-parallel group get different batches, so their layers mix unrelated samples",
                     event_word(partition)));
    if (!finding) continue;
    finding->label = "this splits the data among those ranks too";
    finding->help = "give it the size and the rank of the data axis alone";
    findings_note(out, finding, partition->place, "the ranks of this group have to work on one batch");
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(partition, trace, EVENT_PARTITION) {
    if (partition->how != HOW_TENSOR && partition->how != HOW_CONTEXT) continue;
    EACH_EVENT(backward, trace, EVENT_BACKWARD) {
      Events draws = event_precedes(partition, backward) ? trace_origins(trace, backward->origins, EVENT_DRAW, false)
                                                         : (Events){0};
      for (unsigned i = 0; i < draws.count; i++) check_draw(trace, out, partition, draws.items[i], backward);
      if (draws.count) break;
    }
  }
}

const Rule model_parallel_data_mismatch = {
    .name = "model-parallel-data-mismatch",
    .family = "data",
    .summary = "Ranks that share one model's layers get different batches",
    .severity = SEVERITY_ERROR,
    .check = check,
};
