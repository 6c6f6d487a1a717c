#include "trace/coverage.h"

#include "source/discover.h"
#include "trace/cycle.h"
#include "trace/update.h"

#include <string.h>

static const char NOT_IN_SIGHT[] = "its code is not in sight";
static const char HELP_UNSEEN[] =
    "add the folder of that code to the setting `src`, or describe it in a stub under `model-paths`";
static const char HELP_UNSEEN_IN_C[] = "check that code's file too, or give its folder with `-p` or `c-flags`";
static const char HELP_BUDGET[] = "describe the costly code that does not train in a stub under `model-paths`";
static const char HELP_CALLER[] = "check a script that calls this code too";
static const char HELP_TRACE[] = "`ranklint trace` on the script shows how far it was followed";
static const char HELP_LIMIT[] = "move a part of the training into a script of its own";

typedef struct {
  Trace *trace;
  const Source *entry;
  Arena *arena;
  Coverage *coverage;
  bool only_script; // a function that a training script never calls is no part of its training
  Events backwards; // one for each site
  Events forwards;  // that those differentiate; with none, all that autograd records
} Review;

static bool counts(const Review *review, const Event *event) {
  return event->guard != GUARD_NEVER && (!review->only_script || !event->run) &&
         !trace_is_made_up(review->trace, event->run);
}

static const Event *first_of(const Review *review, EventKind kind) {
  EACH_EVENT(event, review->trace, kind) {
    if (counts(review, event)) return event;
  }
  return NULL;
}

// On an unseen object, `trainer.train()` looks like a change of mode.
static const Event *order_to_train(const Trace *trace) {
  EACH_EVENT(mode, trace, EVENT_MODE) {
    if (mode->subject && thing_named(mode->subject, NAMES_TRAINER) && !mode->subject->is_network &&
        mode->when == GUARD_ALWAYS)
      return mode;
  }
  return NULL;
}

static void note_purpose(Coverage *coverage, Purpose purpose, const Event *first) {
  if (!first) return;
  coverage->purpose = purpose;
  coverage->is_at_top |= !first->run;
}

static void find_purpose(const Review *review) {
  const Event *optimizer = first_of(review, EVENT_OPTIMIZE), *backward = first_of(review, EVENT_BACKWARD);
  if (!optimizer) optimizer = first_of(review, EVENT_STEP);
  note_purpose(review->coverage, PURPOSE_PREPARES, optimizer);
  note_purpose(review->coverage, PURPOSE_PREPARES, order_to_train(review->trace));
  // A backward pass alone may be a check of gradients, or a saliency map.
  if (backward && backward->pass) note_purpose(review->coverage, PURPOSE_PREPARES, backward);
  bool has_optimizer =
      optimizer || first_of(review, EVENT_CLEAR) || (backward && backward->pass && first_of(review, EVENT_REDUCE));
  EACH_EVENT(escape, review->trace, EVENT_ESCAPE) has_optimizer |= thing_named(escape->subject, NAMES_OPTIMIZER);
  if (has_optimizer) note_purpose(review->coverage, PURPOSE_TRAINS, backward);
}

static void add_site(Trace *trace, Events *sites, const Event *event) {
  for (unsigned i = 0; i < sites->count; i++)
    if (sites->items[i]->subject == event->subject && event_same_site(sites->items[i], event)) return;
  PUSH(trace->arena, *sites, event);
}

static void note_file(const Review *review, const Source *source) {
  Coverage *coverage = review->coverage;
  for (unsigned i = 0; i < coverage->trains_in.count; i++)
    if (coverage->trains_in.items[i] == source) return;
  if (source) PUSH(review->arena, coverage->trains_in, source);
}

static void note_files(const Review *review, Events events) {
  for (unsigned i = 0; i < events.count; i++) {
    note_file(review, events.items[i]->place.source);
    for (const CallSite *call = events.items[i]->calls; call; call = call->caller)
      note_file(review, call->place.source);
  }
}

static void find_passes(Review *review) {
  Trace *trace = review->trace;
  Events backwards = trace->of_kind[EVENT_BACKWARD];
  review->only_script = backwards.count && !backwards.items[0]->run;
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (counts(review, backward)) add_site(trace, &review->backwards, backward);
  }
  EACH_EVENT(forward, trace, EVENT_FORWARD) {
    if (forward->subject && counts(review, forward) &&
        (backwards.count ? forward->differentiated : forward->when) != GUARD_NEVER)
      add_site(trace, &review->forwards, forward);
  }
  note_files(review, review->backwards);
  if (backwards.count) note_files(review, review->forwards);
}

