// Recognises an update of weights, and records for it the events that a framework's optimizer would have.
#include "interp/memory/memory.h"
#include "trace/query.h"
#include "trace/rate.h"

// All that happened to a gradient between its samples and the weights.
typedef struct {
  VECTOR(Place) divisions; // by W
  Value *batch, *rate;
  bool is_unsure, may_be_divided, is_adaptive;
} Journey;

// What the clues of a gradient say.
typedef struct {
  bool reads_weights, has_new_batch, may_be_share, sums_a_share;
} Evidence;

static Event *record_at(Machine *m, Place place, Event event) {
  Event *recorded = record(m, event);
  recorded->place = place;
  return recorded;
}

static Origin *origin_of(Machine *m, Event *event) { return record_result(m, event, 0)->origins; }

void descent_optimize(Machine *m, Region *weights, const Thing *model, How how) {
  if (!weights->optimizer) {
    weights->optimizer = memory_symbol(m, 0, NULL);
    weights->optimizer->thing.label = weights->base->thing.label;
    weights->optimizer->thing.constructed = true;
  }
  Guard path = m->path;
  m->path = GUARD_ALWAYS;
  Origin *parameters = origin_of(m, record(m, (Event){.kind = EVENT_PARAMETERS, .subject = model}));
  record(m, (Event){.kind = EVENT_OPTIMIZE, .subject = &weights->optimizer->thing, .origins = parameters, .how = how});
  m->path = path;
}

// The time in a simulation changes with the step too, but picks no samples.
static bool picks_by_step(Machine *m, Clues clues, const Pass *step) {
  Inputs indices = {0};
  for (unsigned i = 0; i < clues.count; i++)
    if (clues.items[i]->kind == CLUE_INDEX) inputs_add(m, &indices, clues.items[i]->value);
  clues = clues_of(m, indices.origins, ~0U);
  for (unsigned i = 0; i < clues.count; i++)
    if (clues.items[i]->kind == CLUE_COUNTER && clues.items[i]->pass && pass_within(step, clues.items[i]->pass))
      return true;
  return false;
}

static Evidence evidence_of(Machine *m, const Region *weights, Origin *gradient, const Pass *step) {
  Evidence evidence = {0};
  Clues clues = clues_of(m, gradient, ~0U);
  for (unsigned i = 0; i < clues.count; i++) {
    const Clue *clue = clues.items[i];
    bool in_this_run = clue->pass && pass_outermost(clue->pass, NULL) == pass_outermost(step, NULL);
    if (clue->kind == CLUE_REGION)
      evidence.reads_weights |= clue->region == weights || clue->region == weights->copy_of;
    if (clue->kind == CLUE_RANDOM || clue->kind == CLUE_INPUT) evidence.has_new_batch |= in_this_run;
    if (clue->kind == CLUE_SHARE) evidence.may_be_share |= in_this_run;
    if (clue->kind == CLUE_COUNTER && clue->value && clue->pass != step && pass_within(clue->pass, step))
      evidence.sums_a_share |=
          clue->value->thing.depends & (DEPENDS_WORLD | DEPENDS_RANK) && !(clue->value->thing.depends & DEPENDS_UNSEEN);
  }
  if (evidence.reads_weights && !evidence.has_new_batch) evidence.has_new_batch = picks_by_step(m, clues, step);
  return evidence;
}

// A loop over layers meets one statement several times, and two statements may divide two halves of one buffer.
static bool repeats_division(Machine *m, const Scaling *scaling) {
  const Region *region = scaling->stored_in;
  for (const Scaling *earlier = scaling->previous; earlier && region; earlier = earlier->previous)
    if (earlier->stored_in == region && weight_of(m, earlier->by, earlier->divides).world_divisions &&
        (region->parted || region->many || event_same_site(&earlier->site, &scaling->site)))
      return true;
  return false;
}

static void follow_scaling(Machine *m, Journey *journey, const Scaling *scaling) {
  Weight weight = weight_of(m, scaling->by, scaling->divides);
  for (int i = 0; i < weight.world_divisions && !repeats_division(m, scaling); i++)
    PUSH(m->arena, journey->divisions, weight.divided_at.source ? weight.divided_at : scaling->site.place);
  journey->is_unsure |= weight.hides_world;
  bool in_place = scaling->stored_in && scaling->stored_in->is_reduced;
  journey->may_be_divided |=
      weight.divides_by_unknown || (in_place && scaling->by->kind == VALUE_NUMBER && !weight.batch);
  journey->is_adaptive |= scaling->divides && scaling->by->thing.depends & DEPENDS_GRADIENT_SIZE;
  if (weight.batch) journey->batch = weight.batch;
  if (!weight.rate || (journey->rate && !number_growth(&weight.rate->thing).halves &&
                       !(journey->rate->kind == VALUE_NUMBER && journey->rate->thing.constant == 1)))
    return;
  bool both_grow = journey->rate && number_growth(&journey->rate->thing).halves;
  journey->rate = both_grow ? arithmetic(m, OP_MULTIPLY, journey->rate, weight.rate) : weight.rate;
}

