#include "rules/claim.h"
#include "rules/fixes.h"

static const Thing *plain(const Thing *number) {
  Product product = number ? product_of(number) : (Product){0};
  return product.count == 1 && product.powers[0].halves == WHOLE ? product.powers[0].base : number;
}

static bool is_multiple_of(const Thing *world, const Thing *spawned) {
  for (unsigned i = 0; world->product && world->product->count > 1 && i < world->product->count; i++)
    if (number_same(world->product->powers[i].base, spawned)) return true;
  return false;
}

// A program that spawns its own processes runs on one machine, unless it counts more than it spawns.
static bool may_span_machines(const Trace *trace) {
  const Thing *spawned = NULL;
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (identify->how == HOW_ONE_MACHINE) return false;
    if (identify->how == HOW_SPAWN) spawned = identify->other;
  }
  bool counts_more = false;
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (!identify->other || identify->how == HOW_SPAWN) continue;
    if (plain(identify->other)->extent == EXTENT_MACHINE) return false;
    counts_more |= spawned && is_multiple_of(identify->other, spawned);
  }
  return !spawned || counts_more;
}

static bool is_misused(const Event *identify) {
  const Thing *rank = plain(identify->amount);
  if (!rank || rank->role != ROLE_RANK) return false;
  return identify->how == HOW_DEVICE ? rank->extent == EXTENT_JOB
                                     : rank->extent == EXTENT_MACHINE && identify->how != HOW_SPAWN;
}

// The other value may be a fallback for a launcher that sets no such variable, or for a launch with no spawning.
static bool is_ever_right(const Trace *trace, const Event *identify) {
  EACH_EVENT(other, trace, EVENT_IDENTIFY) {
    if (other->amount && other->how == identify->how && !is_misused(other) && other->amount->depends & DEPENDS_RANK &&
        (identify->how == HOW_GROUP ? place_same(other->place, identify->place) : event_same_site(other, identify)))
      return true;
  }
  return false;
}

// Whoever calls a library's code may start it on one machine only.
static bool shows_the_launch(const Trace *trace, unsigned run) {
  EACH_EVENT(world, trace, EVENT_WORLD) {
    if (world->run == run && world->how) return true;
  }
  return !run;
}

// Whoever deals out data by the global rank elsewhere has more than one machine in mind.
static bool shards_by_global_rank(const Trace *trace) {
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    const Thing *rank = identify->how == HOW_SHARD ? plain(identify->amount) : NULL;
    if (rank && rank->role == ROLE_RANK && rank->extent == EXTENT_JOB) return true;
  }
  return false;
}

static void report(Trace *trace, Findings *out, const Event *identify) {
  bool picks_device = identify->how == HOW_DEVICE;
  Claim claim = claim_on(identify->guard);
  claim.needs_several_machines = identify->how != HOW_SHARD || !shards_by_global_rank(trace);
  claim.is_presumed = identify->run;
  // What differentiates and has no optimizer tests or times a kernel, and one machine is enough for that.
  bool trains = identify->run || trace->of_kind[EVENT_STEP].count || trace->of_kind[EVENT_OPTIMIZE].count;
  if (!trains && !count_is_several(trace_launch(trace).machines)) claim.at_most = SEVERITY_ADVICE;
  if (picks_device && (!shows_the_launch(trace, identify->run) || !trace->of_kind[EVENT_BACKWARD].count))
    claim.at_most = SEVERITY_ADVICE;
  // One rank that is taken for a device's number is one mistake, however often it is used.
  if (picks_device) claim.cause = (Place){identify->place.source, {0, 0}};
  Finding *finding =
      claim_report(trace, out, &claim, identify->place,
                   picks_device                 ? "on a second machine this asks for a GPU that is not there"
                   : identify->how == HOW_GROUP ? "on a second machine the job hangs: two processes claim each rank"
                                                : "on N machines, each trains on the same 1/N of the data");
  if (!finding) return;
  finding->label = picks_device ? "the global rank picks the device" : "the local rank stands for the global one";
  finding->help = picks_device ? "use the local rank" : "use the global rank";
  if (identify->how == HOW_SHARD) fix_sampler_rank((Repair){trace, out, finding}, identify);
}

// A device that is made, and never handed to anything, picks no GPU.
static bool is_unused(Trace *trace, const Event *identify) {
  if (!identify->subject || identify->subject->is_passed || identify->run) return false;
  // A call that we did not follow may use it.
  return !trace_is_cut_short(trace);
}

static void check(Trace *trace, Findings *out) {
  bool may_span = may_span_machines(trace);
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (!is_misused(identify)) continue;
    if (!may_span && !identify->run) findings_acquit(out, identify->place);
    // What nothing calls may well be a part of a trainer.
    bool is_in_a_library = identify->run && identify->how == HOW_DEVICE;
    if (!may_span || !(trace->of_kind[EVENT_BACKWARD].count || is_in_a_library) || is_ever_right(trace, identify))
      continue;
    if (identify->how != HOW_DEVICE || !is_unused(trace, identify)) report(trace, out, identify);
  }
}

const Rule local_rank_as_global = {
    .name = "local-rank-as-global",
    .family = "data",
    .summary = "The local and the global rank are mixed up",
    .severity = SEVERITY_WARNING,
    .check = check,
};
