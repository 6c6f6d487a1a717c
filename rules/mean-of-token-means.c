#include "rules/claim.h"
#include "trace/cycle.h"

// How a term is divided by a number of tokens.
typedef struct {
  const Entry *division; // or the mean that holds it
  const Thing *count;    // NULL where the loss function counts by itself
} TokenMean;

static TokenMean token_mean_of(const Term *term) {
  for (const Entry *entry = term->last; entry && (entry->form == FORM_REDUCED || entry->form == FORM_OPAQUE);
       entry = entry->previous) {
    // A later weight from the data may be this batch's share of all the tokens.
    if (entry->kind == ENTRY_MULTIPLY && entry->amount->depends & (DEPENDS_DATA | DEPENDS_UNSEEN)) break;
    if (entry->kind == ENTRY_MEAN && entry->of_tokens) return (TokenMean){entry, NULL};
    const Thing *count = entry->kind == ENTRY_DIVIDE ? token_count_in(entry->amount) : NULL;
    // Nobody divides an unseen loss by its tokens unless it is their sum.
    if (count && (entry->form == FORM_OPAQUE || factor_of(&(Term){.last = entry->previous}, NULL).batch > 0))
      return (TokenMean){entry, count};
  }
  return (TokenMean){0};
}

// A function of the gradients, such as a statistic, is scaled by no count of tokens.
static bool rescales_gradients(const Cycle *cycle) {
  for (unsigned i = 0; i < cycle->events.count; i++)
    if (cycle->events.items[i]->kind == EVENT_SCALE && !cycle->events.items[i]->is_of_derived) return true;
  return false;
}

static void check_term(Trace *trace, Findings *out, const Cycle *cycle, const Event *backward, const Term *term) {
  TokenMean mean = token_mean_of(term);
  if (!mean.division || rescales_gradients(cycle)) return;
  Guard paths = guard_and(trace->guards, backward->guard, term->guard);
  const Pass *pass = accumulation_of(trace, backward, cycle->step).pass;
  if (!pass && backward->pass != cycle->step->pass && pass_within(backward->pass, cycle->step->pass))
    pass = backward->pass;
  bool has_passes = pass || factor_of(term, NULL).accumulation;
  bool has_ranks = guard_meets(trace->guards, paths, trace_trains_together(trace, backward->run));
  bool spans_passes = mean.count && pass && !pass_within(mean.count->tick->pass, pass);
  // Unseen code may have summed the count over ranks, but not before it was taken.
  unsigned later = mean.count ? mean.division->amount->depends & ~(mean.count->depends & DEPENDS_UNSEEN) : 0;
  bool spans_ranks = mean.count && (later & (DEPENDS_WORLD | DEPENDS_UNSEEN) ||
                                    trace_origins(trace, backward->origins, EVENT_COMBINE, false).count);
  bool by_pass = has_passes && !spans_passes, by_rank = has_ranks && !spans_ranks;
  if (!by_pass && !by_rank) return;
  bool is_half_done = spans_passes || (spans_ranks && !(later & DEPENDS_UNSEEN));
  if (spans_ranks && !is_half_done) return;
  Claim claim = {
      .paths = paths, .at_most = is_half_done ? SEVERITY_WARNING : SEVERITY_ADVICE, .cause = mean.division->place};
  if (!mean.count) claim_assume(trace, &claim, mean.division->place, "assuming that some labels are ignored");
  claim_lacks(trace, &claim, (Question){EFFECT_SCALE, .after = backward, .before = cycle->step});
  const char *unit = by_pass && by_rank ? "pass of each rank" : by_pass ? "pass" : "rank";
  Finding *finding = claim_report(
      trace, out, &claim, mean.division->place,
      arena_format(
          out->arena,
          "each %s weighs the same, so a token among half as many counts twice, and the gradient changes with %s", unit,
          by_pass && by_rank ? "W and A"
          : by_pass          ? "A"
                             : "W"));
  if (!finding) return;
  finding->label = spans_passes  ? "this count covers the passes, but not the ranks"
                   : spans_ranks ? "this count covers the ranks, but not the passes"
                                 : "a mean over this batch's own tokens";
  finding->help = "sum the losses, and divide by the number of tokens in the whole step";
  findings_note(out, finding, cycle->step->place, "the step that averages these means");
}

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    for (unsigned j = 0; j < cycle->events.count; j++) {
      const Event *backward = cycle->events.items[j];
      for (unsigned k = 0; backward->kind == EVENT_BACKWARD && backward->ledger && k < backward->ledger->count; k++)
        if (!backward->ledger->terms[k].detached) check_term(trace, out, cycle, backward, &backward->ledger->terms[k]);
    }
  }
}

const Rule mean_of_token_means = {
    .name = "mean-of-token-means",
    .family = "gradient",
    .summary = "Means over different numbers of tokens are averaged as if they weighed the same",
    .severity = SEVERITY_WARNING,
    .check = check,
};
