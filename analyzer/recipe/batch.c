// The line "batch": how many samples one step sees.
#include "recipe/facts.h"

static Number size_of(Study *study, Sizes sizes, const Event *draw) {
  const Fact *global = fact_about(study, "global batch", draw->subject);
  const Fact *own = fact_about(study, "batch", draw->subject);
  if (global) return number_times(number_of(sizes, global->value), number_world(sizes), -WHOLE);
  Number size = number_of(sizes, own ? own->value : draw->amount);
  if (!trace_splits_batches(study->trace)) return size;
  // A mapped function gets a share of what each machine draws.
  if (!sizes.machines) return number_lost();
  return number_times(number_times(size, number_constant(sizes.machines), WHOLE), number_world(sizes), -WHOLE);
}

// As with a labelled and an unlabelled batch in one pass.
static bool are_one_loader(const Event *a, const Event *b) {
  return thing_related(a->subject, b->subject) || event_same_site(a, b) ||
         (a->subject && b->subject && a->subject->label == b->subject->label &&
          place_same(a->subject->made_at, b->subject->made_at) && place_same(a->place, b->place));
}

static bool has_several_loaders(Study *study) {
  for (unsigned i = 0; i < study->draws.count; i++)
    for (unsigned j = 0; j < i; j++) {
      const Event *a = study->draws.items[i], *b = study->draws.items[j];
      if (!are_one_loader(a, b) && study_meets(study, a->guard, b->guard)) return true;
    }
  return false;
}

// The rank also enters a loss as a device, so it means a cut only where all ranks draw the same.
static bool is_cut_by_rank(Study *study) {
  unsigned signs = DEPENDS_RANK_SLICE | (data_is_split(study, study->draws.items[0]) == ANSWER_NO ? DEPENDS_RANK : 0);
  for (unsigned i = 0; i < study->backwards.count; i++)
    if (study->backwards.items[i]->depends & signs) return true;
  return false;
}

static bool runs_in(const Study *study, const Loop *loop) {
  for (unsigned i = 0; i < study->backwards.count; i++)
    for (const Pass *pass = study->backwards.items[i]->pass; pass; pass = pass->outer)
      if (pass->loop->node == loop->node) return true;
  return false;
}

// A loop of its own draws several batches, which the program may then join.
static bool is_collected(const Study *study) {
  for (unsigned i = 0; i < study->draws.count; i++)
    for (const Pass *pass = study->draws.items[i]->pass; pass; pass = pass->outer)
      if (pass->loop->counted && pass->loop->count->role != ROLE_STEPS && !pass->loop->is_eager &&
          !runs_in(study, pass->loop))
        return true;
  return false;
}

// With no loader in sight, the program may have shaped the model's input itself.
static Number rows_of_inputs(Study *study, Sizes sizes) {
  Number size = number_lost();
  for (unsigned i = 0; i < study->trace->given.facts.count; i++) {
    const Fact *fact = &study->trace->given.facts.items[i];
    if (fact->topic != name_of("rows") || fact->events >= study->trace->events.count) continue;
    const Event *forward = study->trace->events.items[fact->events];
    if (forward->differentiated == GUARD_NEVER || !study_may(study, forward) ||
        !study_meets(study, fact->guard, study->paths))
      continue;
    Number own = fact->constant && fact->constant->kind == DATUM_NONE ? number_lost() : number_of(sizes, fact->value);
    if (own.is_lost || (!size.is_lost && !numbers_read_alike(study->arena, size, own))) return number_lost();
    size = own;
  }
  return size;
}

Number batch_per_pass(Study *study, Sizes sizes) {
  if (!study->draws.count) return rows_of_inputs(study, sizes);
  if (is_collected(study) || is_cut_by_rank(study) || has_several_loaders(study)) return number_lost();
  Number size = size_of(study, sizes, study->draws.items[0]);
  for (unsigned i = 1; i < study->draws.count; i++)
    if (!numbers_read_alike(study->arena, size, size_of(study, sizes, study->draws.items[i]))) return number_lost();
  return number_is_plain(size) && size.coefficient < 1 ? number_lost() : size;
}

RecipeLine batch_line(Study *study) {
  Arena *arena = study->arena;
  RecipeLine line = {.place = study->backwards.items[0]->place};
  if (study->draws.count) {
    const Event *draw = study->draws.items[0];
    line.place = draw->how != HOW_UNSEEN && draw->subject ? draw->subject->made_at : draw->place;
  }
  Number own = batch_per_pass(study, study->sizes), batches = study->accumulation.batches;
  Number ranks = study->splits_model ? number_symbol("D") : number_world(study->sizes);
  if (own.is_lost || !study->draws.count)
    batches = study->draws.count && study->draws.items[0]->how != HOW_UNSEEN ? batches : study->accumulation.passes;
  line.is_known = !own.is_lost && !batches.is_lost && !study->splits_model;
  line_figure(study, &line, "per_rank", own);
  line_figure(study, &line, "passes", batches);
  if (own.is_lost && batches.is_lost) {
    line_say(study, &line, "unknown: the size of a batch was not seen");
    return line;
  }
  const char *gap = own.is_lost ? "b was not seen" : batches.is_lost ? "A is unknown" : NULL;
  if (own.is_lost) own = number_symbol("b");
  if (batches.is_lost) batches = number_symbol("A");
  Number total = number_times(number_times(own, batches, WHOLE), ranks, WHOLE);
  line_figure(study, &line, "samples", total);
  Strings factors = {0};
  PUSH(arena, factors, number_text(arena, own));
  if (!number_is(batches, 1)) PUSH(arena, factors, arena_format(arena, "%s passes", number_text(arena, batches)));
  if (!number_is(ranks, 1))
    PUSH(arena, factors,
         arena_format(arena, "%s %sranks", number_text(arena, ranks), study->splits_model ? "data-parallel " : ""));
  line.brief = count_text(arena, total);
  if (factors.count == 1)
    line_say(study, &line, "%s samples a step", line.brief);
  else if (total.is_lost || (total.count > 1 && total.count == own.count + batches.count + ranks.count))
    line_say(study, &line, "samples a step = %s", texts_joined(arena, factors, " x "));
  else
    line_say(study, &line, "%s samples a step = %s", line.brief, texts_joined(arena, factors, " x "));
  if (gap) line_say(study, &line, "%s", gap);
  return line;
}
