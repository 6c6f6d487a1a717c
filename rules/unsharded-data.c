#include "rules/claim.h"
#include "trace/mesh.h"

static const char ALL_OF_THE_DATA[] = "every rank goes through all of the data, so an epoch is W epochs";
static const char SAME_BATCHES[] = "every rank trains on the same batches, so W ranks do the work of one";

// A loop that only fills a cache says nothing of how the cache is read.
static bool trains_at_once(const Trace *trace, const Event *draw) {
  // The ranks may be started only for a later stage.
  Events worlds = trace->of_kind[EVENT_WORLD];
  if (worlds.count && worlds.items[0]->index > draw->index && draw->pass && draw->pass->loop->is_eager) return false;
  EACH_EVENT(reduce, trace, EVENT_REDUCE) {
    if (draw->pass && (draw->pass->loop->is_eager || pass_within(reduce->pass, draw->pass))) return true;
  }
  return false;
}

static const Event *training_draw(Trace *trace, const Event *sweep, Guard guard) {
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (draw->index > sweep->index && draw->subject == sweep->subject &&
        guard_meets(trace->guards, guard, draw->used_in_training) && trains_at_once(trace, draw))
      return draw;
  }
  return NULL;
}

// A rank may pick its batches, or its part of each. `signs` says what such a part depends on.
static bool is_split_by(Trace *trace, const Event *draw, unsigned signs) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    Guard own = guard_simplify(trace->guards, backward->guard, draw->guard);
    if ((backward->depends & signs || guard_depends(trace->guards, own) & (DEPENDS_RANK | DEPENDS_RANK_SLICE)) &&
        origins_hold(trace, backward->origins, draw))
      return true;
  }
  return false;
}

static bool is_split_later(Trace *trace, const Event *draw) {
  return is_split_by(trace, draw, DEPENDS_RANK | DEPENDS_RANK_SLICE);
}

// One rank may have dealt out the samples, from which each then made its data set.
static bool follows_a_scatter(const Trace *trace, const Event *sweep) {
  EACH_EVENT(call, trace, EVENT_COLLECTIVE) {
    if (call->word == name_of("scatter") && event_precedes(call, sweep)) return true;
  }
  return false;
}

static bool lacks_its_sampler(const Event *hazard, const Thing *loader) {
  return hazard->how == HOW_SKIPPED && hazard->other && hazard->subject == loader;
}

static bool is_forgotten(const Trace *trace, const Thing *loader) {
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (lacks_its_sampler(hazard, loader)) return true;
  }
  return false;
}

static bool is_swept(const Trace *trace, const Thing *loader) {
  EACH_EVENT(sweep, trace, EVENT_SWEEP) {
    if (sweep->subject == loader) return true;
  }
  return is_forgotten(trace, loader);
}

// A sampler that the user wrote takes its slice when the loop starts.
static bool is_taken_for(const Event *shard, const Event *draw) {
  return !shard->subject && event_is_called_through(shard, draw->place);
}

// Where the statement that made this loader, or another branch, may give sharded data to the same loop.
// With `loader`, only the statement that made that one counts.
static bool is_sharded_on_some_path(Trace *trace, const Event *draw, const Thing *loader) {
  EACH_EVENT(other, trace, EVENT_DRAW) {
    if (!event_same_site(other, draw)) continue;
    if (loader && !(other->subject && place_same(other->subject->made_at, loader->made_at))) continue;
    EACH_EVENT(shard, trace, EVENT_SHARD) {
      if (thing_within(shard->subject, other->subject, false) || is_taken_for(shard, other)) return true;
    }
    if (!is_swept(trace, other->subject)) return true;
  }
  return false;
}