static Journey journey_of(Machine *m, const Strand *strand, Evidence evidence) {
  Journey journey = {.is_unsure = m->memory->lost_in && m->memory->lost_in == pass_outermost(m->pass, NULL)};
  for (const Scaling *scaling = strand->scalings; scaling; scaling = scaling->previous)
    follow_scaling(m, &journey, scaling);
  unsigned later_divisions = journey.divisions.count;
  const Ledger *local = strand->reduction->input->ledger;
  for (unsigned i = 0; local && i < local->count; i++) {
    const Strand *before = strand_of(&local->terms[i]);
    if (before && before->kind == STRAND_MEAN) journey.batch = before->value;
    if (before && before->kind == STRAND_SHARE && machine_must(m, local->terms[i].guard) &&
        journey.divisions.count == later_divisions)
      PUSH(m->arena, journey.divisions, before->entry.place);
  }

  // The ranks' shares of one batch add up to that batch, unless each is divided by its own size.
  bool is_own_mean = journey.batch && journey.batch->thing.depends & DEPENDS_WORLD;
  journey.may_be_divided |= evidence.may_be_share || (evidence.sums_a_share && !is_own_mean);
  return journey;
}

static void record_start(Machine *m, Region *weights) {
  Clues clues = clues_of(m, weights->content.value ? weights->content.value->origins : NULL, ~0U);
  const Clue *random = clues_find(clues, CLUE_RANDOM);
  if (!random || clues_find(clues, CLUE_AGREED) || clues_find(clues, CLUE_INPUT)) return;
  Value *drawn = region_new(m, weights->base->thing.label), *seed = value_derive_from(m, random->value, NULL);
  drawn->thing.made_at = random->place;
  value_hold(m, weights->base, drawn, true);
  bool is_private = clues_find(clues_of(m, seed->origins, ~0U), CLUE_ENTROPY);
  record_at(m, random->place,
            (Event){.kind = EVENT_INITIALIZE, .subject = &drawn->thing, .amount = is_private ? NULL : &seed->thing});
}

static const Ledger *ledger_of_mean(Machine *m, Place place) {
  Entry *entries = NEW_ARRAY(m->arena, Entry, 2);
  entries[0] = (Entry){.kind = ENTRY_START, .form = FORM_SAMPLES, .place = place};
  entries[1] = (Entry){.kind = ENTRY_MEAN,
                       .form = FORM_REDUCED,
                       .place = place,
                       .previous = entries,
                       .remark = "nothing divides this sum by the number of ranks"};
  Ledger *ledger = arena_alloc(m->arena, sizeof(Ledger) + sizeof(Term));
  ledger->count = 1;
  ledger->terms[0] = (Term){.guard = GUARD_ALWAYS, .last = &entries[1]};
  return ledger;
}

static void record_backward(Machine *m, Region *weights, Origin *gradient, const Reduction *reduction,
                            const Value *batch) {
  const Thing *model = &weights->base->thing;
  if (!weights->optimizer && reduction) record_start(m, weights);
  // Weights that are made afresh, as for each fold, start a new training.
  if (!weights->optimizer || weights->is_restarted)
    descent_optimize(m, weights, model, weights->optimizer ? HOW_PLAIN : HOW_BY_HAND);
  weights->is_restarted = false;
  Origin *origins = flag_differentiate(m, weights, gradient);
  Place place = reduction ? reduction->site.place : m->place;
  if (batch) {
    Events draws = trace_origins(m->trace, origins, EVENT_DRAW, false);
    for (unsigned i = 0; i < draws.count; i++) m->trace->events.items[draws.items[i]->index]->amount = &batch->thing;
    Event draw = {.kind = EVENT_DRAW, .subject = &batch->thing, .amount = &batch->thing, .how = HOW_INFERRED};
    if (!draws.count) origins = origin_join(m, origins, origin_of(m, record_at(m, place, draw)));
  }
  Event forward = {
      .kind = EVENT_FORWARD, .subject = model, .when = GUARD_ALWAYS, .uses_mode = ANSWER_NO, .entered_at = place};
  origins = origin_join(m, origins, origin_of(m, record_at(m, place, forward)));
  record_at(m, place,
            (Event){.kind = EVENT_BACKWARD, .origins = origins, .ledger = reduction ? ledger_of_mean(m, place) : NULL});
}

