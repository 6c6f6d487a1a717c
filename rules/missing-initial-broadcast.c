#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/parting.h"
#include "trace/update.h"

static const char START_APART[] = "the replicas start from different weights, and never come to agree";

static bool has_wrapper_without_broadcast(const Trace *trace, const Thing *model) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->subject == model && wrap->when == GUARD_NEVER) return true;
  }
  return false;
}

// The reduction of a step whose weights no wrapper takes care of; or NULL.
static const Event *reduction_by_hand(const Trace *trace, const Window *window) {
  for (unsigned i = 0; i < window->events.count; i++) {
    const Event *event = window->events.items[i].event;
    if (event->kind == EVENT_REDUCE && (event->how == HOW_SUM || event->how == HOW_MEAN)) return event;
    if (event->kind == EVENT_REDUCE && has_wrapper_without_broadcast(trace, event->subject)) return event;
  }
  // A step that is handed its gradients has had them reduced as values.
  EACH_EVENT(collective, trace, EVENT_COLLECTIVE) {
    if (window->step->ledger && collective->index < window->step->index && collective->pass && !collective->subject &&
        pass_within(window->step->pass, collective->pass) && collective->how == HOW_ALL_REDUCE)
      return collective;
  }
  return NULL;
}

static bool is_common_seed(const Thing *seed) { return seed && !(seed->depends & DEPENDS_RANK); }

static bool has_common_seed(const Trace *trace, const Event *initialize) {
  EACH_EVENT(other, trace, EVENT_INITIALIZE) {
    if (other->subject == initialize->subject && is_common_seed(other->amount)) return true;
  }
  return false;
}

static bool is_aligned_later(const Trace *trace, const Event *initialize) {
  // TensorFlow makes an optimizer's variables in its first step, so programs broadcast after it.
  EACH_EVENT(load, trace, EVENT_LOAD) {
    if (load->how == HOW_BROADCAST && initialize->how == HOW_VARIABLES) return true;
  }
  // In SPMD mode one program holds the weights, wherever it is switched on.
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (!wrap->subject) return true;
  }
  return false;
}

static bool is_trained(Trace *trace, const Window *window, const Event *initialize) {
  if (initialize->how == HOW_REPLICATED || things_related(window->models, initialize->subject)) return true;
  // A tape is told the variables, and the optimizer only gets their gradients.
  EACH_EVENT(tape, trace, EVENT_TAPE) {
    if (things_related(trace_optimizer_models(trace, tape->subject), initialize->subject)) return true;
  }
  return false;
}

static void check_window(Trace *trace, Findings *out, const Window *window) {
  // The caller of a function that we run on its own may have set the seed.
  const Event *reduction = window->step->run ? NULL : reduction_by_hand(trace, window);
  if (!reduction) return;
  EACH_EVENT(initialize, trace, EVENT_INITIALIZE) {
    if (initialize->index > window->step->index || !is_trained(trace, window, initialize)) continue;
    if (has_common_seed(trace, initialize) || is_aligned_later(trace, initialize)) continue;
    Claim claim = claim_on(guard_and(trace->guards, initialize->guard, window->guard));
    Question restored = {EFFECT_RESTORE, initialize->subject, .after = initialize, .before = window->step,
                         .paths = GUARD_ALWAYS};
    if (!claim_lacks(trace, &claim, restored)) continue;
    if (!initialize->amount)
      claim_lacks(trace, &claim, (Question){EFFECT_SEED, .before = initialize, .paths = GUARD_ALWAYS});
    Finding *finding = claim_report(trace, out, &claim, initialize->subject->made_at, START_APART);
    if (!finding) continue;
    finding->label = initialize->amount ? "drawn with a seed that depends on the rank" : "drawn with no common seed";
    finding->help = "broadcast the weights from rank 0, or set one seed before they are made";
    findings_note(out, finding, reduction->place, "only the gradients are reduced");
    fix_initial_weights((Repair){trace, out, finding}, window, initialize);
    return;
  }
}

static void check_late_load(Trace *trace, Findings *out, const Window *window) {
  const Event *load = trace_loaded_by_some_ranks(trace, EVENT_LOAD, window->models, window->step);
  if (!load) return;
  Claim claim = claim_on(guard_and(trace->guards, load->guard, window->guard));
  claim.needs_several_ranks = true;
  Question aligned = {EFFECT_RESTORE, load->subject, .after = load, .before = window->step, .paths = GUARD_ALWAYS};
  if (!claim_lacks(trace, &claim, aligned)) return;
  Finding *finding = claim_report(trace, out, &claim, load->place,
                                  "only some ranks load these weights, so the replicas never come to agree");
  if (!finding) return;
  finding->label = "under a test of the rank";
  finding->help = "load them on every rank, or before the wrapper broadcasts those of rank 0";
  findings_note(out, finding, window->step->place, "each rank steps its own weights");
}

static bool is_ever_seeded_alike(const Trace *trace, const Event *fill) {
  EACH_EVENT(other, trace, EVENT_HAZARD) {
    if (event_same_site(other, fill) && is_common_seed(other->amount)) return true;
  }
  return false;
}

// The weights are drawn anew after the wrapper has made its broadcast.
static void check_late_fill(Trace *trace, Findings *out, const Window *window, const Event *fill) {
  if (fill->index > window->step->index || fill->run != window->step->run ||
      !things_related(window->models, fill->other) || is_ever_seeded_alike(trace, fill))
    return;
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how != HOW_DDP || wrap->index > fill->index || !thing_related(wrap->subject, fill->other)) continue;
    Claim claim = claim_on(guard_and(trace->guards, guard_and(trace->guards, wrap->guard, fill->guard), window->guard));
    claim.needs_several_ranks = true;
    claim.cause = fill->place;
    Question aligned = {EFFECT_RESTORE, fill->other, .after = fill, .before = window->step, .paths = claim.paths};
    if (claim.paths == GUARD_NEVER || !claim_lacks(trace, &claim, aligned)) continue;
    if (!fill->amount) claim_lacks(trace, &claim, (Question){EFFECT_SEED, .before = fill, .paths = GUARD_ALWAYS});
    Finding *finding = claim_report(trace, out, &claim, fill->place, START_APART);
    if (!finding) continue;
    finding->label = "each rank draws its own, after the broadcast";
    finding->help = "initialise the model before wrapping it";
    findings_note(out, finding, wrap->place, "this sends the weights of rank 0 to the others");
  }
}

static void check(Trace *trace, Findings *out) {
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->windows.count; i++) {
    // The first step of each optimizer is the one that shows how it started.
    unsigned first = 0;
    while (updates->windows.items[first]->step->subject != updates->windows.items[i]->step->subject) first++;
    if (first != i) continue;
    check_window(trace, out, updates->windows.items[i]);
    check_late_load(trace, out, updates->windows.items[i]);
    EACH_EVENT(fill, trace, EVENT_HAZARD) {
      if (fill->how == HOW_FILLED && fill->other) check_late_fill(trace, out, updates->windows.items[i], fill);
    }
  }
}

const Rule missing_initial_broadcast = {
    .name = "missing-initial-broadcast",
    .family = "model",
    .summary = "Gradients are synchronised, but the replicas start apart",
    .severity = SEVERITY_WARNING,
    .check = check,
};