static Loss *loss_at(const Review *review, Place place, const char *reason, const char *help) {
  Coverage *coverage = review->coverage;
  if (!place.source || place.source->is_model) place = (Place){.source = review->entry};
  for (unsigned i = 0; i < coverage->losses.count; i++)
    if (place_same(coverage->losses.items[i].place, place)) return &coverage->losses.items[i];
  PUSH(review->arena, coverage->losses,
       ((Loss){.place = place, .reason = arena_format(review->arena, "%s", reason), .help = help}));
  return &coverage->losses.items[coverage->losses.count - 1];
}

// A call that a budget refused counts as unseen code, but calls for another remedy.
static Loss *unseen_at(const Review *review, Place place, const char *reason) {
  for (unsigned i = 0; i < review->trace->lost.count; i++) {
    const LostSight *lost = &review->trace->lost.items[i];
    if (lost->over_budget && place_same(lost->place, place))
      return loss_at(review, place, arena_format(review->arena, "the call was not followed, as %s", lost->reason),
                     HELP_BUDGET);
  }
  return loss_at(review, place, reason, is_c_path(review->entry->path) ? HELP_UNSEEN_IN_C : HELP_UNSEEN);
}

static Loss *unseen_call(const Review *review, const Event *call) {
  return call ? unseen_at(review, call->place, NOT_IN_SIGHT) : NULL;
}

// For a value that comes from unseen code, or from the caller of a function that we ran on its own.
static Loss *unseen_value(const Review *review, const Event *user, const char *what) {
  if (user->run)
    return loss_at(review, user->place,
                   arena_format(review->arena, "%s may come from a caller that was not seen", what), HELP_CALLER);
  bool has_place = user->subject && user->subject->made_at.source;
  return unseen_at(review, has_place ? user->subject->made_at : user->place,
                   arena_format(review->arena, "%s comes from code that is not in sight", what));
}

static bool hands_over_optimizer(const Trace *trace, const Event *escape) {
  if (!escape->subject) return false;
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if (optimize->subject && escape_reaches(escape, optimize->subject)) return true;
  }
  return thing_named(escape->subject, NAMES_OPTIMIZER);
}

// How likely it is that the unseen code trains. Training comes late, and in a loop.
static unsigned suspicion(const Review *review, const Event *escape) {
  unsigned in_loop = escape->pass != NULL;
  if (escape->how == HOW_OUTPUT && review->coverage->seen[PART_MODEL]) return 6 + in_loop;
  if (hands_over_optimizer(review->trace, escape)) return 4 + in_loop;
  if (escape->subject && (escape->subject->is_network || thing_named(escape->subject, NAMES_TRAINER))) return 2;
  return escape->place.source == review->entry && !escape->run;
}

static Loss *lost_training(const Review *review) {
  const Trace *trace = review->trace;
  if (trace->incomplete) return loss_at(review, (Place){0}, trace->incomplete, HELP_BUDGET);
  if (order_to_train(trace)) return unseen_value(review, order_to_train(trace), "the trainer");
  const Event *likeliest = NULL;
  unsigned most = 1;
  EACH_EVENT(escape, trace, EVENT_ESCAPE) {
    unsigned own = suspicion(review, escape);
    if (own >= most) likeliest = escape, most = own;
  }
  for (unsigned i = trace->lost.count; most == 1 && i--;)
    if (trace->lost.items[i].over_budget) return unseen_at(review, trace->lost.items[i].place, NOT_IN_SIGHT);
  if (likeliest) return unseen_call(review, likeliest);
  Place last = trace->events.count ? trace->events.items[trace->events.count - 1]->place : (Place){0};
  return loss_at(review, last, "no training was found from here on", HELP_TRACE);
}

// Each of the `lost_` functions returns NULL if its part was seen.

// Unseen code that is handed a network along with the batch runs that network out of sight.
static bool hides_a_network(const Trace *trace, const Event *forward) {
  for (unsigned i = forward->index + 1; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (!place_same(event->place, forward->place)) break;
    if (event->kind == EVENT_ESCAPE && event->subject && event->subject->is_network) return true;
  }
  return false;
}

static const Event *model_pass(const Review *review) {
  const Event *guessed = NULL;
  for (unsigned i = 0; i < review->forwards.count; i++) {
    const Event *forward = review->forwards.items[i];
    if (forward->subject->is_network || forward->subject->tracked) return forward;
    if (hides_a_network(review->trace, forward)) return NULL;
    if (!guessed && review->backwards.count) guessed = forward;
  }
  return guessed;
}

static Loss *lost_loss(const Review *review) {
  if (!review->backwards.count) return lost_training(review);
  Place place = review->backwards.items[0]->place;
  return loss_at(review, place, "the loss could not be traced back to a forward pass", HELP_TRACE);
}

static Loss *lost_model(const Review *review) {
  if (model_pass(review)) return NULL;
  return review->backwards.count && review->forwards.count ? unseen_call(review, review->forwards.items[0])
                                                           : lost_loss(review);
}