static void record_step(Machine *m, Region *weights, const Reduction *reduction, const Journey *journey) {
  record_backward(m, weights, reduction->input->origins, reduction, journey->batch);
  const Thing *model = &weights->base->thing, *optimizer = &weights->optimizer->thing;
  Event reduce = {.kind = EVENT_REDUCE, .subject = model, .how = reduction->averages ? HOW_MEAN : HOW_SUM};
  record_at(m, reduction->site.place, reduce)->statement = reduction->site.statement;
  for (unsigned i = journey->divisions.count; i--;) {
    // Each has a W of its own, or two divisions in one kernel would pass for one.
    Value *world = memory_symbol(m, DEPENDS_WORLD, NULL);
    world->thing.role = ROLE_WORLD;
    record_at(m, journey->divisions.items[i],
              (Event){.kind = EVENT_SCALE, .subject = model, .amount = &world->thing, .how = HOW_DIVIDE});
  }
  if (journey->is_unsure || (journey->may_be_divided && !journey->divisions.count && !reduction->averages))
    record(m, (Event){.kind = EVENT_SCALE, .subject = model});
  // A schedule may owe its length to W, which does not scale it.
  if (journey->rate && !journey->is_unsure && number_growth(&journey->rate->thing).known)
    record(m, (Event){.kind = EVENT_RATE, .subject = optimizer, .amount = &journey->rate->thing});
  // Where we have not seen the mean, the sum may be meant.
  bool is_sure = journey->batch || journey->divisions.count;
  record(m, (Event){.kind = EVENT_STEP,
                    .subject = optimizer,
                    .how = journey->is_adaptive ? HOW_ADAPTIVE
                           : is_sure            ? HOW_SGD
                                                : HOW_PLAIN});
}

static const Pass *common_pass(const Pass *a, const Pass *b) {
  while (!pass_within(b, a)) a = a->outer;
  return a;
}

// An iterative solver has the same shape, but neither takes new samples nor their mean.
static bool applies_reduction(Machine *m, Region *weights, const Term *term) {
  const Strand *strand = strand_of(term);
  Reduction *reduction = strand->reduction;
  const Pass *step = common_pass(m->pass, reduction->site.pass);
  if (!step || !machine_can(m, reduction->site.guard) || pass_within(weights->computed_in, step)) return false;
  Guard *done = map_get(&reduction->applied, weights);
  Guard path = m->path,
        guard = guard_without(m->guards, guard_and(m->guards, flow_path(m), term->guard), done ? *done : GUARD_NEVER);
  if (guard == GUARD_NEVER) return done != NULL;
  Evidence evidence = evidence_of(m, weights, reduction->input->origins, step);
  if (!evidence.reads_weights) return false;
  m->path = guard;
  Journey journey = journey_of(m, strand, evidence);
  bool trains = evidence.has_new_batch || journey.batch || reduction->averages;
  if (trains) record_step(m, weights, reduction, &journey);
  m->path = path;
  guard = done ? guard_or(m->guards, guard, *done) : guard;
  if (trains) map_put(m->arena, &reduction->applied, weights, arena_copy(m->arena, &guard, sizeof guard));
  return trains;
}

// With no reduction, only a forward pass that asks for its mode shows that this is a network.
static bool applies_local_gradient(Machine *m, Region *weights, Value *change) {
  const Memory *memory = m->memory;
  if (memory->trained_forwards == memory->forwards.count || !m->pass || flag_current(m) ||
      (weights->computed_in && pass_outermost(weights->computed_in, NULL) == pass_outermost(m->pass, NULL)) ||
      !weights->content.value || !evidence_of(m, weights, change->origins, m->pass).reads_weights ||
      !trace_origins(m->trace, change->origins, EVENT_FORWARD, false).count)
    return false;
  Guard path = m->path;
  m->path = flow_path(m);
  record_backward(m, weights, change->origins, NULL, NULL);
  m->path = path;
  return true;
}

bool descent_recognise(Machine *m, Region *weights, Value *value) {
  const Ledger *ledger = value->ledger;
  const Strand *own = NULL;
  bool has_reduction = false, steps = false;
  for (unsigned i = 0; ledger && i < ledger->count; i++) {
    const Strand *strand = strand_of(&ledger->terms[i]);
    if (strand && strand->kind == STRAND_OWN && strand->region == weights && strand->value) own = strand;
    has_reduction |= strand && strand->kind == STRAND_REDUCED;
  }
  if (!own || weights->is_reduced || weights->is_state) return false;
  if (!has_reduction) return value_is_data(own->value) && applies_local_gradient(m, weights, own->value);
  for (unsigned i = 0; i < ledger->count; i++)
    if (strand_of(&ledger->terms[i])->kind == STRAND_REDUCED) steps |= applies_reduction(m, weights, &ledger->terms[i]);
  // A momentum looks like weights from the second step on, when the gradient has come to depend on it.
  weights->is_state = !steps && !weights->optimizer;
  return steps;
}