static void check_forgotten(Trace *trace, Findings *out, const Event *sweep) {
  Guard guard = guard_and(trace->guards, sweep->guard, trace_trains_together(trace, sweep->run));
  const Event *draw = guard == GUARD_NEVER ? NULL : training_draw(trace, sweep, guard);
  // Whoever makes a sampler does not split by hand, so a rank in the loss is that of a device or a seed.
  if (!draw || is_split_by(trace, draw, DEPENDS_RANK_SLICE) || is_sharded_on_some_path(trace, draw, sweep->subject))
    return;
  Claim claim = {
      .paths = guard, .at_most = SEVERITY_WARNING, .needs_several_ranks = true, .cause = sweep->subject->made_at};
  claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, sweep->subject, .before = sweep, .paths = sweep->guard});
  Finding *finding = claim_report(trace, out, &claim, sweep->subject->made_at, ALL_OF_THE_DATA);
  if (!finding) return;
  finding->label = "this is not given the sampler";
  finding->help = "pass the sampler to the loader, in place of `shuffle`";
  findings_note(out, finding, sweep->other->made_at, "no loader uses this");
  findings_note(out, finding, draw->place, "the training loop");
}

static void check_sweep(Trace *trace, Findings *out, const Event *sweep) {
  Guard guard = guard_and(trace->guards, sweep->guard, trace_trains_together(trace, sweep->run));
  bool ignores_index = sweep->how == HOW_OTHER;
  const Event *draw = guard == GUARD_NEVER ? NULL : training_draw(trace, sweep, guard);
  if (!draw || is_split_later(trace, draw) || (!ignores_index && is_sharded_on_some_path(trace, draw, NULL))) return;
  if (follows_a_scatter(trace, sweep)) return;
  bool is_shuffled = sweep->how == HOW_SHUFFLED || ignores_index;
  bool is_unseeded = is_shuffled && (!sweep->amount || sweep->amount->depends & DEPENDS_ENTROPY);
  if (is_unseeded && (ignores_index || is_forgotten(trace, sweep->subject))) return;
  EACH_EVENT(other, trace, EVENT_SWEEP) {
    if (other->subject != sweep->subject || !other->amount) continue;
    // Another data set in the same loader, which shuffles itself.
    if (!is_shuffled && !guard_meets(trace->guards, trace_possibly(trace, other->guard), sweep->guard)) continue;
    // A seed that only some ranks set is no common one.
    bool is_for_some = guard_keep(trace->guards, other->guard, DEPENDS_DIVERGES | DEPENDS_RANK) != GUARD_ALWAYS;
    if (other->amount->depends & (DEPENDS_RANK | DEPENDS_UNSEEN) || (is_for_some && !is_unseeded)) return;
  }
  Claim claim = {
      .paths = guard, .at_most = is_unseeded ? SEVERITY_ADVICE : SEVERITY_WARNING, .needs_several_ranks = true};
  claim.cause = sweep->subject->made_at;
  if (sweep->depends & DEPENDS_UNSEEN)
    claim_assume(trace, &claim, claim.cause, "assuming that every rank has all of this data set");
  claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, sweep->subject, .before = sweep, .paths = sweep->guard});
  if (is_unseeded) claim_lacks(trace, &claim, (Question){EFFECT_SEED, .before = sweep, .paths = GUARD_ALWAYS});
  Finding *finding =
      claim_report(trace, out, &claim, sweep->subject->made_at, is_unseeded ? ALL_OF_THE_DATA : SAME_BATCHES);
  if (!finding) return;
  finding->label = is_shuffled && !is_unseeded ? "not sharded, and shuffled with one seed on all ranks" : "not sharded";
  finding->help = "give each rank its own part, as with a `DistributedSampler`";
  if (sweep->other) {
    finding->label = "its sampler takes the shard of rank 0 on every rank";
    finding->help = "give the sampler this process's rank";
  }
  if (ignores_index) {
    finding->label = "its data set ignores the index, and draws with one seed on all ranks";
    finding->help = "add the rank to the seed";
  }
  findings_note(out, finding, draw->place, "the training loop");
}

