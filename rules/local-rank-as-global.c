#include "rules/fixes.h"
#include "rules/rules.h"
#include "trace/query.h"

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

// The other value may be a fallback for a launcher that sets no such variable.
static bool is_ever_right(const Trace *trace, const Event *identify) {
  EACH_EVENT(other, trace, EVENT_IDENTIFY) {
    if (other->amount && other->how == identify->how && event_same_site(other, identify) && !is_misused(other) &&
        other->amount->depends & DEPENDS_RANK)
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

static void report(Trace *trace, Findings *out, const Event *identify) {
  bool picks_device = identify->how == HOW_DEVICE;
  Finding *finding =
      findings_add(out, identify->place,
                   picks_device                 ? "on a second machine this asks for a GPU that is not there"
                   : identify->how == HOW_GROUP ? "on a second machine the job hangs: two processes claim each rank"
                                                : "on N machines, each trains on the same 1/N of the data");
  finding->label = picks_device ? "the global rank picks the device" : "the local rank stands for the global one";
  finding->help = picks_device ? "use the local rank" : "use the global rank";
  if (identify->how == HOW_SHARD) fix_sampler_rank((Repair){trace, out, finding}, identify);
}

static void check(Trace *trace, Findings *out) {
  if (!trace->of_kind[EVENT_BACKWARD].count || !may_span_machines(trace)) return;
  bool has_device_finding = false;
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    bool picks_device = identify->how == HOW_DEVICE;
    if (!is_misused(identify) || (picks_device && has_device_finding) || is_ever_right(trace, identify) ||
        !trace_is_feasible(trace, identify->guard))
      continue;
    if (picks_device && !shows_the_launch(trace, identify->run)) continue;
    has_device_finding |= picks_device;
    report(trace, out, identify);
  }
}

const Rule local_rank_as_global = {
    .name = "local-rank-as-global",
    .summary = "The local and the global rank are mixed up",
    .severity = SEVERITY_WARNING,
    .check = check,
};
