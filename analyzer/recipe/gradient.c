// The line "gradient": what reaches the optimizer, as a multiple of the mean, and where it is clipped.
#include "recipe/facts.h"
#include "trace/cycle.h"
#include "trace/update.h"

typedef struct {
  Number factor;     // with W a symbol
  bool spans_passes; // it is that of all the passes of a step together
  bool is_of_mean;   // over samples; else over the ranks' losses, whatever those are
  bool world_known;  // where the factor is lost, its exponent of W may still be known
  int world;
} Scale;

static Sizes symbolic_sizes(const Study *study) {
  Sizes sizes = study->sizes;
  sizes.ranks = study->is_alone;
  return sizes;
}

static bool holds_entry(const Term *term, const Entry *wanted) {
  for (const Entry *entry = term->last; entry; entry = entry->previous)
    if (entry->kind == wanted->kind && entry->amount == wanted->amount && place_same(entry->place, wanted->place))
      return true;
  return false;
}

// What only some terms are multiplied by, or each sample's value, belongs to the definition of the loss.
static bool is_a_weight(Study *study, const Update *update, const Entry *entry) {
  const Thing *amount = entry->amount;
  if (entry->kind == ENTRY_GLOBAL_BATCH || entry->kind == ENTRY_ACCUMULATE || amount == study->accumulation.count ||
      amount->depends & DEPENDS_WORLD || amount->is_total || thing_named(amount, NAMES_ACCUMULATION) ||
      number_is_batch(amount, update->batch))
    return false;
  const Ledger *ledger = update->backward->ledger;
  for (unsigned i = 0; ledger && i < ledger->count; i++) {
    const Term *other = &ledger->terms[i];
    if (!other->detached && study_meets(study, other->guard, update->guard) && !holds_entry(other, entry)) return true;
  }
  if (entry->form == FORM_SAMPLES) return true;
  for (const Entry *later = update->term->last; later != entry; later = later->previous)
    if (later == update->factor.reduction) return true;
  return false;
}

// As in `(loss * mask).sum() / mask.sum()`, which is a mean of the rank's own.
static bool ends_a_masked_mean(const Entry *entry) {
  return entry->kind == ENTRY_DIVIDE && entry->amount->is_total && !entry->amount->operands[1] &&
         entry->previous->kind == ENTRY_SUM;
}

static bool is_taken_in_its_pass(const Update *update, const Entry *division) {
  const Tick *taken = division->amount->tick;
  return place_within(division->amount->made_at, division->place) ||
         (taken && taken->pass && taken->pass == update->backward->pass);
}

// One batch is cut into pieces, and the sum over each is divided by a total of the whole.
static bool is_a_share_of_the_batch(const Study *study, const Update *update, const Entry *division) {
  const Tick *taken = division->amount->tick;
  const Pass *pass = update->backward->pass;
  return number_is(study->accumulation.batches, 1) && taken && update->window &&
         taken->pass == update->window->step->pass && (pass == taken->pass || division->previous->unsure);
}

// The factor of one pass's loss, relative to the mean over its batch.
static Scale scale_of_term(Study *study, const Update *update) {
  const Factor *factor = &update->factor;
  Sizes sizes = symbolic_sizes(study);
  Number batch = batch_per_pass(study, sizes);
  bool knows_batch = !batch.is_lost && numbers_equal(study->accumulation.passes, study->accumulation.batches);
  if (!knows_batch) batch = number_symbol("b");
  sizes.batch = &batch;
  Scale scale = {number_constant(1), .is_of_mean = factor->reduction && factor->batch_sure};
  for (const Entry *entry = update->term->last; entry; entry = entry->previous) {
    scale.spans_passes = ends_a_masked_mean(entry) && is_a_share_of_the_batch(study, update, entry);
    if (ends_a_masked_mean(entry) &&
        (scale.spans_passes || number_is(study->accumulation.passes, 1) || is_taken_in_its_pass(update, entry))) {
      scale.is_of_mean = false;
      return scale;
    }
    if (entry->kind == ENTRY_SUM)
      scale.factor = number_times(scale.factor, entry->unsure ? number_lost() : batch, WHOLE);
    if (entry->kind < ENTRY_MULTIPLY || entry->kind > ENTRY_ACCUMULATE || is_a_weight(study, update, entry)) continue;
    Number amount = number_of(sizes, entry->amount);
    if (entry->kind == ENTRY_GLOBAL_BATCH && !knows_batch && !entry->amount->is_constant)
      amount = number_times(batch, number_world(sizes), WHOLE);
    scale.factor = number_times(scale.factor, amount, entry->kind == ENTRY_MULTIPLY ? WHOLE : -WHOLE);
  }
  // With no reduction in sight, the loss is one already, unless it is a value for each sample.
  if (!factor->batch_known || (!factor->reduction && factor->start->form == FORM_SAMPLES)) scale.factor = number_lost();
  return scale;
}