// The draw that feeds training, by preference one from a loader that we saw made.
static const Event *training_draw(const Review *review) {
  const Event *found = NULL;
  EACH_EVENT(draw, review->trace, EVENT_DRAW) {
    bool feeds = review->backwards.count ? draw->used_in_training != GUARD_NEVER : draw->how != HOW_UNSEEN;
    if (feeds && counts(review, draw) && (!found || found->how == HOW_UNSEEN)) found = draw;
  }
  return found;
}

static Loss *lost_data(const Review *review) {
  if (training_draw(review)) return NULL;
  if (!review->backwards.count || !review->forwards.count) return lost_loss(review);
  // With no loader, the program makes or cuts its batches itself.
  for (unsigned i = 0; i < review->forwards.count; i++)
    if (!review->forwards.items[i]->outer && !review->forwards.items[i]->has_unseen_input) return NULL;
  Event forward = *review->forwards.items[0];
  forward.subject = NULL;
  return unseen_value(review, &forward, "the batch");
}

static bool is_stepped(const Trace *trace, const Thing *optimizer) {
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->subject && thing_related(step->subject, optimizer)) return true;
  }
  return false;
}

// Unseen code gets an optimizer right after the backward pass: one that never steps in sight, or not on those paths.
static const Event *hidden_step(const Review *review, const Event *backward) {
  Trace *trace = review->trace;
  Guard stepped = GUARD_NEVER;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->run == backward->run) stepped = guard_or(trace->guards, stepped, trace_possibly(trace, step->guard));
  }
  EACH_EVENT(escape, trace, EVENT_ESCAPE) {
    if (!event_precedes(backward, escape) || !pass_within(escape->pass, backward->pass) ||
        !hands_over_optimizer(trace, escape))
      continue;
    if (!guard_meets(trace->guards, escape->guard, stepped)) return escape;
    EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
      if (optimize->subject == escape->subject && !is_stepped(trace, optimize->subject)) return escape;
    }
  }
  return NULL;
}

// Of the calls that may hide the step, we blame one that is called so.
static Loss *blame_for_step(const Review *review, const Event *first) {
  static const char word[] = "step(";
  EACH_EVENT(escape, review->trace, EVENT_ESCAPE) {
    Place place = escape->place;
    if (escape->index >= first->index && escape->run == first->run && pass_within(escape->pass, first->pass) &&
        escape_may_reach_gradients(escape) && place.source && span_holds(place.source, place.span, word, strlen(word)))
      return unseen_call(review, escape);
  }
  return unseen_call(review, first);
}

static Loss *lost_step(const Review *review) {
  for (unsigned i = 0; i < review->backwards.count; i++) {
    const Event *escape = hidden_step(review, review->backwards.items[i]);
    if (escape) return blame_for_step(review, escape);
  }
  if (first_of(review, EVENT_STEP)) return NULL;
  if (!review->backwards.count) return lost_training(review);
  const Event *backward = review->backwards.items[0];
  EACH_EVENT(escape, review->trace, EVENT_ESCAPE) {
    if (escape->run == backward->run && escape->index > backward->index && escape_may_reach_gradients(escape))
      return blame_for_step(review, escape);
  }
  return loss_at(review, backward->place, "no step was found after this backward pass",
                 backward->run ? HELP_CALLER : HELP_TRACE);
}

static bool holds_a_network(const Trace *trace, const Thing *thing) {
  EACH_EVENT(escape, trace, EVENT_ESCAPE) {
    if (escape->subject && escape->subject != thing && escape->subject->is_network &&
        thing_within(escape->subject, thing, false))
      return true;
  }
  return false;
}

static Loss *lost_sync(const Review *review) {
  Trace *trace = review->trace;
  if (first_of(review, EVENT_REDUCE) || first_of(review, EVENT_WRAP)) return NULL;
  const Event *forward = model_pass(review);
  if (!review->backwards.count) return lost_training(review);
  if (!forward) return lost_model(review);
  bool has_ranks = trace_world(trace, forward->run) != GUARD_NEVER;
  // What unseen code makes may be a wrapper, where a backward pass has hooks to run.
  bool may_wrap = holds_a_network(trace, forward->subject) && first_of(review, EVENT_BACKWARD) &&
                  first_of(review, EVENT_BACKWARD)->how == HOW_ACCUMULATES;
  if (!forward->subject->constructed && (has_ranks || forward->run || may_wrap))
    return unseen_value(review, forward, "the model");
  EACH_EVENT(escape, trace, EVENT_ESCAPE) {
    if (has_ranks && counts(review, escape) && escape_may_reach_gradients(escape) &&
        (!escape->subject || escape_reaches(escape, forward->subject) || hands_over_optimizer(trace, escape)))
      return unseen_call(review, escape);
  }
  return NULL;
}

