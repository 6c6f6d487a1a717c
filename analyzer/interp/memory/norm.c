// Follows reduced gradients into their norm, and records a scaling by one that covers a shard or counts each replica.
#include "interp/memory/memory.h"

typedef enum { NORM_SQUARE, NORM_TOTAL, NORM_ROOT } NormStage;

typedef struct {
  NormStage stage;
  Reduction *reduction;
  Guard guard;
  Event *summed; // the collective that added up the ranks' equal totals; or NULL
} Norm;

static const Norm *norm_of(Machine *m, const Value *value) { return map_get(&memory_of(m)->norms, value); }

static void norm_set(Machine *m, const Value *value, Norm norm, NormStage stage) {
  norm.stage = stage;
  map_put(m->arena, &memory_of(m)->norms, value, arena_copy(m->arena, &norm, sizeof norm));
}

// A reduction that scatters comes first.
static const Term *reduced_term(Machine *m, const Value *value) {
  const Term *found = NULL;
  for (unsigned i = 0; value->ledger && i < value->ledger->count; i++) {
    const Term *term = &value->ledger->terms[i];
    const Strand *strand = strand_of(term);
    if (strand && strand->kind == STRAND_REDUCED && machine_can(m, term->guard) &&
        (!found || strand->reduction->scatters))
      found = term;
  }
  return found;
}

// A sum with one of these is one for each weight, as AdaGrad's is.
static bool is_from_an_array(const Value *value) {
  for (unsigned i = 0; value->ledger && i < value->ledger->count; i++) {
    const Strand *strand = strand_of(&value->ledger->terms[i]);
    if (strand && strand->kind == STRAND_OWN) return true;
  }
  return false;
}

static void note_square(Machine *m, const Value *square, const Value *a, const Value *b) {
  const Term *left = reduced_term(m, a), *right = reduced_term(m, b);
  if (!left || !right || strand_of(left)->reduction != strand_of(right)->reduction) return;
  Reduction *reduction = strand_of(left)->reduction;
  unsigned extent = guard_depends(m->guards, m->path) | (m->pass ? m->pass->loop->depends : 0);
  reduction->is_read_in_parts |= (extent & (DEPENDS_RANK | DEPENDS_WORLD)) != 0;
  if (reduction->call) norm_set(m, square, (Norm){.reduction = reduction, .guard = left->guard}, NORM_SQUARE);
}

static void record_scaling(Machine *m, const Norm *norm) {
  const Reduction *reduction = norm->reduction;
  Event *cause = reduction->scatters ? reduction->call : norm->summed;
  // Where some path reduces the norm, the paths are more likely linked than the program wrong.
  if (!cause || !m->pass || (reduction->scatters ? reduction->has_whole_norm : reduction->is_read_in_parts)) return;
  Event *scale = record(m, (Event){.kind = EVENT_SCALE,
                                   .how = HOW_MULTIPLY,
                                   .amount = &memory_symbol(m, DEPENDS_GRADIENT, NULL)->thing,
                                   .origins = origin_of_event(m, cause, NULL),
                                   .is_of_derived = true});
  scale->guard = guard_and(m->guards, scale->guard, guard_and(m->guards, norm->guard, cause->guard));
}

void norm_follow(Machine *m, Operator op, const Value *result, const Value *a, const Value *b, bool in_place) {
  const Norm *left = norm_of(m, a), *right = norm_of(m, b), *norm = right ? right : left;
  const Value *other = right ? a : b;
  if (!norm) {
    if (op == OP_MULTIPLY) note_square(m, result, a, b);
  } else if (op == OP_DIVIDE && right) {
    if (right->stage == NORM_ROOT && !left && (!value_is_data(a) || reduced_term(m, a))) record_scaling(m, right);
  } else if (op == OP_ADD) {
    if ((left && right) || !is_from_an_array(other))
      norm_set(m, result, *norm, norm->stage == NORM_SQUARE && in_place ? NORM_TOTAL : norm->stage);
  } else if ((op == OP_MULTIPLY || op == OP_DIVIDE) && !(other->thing.depends & (DEPENDS_MEMORY | DEPENDS_WORLD))) {
    norm_set(m, result, *norm, norm->stage);
  }
}

void norm_take_root(Machine *m, const Value *root, const Value *total) {
  const Norm *norm = norm_of(m, total);
  if (norm && norm->stage == NORM_TOTAL) norm_set(m, root, *norm, NORM_ROOT);
}

void norm_bound(Machine *m, const Value *result, const Value *bounded) {
  const Norm *norm = norm_of(m, bounded);
  if (norm && norm->stage == NORM_ROOT) norm_set(m, result, *norm, NORM_ROOT);
}

void norm_reduce(Machine *m, const Value *result, const Value *own, Event *sum) {
  for (unsigned i = 0; own->kind == VALUE_CHOICE && i < own->items.count; i++)
    norm_reduce(m, result, own->items.items[i].value, NULL);
  const Norm *norm = norm_of(m, own);
  if (!norm) return;
  norm->reduction->has_whole_norm = true;
  if (sum && norm->stage == NORM_TOTAL && !norm->reduction->scatters)
    norm_set(m, result, (Norm){.reduction = norm->reduction, .guard = norm->guard, .summed = sum}, NORM_TOTAL);
}