// A window from a loader's data set is one of many things that make its samples differ.
static bool is_whole_batch(Trace *trace, const Event *window) {
  bool is_whole = false;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (!origins_hold(trace, backward->origins, window)) continue;
    Events draws = trace_origins(trace, backward->origins, EVENT_DRAW, false);
    for (unsigned i = 0; i < draws.count; i++)
      if (draws.items[i]->how != HOW_SLICE) return false;
    is_whole = true;
  }
  return is_whole;
}

static void check_window(Trace *trace, Findings *out, const Event *window) {
  Events samples = trace_origins(trace, window->origins, EVENT_SAMPLE, false);
  const Event *sample = NULL, *seeding = NULL;
  for (unsigned i = 0; i < samples.count; i++) *(samples.items[i]->amount ? &sample : &seeding) = samples.items[i];
  if (!sample || sample_is_ever_own(trace, sample) || trace_has_peers(trace) ||
      window->subject->depends & (DEPENDS_RANK | DEPENDS_RANK_SLICE) || is_split_later(trace, window) ||
      !is_whole_batch(trace, window))
    return;
  Claim claim = {.paths = guard_and(trace->guards, window->used_in_training, trace_trains_together(trace, window->run)),
                 .at_most = SEVERITY_WARNING,
                 .needs_several_ranks = true,
                 .cause = sample->place};
  claim_lacks(trace, &claim, (Question){EFFECT_SEED, .after = seeding, .before = sample});
  Finding *finding = claim_report(trace, out, &claim, sample->place, SAME_BATCHES);
  if (!finding) return;
  finding->label = "this picks the samples, with one seed on all ranks";
  finding->help = "add the rank to the seed, once the model is made";
  if (seeding) findings_note(out, finding, seeding->place, "the seed is set here");
}

// The first data axis along which this rank is not counted.
static Name axis_left_out(const Spread *spread) {
  unsigned axis = 0;
  while (!((spread->mesh->data & ~spread->axes) >> axis & 1)) axis++;
  return spread->mesh->names[axis];
}

// As under HSDP, where the sampler gets the rank within one replica's shards.
static void check_part_of_the_mesh(Trace *trace, Findings *out, const Event *identify, const Event *shard) {
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (!thing_within(shard->subject, draw->subject, true) || draw->used_in_training == GUARD_NEVER) continue;
    if (is_split_by(trace, draw, DEPENDS_RANK_SLICE) || shard->depends & (DEPENDS_RANK | DEPENDS_RANK_SLICE)) return;
    Claim claim = claim_on(guard_and(trace->guards, identify->guard, draw->used_in_training));
    claim.cause = identify->place;
    Finding *finding =
        claim_report(trace, out, &claim, identify->place,
                     arena_format(out->arena, "the ranks along the axis `%s` all train on the same batches",
                                  axis_left_out(identify->amount->spread)));
    if (!finding) return;
    finding->label = "this splits the data along only some of the data axes";
    finding->help = "give it the size and the rank of all the data axes together";
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(identify, trace, EVENT_IDENTIFY) {
    if (identify->how != HOW_SHARD || !identify->amount || !spread_is_part(identify->amount->spread)) continue;
    EACH_EVENT(shard, trace, EVENT_SHARD) {
      if (shard->subject && event_same_site(shard, identify)) check_part_of_the_mesh(trace, out, identify, shard);
    }
  }
  EACH_EVENT(sweep, trace, EVENT_SWEEP) check_sweep(trace, out, sweep);
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->subject && lacks_its_sampler(hazard, hazard->subject)) check_forgotten(trace, out, hazard);
  }
  EACH_EVENT(draw, trace, EVENT_DRAW) {
    if (draw->how == HOW_SLICE && draw->subject && draw->used_in_training != GUARD_NEVER)
      check_window(trace, out, draw);
  }
}

const Rule unsharded_data = {
    .name = "unsharded-data",
    .family = "data",
    .summary = "Every rank trains on the same samples",
    .severity = SEVERITY_WARNING,
    .check = check,
};