static bool sees_scale(const Review *review) {
  Trace *trace = review->trace;
  const bool *seen = review->coverage->seen;
  if (!review->backwards.count || !seen[PART_SYNC] || !seen[PART_STEP]) return false;
  if (!first_of(review, EVENT_REDUCE) && !first_of(review, EVENT_WRAP)) {
    const Ledger *ledger = review->backwards.items[0]->ledger;
    return ledger && ledger->count;
  }
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->list.count; i++)
    if (counts(review, updates->list.items[i].backward) && updates->list.items[i].factor.world_known) return true;
  return false;
}

static void note_part(const Review *review, Part part, Loss *loss) {
  review->coverage->seen[part] = !loss;
  if (loss) loss->hides |= 1U << part;
}

static void find_parts(const Review *review) {
  Coverage *coverage = review->coverage;
  coverage->seen[PART_MODEL] = model_pass(review);
  note_part(review, PART_BACKWARD, review->backwards.count ? NULL : lost_training(review));
  note_part(review, PART_STEP, lost_step(review));
  note_part(review, PART_MODEL, lost_model(review));
  note_part(review, PART_SYNC, lost_sync(review));
  note_part(review, PART_DATA, lost_data(review));
  if (review->trace->incomplete) loss_at(review, (Place){0}, review->trace->incomplete, HELP_BUDGET);
  coverage->is_whole = !coverage->losses.count;
  coverage->seen[PART_SCALE] = sees_scale(review);
  if (coverage->is_whole && review->backwards.count && !coverage->seen[PART_SCALE])
    loss_at(review, review->backwards.items[0]->place, "the scale of this loss could not be followed", HELP_TRACE)
        ->hides |= 1U << PART_SCALE;
}

static void add_silences(const Review *review) {
  const Trace *trace = review->trace;
  Coverage *coverage = review->coverage;
  for (unsigned i = 0; i < trace->left_out.count; i++)
    loss_at(review, trace->left_out.items[i].place, trace->left_out.items[i].reason, HELP_LIMIT)->is_limit = true;
  unsigned first = coverage->losses.count;
  for (unsigned i = 0; i < trace->silences.count; i++) {
    const Silence *silence = &trace->silences.items[i];
    Strings *rules = &unseen_at(review, silence->place, silence->reason)->rules;
    if (!strings_contain(rules, silence->rule)) PUSH(review->arena, *rules, silence->rule);
  }
  for (unsigned i = 0; i < trace->silences.count; i++) {
    const Silence *silence = &trace->silences.items[i];
    Loss *loss = unseen_at(review, silence->place, silence->reason);
    if (!strings_contain(&loss->rules, silence->rule)) PUSH(review->arena, loss->rules, silence->rule);
  }
  // The more rules a place silences, the worse it is.
  Loss *losses = coverage->losses.items;
  for (unsigned i = first + 1; i < coverage->losses.count; i++) {
    Loss moved = losses[i];
    unsigned at = i;
    for (; at > first && losses[at - 1].rules.count < moved.rules.count; at--) losses[at] = losses[at - 1];
    losses[at] = moved;
  }
}

Coverage trace_coverage(Trace *trace, const Source *entry, Arena *arena) {
  Coverage coverage = {0};
  Review review = {.trace = trace, .entry = entry, .arena = arena, .coverage = &coverage};
  find_purpose(&review);
  find_passes(&review);
  find_parts(&review);
  add_silences(&review);
  return coverage;
}

Coverage coverage_of_nothing(const Source *entry, Arena *arena) {
  Coverage coverage = {0};
  loss_at(&(Review){.entry = entry, .arena = arena, .coverage = &coverage}, (Place){0},
          "nothing in it, or in what it imports, looks like training", HELP_UNSEEN)
      ->hides = (1U << PART_SCALE) - 1;
  return coverage;
}

const char *part_name(Part part) {
  static const char *const names[PART_COUNT] = {"model", "data", "backward", "sync", "step", "scale"};
  return names[part];
}

const char *coverage_missing_text(const Coverage *coverage, Arena *arena) {
  static const char *const texts[PART_SCALE] = {"the model's forward pass", "the data", "the backward pass",
                                                "how gradients are synchronised", "the optimizer's step"};
  Strings missing = {0};
  for (unsigned part = 0; part < PART_SCALE; part++)
    if (!coverage->seen[part]) PUSH(arena, missing, texts[part]);
  if (!missing.count) return "its end";
  if (!coverage->seen[PART_MODEL] && !coverage->seen[PART_BACKWARD] && !coverage->seen[PART_STEP])
    return "its training loop";
  const char *text = missing.items[0];
  for (unsigned i = 1; i < missing.count; i++)
    text = arena_format(arena, "%s%s%s", text, i + 1 < missing.count ? ", " : " or ", missing.items[i]);
  return text;
}