static Number without_world(Number number) {
  return number_times(number, number_world((Sizes){0}), -number_world_halves(number));
}

// As in `weight -= rate * gradient`.
static bool is_rate_by_hand(const Event *scale, const Event *step) {
  return scale->how == HOW_MULTIPLY && !step->subject->constructed &&
         (scale->statement == step->statement || place_within(scale->place, step->place));
}

// What is done to the gradients after the backward pass. The update has counted its powers of W, but for those of the
// number of passes.
static Number later_scalings(Study *study, const Update *update) {
  Sizes sizes = symbolic_sizes(study);
  Number all = number_constant(1);
  Events met = {0};
  const Event *rate = NULL;
  for (unsigned i = 0; update->window && i < update->window->events.count; i++) {
    const Contribution *part = &update->window->events.items[i];
    const Event *event = part->event;
    if (event->kind != EVENT_SCALE || event->index < update->backward->index ||
        !study_meets(study, part->guard, update->guard))
      continue;
    // Clipping by hand sets no scale.
    if (event->amount ? event->amount->depends & DEPENDS_GRADIENT : event->is_of_derived) continue;
    bool repeats = false;
    for (unsigned j = 0; j < met.count; j++) repeats |= place_same(met.items[j]->place, event->place);
    PUSH(study->arena, met, event);
    if (repeats) continue;
    if (is_rate_by_hand(event, update->window->step)) {
      if (rate || !event->amount || event->amount->depends & DEPENDS_WORLD) return number_lost();
      rate = event;
      continue;
    }
    Number amount = number_of(sizes, event->amount);
    all = number_times(all, event->amount == study->accumulation.count ? amount : without_world(amount),
                       event->how == HOW_MULTIPLY ? WHOLE : -WHOLE);
  }
  if (update->summed && update->summed->kind == EVENT_WRAP)
    all = number_times(all, without_world(number_of(sizes, update->summed->amount)), -WHOLE);
  return all;
}

static Scale scale_of(Study *study, const Update *update) {
  Scale scale = scale_of_term(study, update);
  int later = update->factor.world - factor_of(update->term, update->batch).world;
  scale.factor = number_times(scale.factor, number_world(symbolic_sizes(study)), later);
  scale.factor = number_times(scale.factor, later_scalings(study, update), WHOLE);
  Answer divides = scale.spans_passes            ? ANSWER_YES
                   : update->factor.accumulation ? ANSWER_NO
                                                 : facts_switch(study, "divides");
  if (divides == ANSWER_UNKNOWN && !number_is(study->accumulation.passes, 1)) scale.factor = number_lost();
  if (divides == ANSWER_NO)
    scale.factor =
        number_times(scale.factor, study->is_alone ? study->accumulation.passes : study->accumulation.symbolic, WHOLE);
  scale.world = update->factor.world;
  scale.world_known =
      update->factor.world_known && !(guard_depends(study->trace->guards, update->term->guard) & DEPENDS_DIVERGES);
  if (!scale.world_known || scale.factor.depends & (DEPENDS_DATA | DEPENDS_OUTPUT)) scale.factor = number_lost();
  return scale;
}

// With `any_pass`, the same statement in another pass will do.
static bool is_described(Study *study, const Update *update, bool any_pass) {
  if (update->factor.start->form == FORM_PENALTY || !study_meets(study, update->guard, GUARD_ALWAYS) ||
      !guard_meets(study->trace->guards, study->paths, study_launches(study, update->guard)))
    return false;
  const Event *step = update->window->step;
  for (unsigned i = 0; i < study->steps.count; i++) {
    const Event *described = study->steps.items[i];
    if (step == described || (any_pass && step->subject == described->subject && event_same_site(step, described)))
      return true;
  }
  return false;
}

typedef VECTOR(Update) Terms;

