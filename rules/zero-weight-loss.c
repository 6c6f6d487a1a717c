#include "rules/claim.h"

static const Entry *zero_weight_of(const Term *term) {
  for (const Entry *entry = term->last; entry; entry = entry->previous)
    if (entry->kind == ENTRY_MULTIPLY && entry->amount->is_constant && entry->amount->constant == 0) return entry;
  return NULL;
}

// `0 * output.sum()` is the usual way to keep every parameter in the graph, and so is no weight.
static bool is_a_weight(const Entry *entry) {
  Factor before = factor_of(&(Term){.last = entry->previous}, NULL);
  if (before.start->form == FORM_PENALTY) return false;
  if (entry->amount->label) return true;
  if (!before.reduction || before.reduction->kind != ENTRY_MEAN) return false;
  bool is_loss_function = place_same(before.reduction->place, before.start->place);
  return is_loss_function || !place_within(before.reduction->place, entry->place);
}

// A weight that starts at zero and is raised later is a schedule.
static bool is_always_zero(const Trace *trace, const Entry *zero) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    for (unsigned i = 0; backward->ledger && i < backward->ledger->count; i++)
      for (const Entry *entry = backward->ledger->terms[i].last; entry; entry = entry->previous)
        if (entry->amount && place_same(entry->place, zero->place) && !number_same(entry->amount, zero->amount))
          return false;
  }
  return true;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    for (unsigned i = 0; backward->ledger && i < backward->ledger->count; i++) {
      const Term *term = &backward->ledger->terms[i];
      const Entry *zero = term->detached ? NULL : zero_weight_of(term);
      if (!zero || !is_a_weight(zero) || !is_always_zero(trace, zero)) continue;
      Finding *finding = report_on(trace, out, guard_and(trace->guards, term->guard, backward->guard), zero->place,
                                   "a NaN in this term still spoils every gradient: 0 x NaN is NaN");
      if (!finding) continue;
      finding->label = "its weight is zero";
      finding->help = "add the term only if its weight is not zero";
      findings_note(out, finding, zero->amount->made_at, "the weight");
    }
  }
}

const Rule zero_weight_loss = {
    .name = "zero-weight-loss",
    .family = "gradient",
    .summary = "A loss term is switched off by a weight of zero",
    .severity = SEVERITY_ADVICE,
    .check = check,
};