// Where nothing is reduced over ranks, the trace has no updates.
static Terms terms_on_one_rank(Study *study) {
  Terms terms = {0};
  for (unsigned i = 0; i < study->backwards.count; i++) {
    const Event *backward = study->backwards.items[i];
    const Thing *batch = trace_batch(study->trace, backward->origins);
    for (unsigned j = 0; backward->ledger && j < backward->ledger->count; j++) {
      const Term *term = &backward->ledger->terms[j];
      Update update = {.backward = backward,
                       .term = term,
                       .batch = batch,
                       .factor = factor_of(term, batch),
                       .guard = guard_and(study->trace->guards, backward->guard, term->guard)};
      if (!term->detached && update.factor.start->form != FORM_PENALTY &&
          study_meets(study, update.guard, GUARD_ALWAYS))
        PUSH(study->arena, terms, update);
    }
  }
  EACH_EVENT(scale, study->trace, EVENT_SCALE) {
    if (study_may(study, scale)) terms.count = 0;
  }
  return terms;
}

static Terms terms_of(Study *study, Guard *reduced) {
  *reduced = study->is_alone || study->is_averaged_unseen;
  if (*reduced) return terms_on_one_rank(study);
  const struct Updates *updates = trace_updates(study->trace);
  Terms terms = {0};
  // An optimizer that reduces in its own step may be too costly to follow twice.
  for (int any_pass = 0; any_pass <= 1 && !terms.count; any_pass++)
    for (unsigned i = 0; i < updates->list.count; i++) {
      if (!is_described(study, &updates->list.items[i], any_pass)) continue;
      PUSH(study->arena, terms, updates->list.items[i]);
      *reduced = guard_or(study->trace->guards, *reduced, study_launches(study, updates->list.items[i].guard));
    }
  return terms;
}

static bool is_never_reduced(Study *study) {
  if (!study->has_ranks || !study->coverage->seen[PART_SYNC] || !study->steps.count || study_model_escape(study))
    return false;
  for (unsigned i = 0; i < study->trace->events.count; i++) {
    const Event *event = study->trace->events.items[i];
    bool may_reduce = (event->kind == EVENT_REDUCE && event->how != HOW_EXPECTED && event->how != HOW_SKIPPED) ||
                      (event->kind == EVENT_WRAP && event->how != HOW_LOCAL) ||
                      (event->kind == EVENT_STEP && event->ledger) ||
                      (event->kind == EVENT_ESCAPE && event->how == HOW_GRADIENTS);
    if (may_reduce && study_may(study, event)) return false;
  }
  return !trace_has_world(study->trace, HOW_DEVICES);
}

static bool may_be_scaled_unseen(Study *study, const Event *step) {
  EACH_EVENT(escape, study->trace, EVENT_ESCAPE) {
    if (escape->how == HOW_GRADIENTS && escape_may_have(escape, EFFECT_SCALE) && step->pass &&
        pass_within(escape->pass, step->pass) && escape->index < step->index && study_may(study, escape))
      return true;
  }
  return false;
}

// As with `no_sync` around the very pass that the step follows.
static bool may_skip_the_last_reduction(Study *study, const Window *window) {
  bool skips = false;
  for (unsigned i = 0; i < window->events.count; i++) {
    const Event *event = window->events.items[i].event;
    if (event->kind != EVENT_REDUCE || event->pass != window->step->pass || !study_may(study, event)) continue;
    if (event->how != HOW_SKIPPED) return false;
    skips |= study_meets(study, event->guard, window->guard);
  }
  return skips;
}

static bool is_wrapped_when_called(Study *study, const Event *forward) {
  EACH_EVENT(wrap, study->trace, EVENT_WRAP) {
    if (wrap->how == HOW_LOCAL || !study_may(study, wrap)) continue;
    if (wrap->how != HOW_DDP || !wrap->subject || !wrap->subject->constructed) return true;
  }
  EACH_EVENT(reduce, study->trace, EVENT_REDUCE) {
    if (reduce->how != HOW_SKIPPED && study_may(study, reduce) &&
        (reduce->how != HOW_WRAPPER || !reduce->subject || thing_related(reduce->subject, forward->subject)))
      return true;
  }
  return false;
}

// A part that the optimizer trains, and that runs beside DDP's models.
static bool has_part_outside_the_wrapper(Study *study, const Update *update) {
  Events forwards = trace_origins(study->trace, update->backward->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++) {
    const Event *forward = forwards.items[i];
    if (!forward->outer && forward->subject->constructed && forward->subject->is_network && study_may(study, forward) &&
        things_related(update->window->models, forward->subject) &&
        study_meets(study, forward->guard, trace_optimised(study->trace, forward).partly) &&
        !is_wrapped_when_called(study, forward))
      return true;
  }
  return false;
}

static bool has_penalty_of_another_scale(Study *study, const Update *described) {
  const struct Updates *updates = trace_updates(study->trace);
  for (unsigned i = 0; i < updates->list.count; i++) {
    const Update *other = &updates->list.items[i];
    if (other->backward == described->backward && other->factor.start->form == FORM_PENALTY &&
        other->factor.world_known && other->factor.world != described->factor.world &&
        study_meets(study, other->guard, described->guard))
      return true;
  }
  return false;
}

static bool is_cleared_before_the_step(Study *study) {
  const Event *step = study->steps.items[0], *last = NULL;
  for (unsigned i = 0; i < study->backwards.count; i++)
    if (study->backwards.items[i]->index < step->index && (!last || study->backwards.items[i]->index > last->index))
      last = study->backwards.items[i];
  EACH_EVENT(clear, study->trace, EVENT_CLEAR) {
    if (last && clear->index > last->index && clear->index < step->index && study_may(study, clear) &&
        (clear->subject == step->subject || study_trains(study, clear->subject)) &&
        study_meets(study, clear->guard, step->guard))
      return true;
  }
  return false;
}

static bool is_never_cleared(Study *study) {
  const Event *step = study->steps.items[0];
  if (!step->pass || study->backwards.items[0]->how != HOW_ACCUMULATES || !step->subject->constructed ||
      !study->coverage->is_whole || study_optimizer_escape(study) || study_model_escape(study))
    return false;
  EACH_EVENT(clear, study->trace, EVENT_CLEAR) {
    if (clear->pass && study_may(study, clear)) return false;
  }
  return true;
}

static bool keeps_its_loss_scale(Study *study) {
  const Event *scaling = backward_scaling(study->trace, study->backwards.items[0]);
  // An engine that scales within its backward pass also unscales by itself.
  if (!scaling || place_same(scaling->place, study->backwards.items[0]->place) ||
      !study_meets(study, scaler_works(study->trace, scaling), study->paths))
    return false;
  EACH_EVENT(call, study->trace, EVENT_LOSS_SCALE) {
    if ((call->how == HOW_STEP || call->how == HOW_UNSCALE) && study_may(study, call)) return false;
  }
  return true;
}

// Two backward passes of one loss add up.
static bool repeats_a_term(Study *study, Terms terms) {
  enum { MOST_COMPARED = 64 };
  for (unsigned i = 0; i < terms.count && i < MOST_COMPARED; i++)
    for (unsigned j = 0; j < i; j++) {
      const Update *a = &terms.items[i], *b = &terms.items[j];
      if (a->backward != b->backward && a->backward->pass == b->backward->pass && a->window == b->window &&
          a->factor.start == b->factor.start && study_meets(study, a->guard, b->guard))
        return true;
    }
  return false;
}

// Why the ledger's factor is not what the optimizer gets; or NULL.
static const char *doubt_about(Study *study, Terms terms) {
  if (terms.items[0].window && may_skip_the_last_reduction(study, terms.items[0].window))
    return "the reduction may be switched off in the last pass";
  if (is_cleared_before_the_step(study)) return "it may be cleared before the step";
  if (is_never_cleared(study)) return "nothing was seen to clear it, so it may add up from step to step";
  if (keeps_its_loss_scale(study)) return "nothing was seen to take the loss scale out again";
  return repeats_a_term(study, terms) ? "one loss has several backward passes" : NULL;
}

// Where the scale does not hold for all of the gradient.
static void say_exceptions(Study *study, RecipeLine *line, const Update *update) {
  if (!update->window) return;
  if (has_part_outside_the_wrapper(study, update)) line_say(study, line, "but for a part that runs outside DDP");
  if (has_penalty_of_another_scale(study, update)) line_say(study, line, "a penalty has another scale");
}

static const char *factor_words(const Study *study, Number factor) {
  Number here = number_on_ranks(study->sizes, factor);
  const char *text = number_text(study->arena, factor);
  if (!study->sizes.ranks || !number_world_halves(factor)) return text;
  return arena_format(study->arena, "%s = %s", text, number_text(study->arena, here));
}

static void say_scale(Study *study, RecipeLine *line) {
  Guard reduced;
  Terms terms = terms_of(study, &reduced);
  if (!terms.count) {
    line->is_known = is_never_reduced(study);
    line_say(study, line, "%s",
             line->is_known ? "not synchronised: each rank steps on its own"
                            : "unknown: its way to the optimizer was not seen");
    return;
  }
  const char *doubt = doubt_about(study, terms);
  if (doubt) {
    line_say(study, line, "unknown: %s", doubt);
    return;
  }
  Scale scale = scale_of(study, &terms.items[0]);
  for (unsigned i = 1; i < terms.count; i++) {
    Scale other = scale_of(study, &terms.items[i]);
    if (!numbers_equal(scale.factor, other.factor)) scale.factor = number_lost();
    scale.is_of_mean &= other.is_of_mean;
    scale.world_known &= other.world_known && other.world == scale.world;
  }
  if (may_be_scaled_unseen(study, study->steps.items[0])) scale = (Scale){.factor = number_lost()};
  if (study->splits_model && number_world_halves(scale.factor)) scale = (Scale){.factor = number_lost()};
  line->is_known = !scale.factor.is_lost;
  if (line->is_known) {
    line->brief = factor_words(study, scale.factor);
    line_figure(study, line, "scale", number_on_ranks(study->sizes, scale.factor));
    line_say(study, line, "%s x the mean %s", line->brief,
             study->is_alone    ? (scale.is_of_mean ? "over the batch" : "loss")
             : scale.is_of_mean ? "over the global batch"
                                : "of the ranks' losses");
  } else if (scale.world_known && !study->is_alone && !scale.world) {
    line_say(study, line, "averaged over the ranks; how it is scaled within one is unknown");
  } else {
    line_say(study, line, "unknown: the scale of the loss could not be followed");
  }
  if (scale.world_known) say_exceptions(study, line, &terms.items[0]);
  if (!scale.world_known || guard_implies(study->trace->guards, study->paths, reduced)) return;
  // What is no setting may just as well be where we have lost sight.
  Guard left = guard_simplify(study->trace->guards, reduced, study->paths);
  bool is_chosen = guard_depends(study->trace->guards, left) & (DEPENDS_SWITCH | DEPENDS_BACK_END) ||
                   !(guard_depends(study->trace->guards, left) & DEPENDS_UNSEEN);
  line_say(study, line, "%s only %s", is_chosen ? "synchronised" : "seen", study_condition(study, reduced));
}

static bool comes_in_time(const Study *study, const Event *clip) {
  bool is_after_backward = false, is_before_step = false;
  for (unsigned i = 0; i < study->backwards.count; i++)
    is_after_backward |= study->backwards.items[i]->index < clip->index;
  for (unsigned i = 0; i < study->steps.count; i++) is_before_step |= clip->index < study->steps.items[i]->index;
  return is_after_backward && is_before_step;
}

static void say_clipping(Study *study, RecipeLine *line) {
  Guard clipped = GUARD_NEVER;
  Number limit = number_lost();
  bool by_value = false;
  const Event *step = study->steps.items[0];
  Things models = trace_optimizer_models(study->trace, step->subject);
  EACH_EVENT(clip, study->trace, EVENT_CLIP) {
    if (clip->run != study->run || !comes_in_time(study, clip) || !study_may(study, clip) ||
        !event_concerns(study->trace, &(Event){.kind = EVENT_CLIP, .origins = clip->origins}, step->subject, models))
      continue;
    by_value |= clip->how == HOW_BY_VALUE;
    Number own = number_of(study->sizes, clip->amount);
    limit = clipped == GUARD_NEVER || numbers_equal(limit, own) ? own : number_lost();
    clipped = guard_or(study->trace->guards, clipped, study_launches(study, clip->guard));
  }
  const Fact *told = clipped == GUARD_NEVER ? fact_about(study, "clip", NULL) : NULL;
  if (fact_truth(told) == ANSWER_YES) {
    limit = fact_number(study, told);
    by_value = facts_switch(study, "clips values") == ANSWER_YES;
    clipped = GUARD_ALWAYS;
  }
  if (clipped == GUARD_NEVER) return;
  line_figure(study, line, "clip", limit);
  const char *at = limit.is_lost ? "" : arena_format(study->arena, " at %s", number_text(study->arena, limit));
  if (study_must(study, clipped))
    line_say(study, line, "%sclipped%s", by_value ? "each value " : "", at);
  else
    line_say(study, line, "%sclipped%s, %s", by_value ? "each value " : "", at, study_condition(study, clipped));
}

RecipeLine gradient_line(Study *study) {
  RecipeLine line = {.place = study->backwards.items[0]->place};
  if (!study->steps.count) {
    line_say(study, &line, "unknown: the optimizer's step was not seen");
    return line;
  }
  say_scale(study, &line);
  say_clipping(study, &line);
  // What matters most here is in the code, whatever defaults have entered.
  line.place = study->backwards.items[0]->place;
  line.basis = BASIS_CODE;
  return line;
}
