// Arithmetic in C. Sums and scalings keep a number's strands; anything else keeps only its origins.
#include "interp/memory/memory.h"

enum { MOST_STRANDS = 16, MOST_OTHER_STRANDS = 6, MOST_PAIRS = 12 };
enum { KEPT_BY_DATA = DEPENDS_DATA | DEPENDS_SHARD | DEPENDS_WORLD | DEPENDS_GRADIENT_SIZE };

static const char STRAND[] = "strand";

Origin *clue_new(Machine *m, ClueKind kind, Region *region, Value *value) {
  Clue *clue = NEW(m->arena, Clue);
  *clue = (Clue){.kind = kind, .pass = m->pass, .place = m->place, .region = region, .value = value};
  return &clue->origin;
}

static void collect_clues(Machine *m, Origin *origin, unsigned *left, Clues *clues) {
  for (; origin && origin->visit != m->trace->visit && *left; origin = origin->left, --*left) {
    origin->visit = m->trace->visit;
    if (!origin->event && !origin->left && !origin->right) PUSH(m->arena, *clues, (const Clue *)origin);
    collect_clues(m, origin->right, left, clues);
    if (!*left) return;
  }
}

Clues clues_of(Machine *m, Origin *origins, unsigned limit) {
  Clues clues = {0};
  unsigned left = limit;
  m->trace->visit++;
  collect_clues(m, origins, &left, &clues);
  m->steps += (limit - left) / 16;
  return clues;
}

const Clue *clues_find(Clues clues, ClueKind kind) {
  for (unsigned i = 0; i < clues.count; i++)
    if (clues.items[i]->kind == kind) return clues.items[i];
  return NULL;
}

const Strand *strand_of(const Term *term) {
  return term->last->remark == STRAND && !term->last->previous ? (const Strand *)term->last : NULL;
}

const Strand *strand_new(Machine *m, Strand strand) {
  strand.entry = (Entry){.remark = STRAND, .place = strand.entry.place.source ? strand.entry.place : m->place};
  return arena_copy(m->arena, &strand, sizeof strand);
}

Guard flow_path(Machine *m) { return guard_forget(m->guards, m->path, DEPENDS_LOOP | DEPENDS_MEMORY); }

Event flow_site(Machine *m) {
  return (Event){.guard = m->path,
                 .run = m->run,
                 .place = m->place,
                 .calls = m->frame->calls,
                 .pass = m->pass,
                 .statement = m->statement};
}

bool value_is_data(const Value *value) { return value->kind == VALUE_OPAQUE && value->thing.depends & DEPENDS_MEMORY; }

Value *data_from(Machine *m, Value *first, Value *second) {
  static const Ledger no_strands;
  Inputs inputs = {0};
  inputs_add(m, &inputs, first);
  inputs_add(m, &inputs, second);
  Value *data = memory_symbol(m, DEPENDS_MEMORY | (inputs.depends & KEPT_BY_DATA), inputs.origins);
  data->ledger = &no_strands;
  return data;
}

void data_add(Machine *m, Value *data, const Strand *strand, Guard guard) {
  const Ledger *old = data->ledger;
  unsigned others = 0;
  for (unsigned i = 0; i < old->count && guard != GUARD_NEVER; i++) {
    const Strand *known = strand_of(&old->terms[i]);
    others += known->kind != STRAND_REDUCED;
    if (known->kind == strand->kind && known->region == strand->region && known->reduction == strand->reduction)
      guard = guard_without(m->guards, guard, old->terms[i].guard);
  }
  if (guard == GUARD_NEVER || old->count == MOST_STRANDS ||
      (strand->kind == STRAND_OWN && others >= MOST_OTHER_STRANDS) ||
      guard_larger_than(m->guards, guard, 2 * LARGEST_PATH))
    return;
  Ledger *ledger = arena_alloc(m->arena, sizeof(Ledger) + (old->count + 1) * sizeof(Term));
  for (; ledger->count < old->count; ledger->count++) ledger->terms[ledger->count] = old->terms[ledger->count];
  ledger->terms[ledger->count++] = (Term){.guard = guard, .last = &strand->entry};
  data->ledger = ledger;
}

void data_add_all(Machine *m, Value *data, const Value *from, Guard guard) {
  for (unsigned i = 0; from->kind == VALUE_CHOICE && i < from->items.count; i++)
    data_add_all(m, data, from->items.items[i].value, guard_and(m->guards, guard, from->items.items[i].guard));
  for (unsigned i = 0; from->ledger && i < from->ledger->count; i++) {
    const Term *term = &from->ledger->terms[i];
    const Strand *strand = strand_of(term);
    if (strand)
      data_add(m, data, strand, strand->kind == STRAND_OWN ? GUARD_ALWAYS : guard_and(m->guards, guard, term->guard));
  }
}

static const Term *find_strand(const Value *value, StrandKind kind) {
  for (unsigned i = 0; value->ledger && i < value->ledger->count; i++) {
    const Strand *strand = strand_of(&value->ledger->terms[i]);
    if (strand && strand->kind == kind) return &value->ledger->terms[i];
  }
  return NULL;
}

// A sum is a mean only if its parts are, or if it gathers them.
static void add_summand(Machine *m, Value *sum, const Value *summand, Value *other, bool is_gathered) {
  for (unsigned i = 0; summand->ledger && i < summand->ledger->count; i++) {
    const Strand *strand = strand_of(&summand->ledger->terms[i]);
    if (!strand) continue;
    bool is_scale = strand->kind == STRAND_MEAN || strand->kind == STRAND_SHARE;
    if (is_scale && !is_gathered && value_is_data(other) && !find_strand(other, strand->kind)) continue;
    if (strand->kind == STRAND_OWN)
      strand = strand_new(m, (Strand){.kind = STRAND_OWN, .region = strand->region, .value = other});
    data_add(m, sum, strand, summand->ledger->terms[i].guard);
  }
}

static Value *data_sum(Machine *m, Value *a, Value *b, bool in_place) {
  Value *sum = data_from(m, a, b);
  add_summand(m, sum, a, b, false);
  add_summand(m, sum, b, a, in_place);
  return sum;
}

static const Strand *scaled_strand(Machine *m, const Strand *strand, Value *by, bool divides, Place place) {
  Strand scaled = *strand;
  scaled.scalings = NEW(m->arena, Scaling);
  *scaled.scalings = (Scaling){.site = flow_site(m), .by = by, .divides = divides, .previous = strand->scalings};
  scaled.scalings->site.place = place;
  return strand_new(m, scaled);
}

static void add_weight(Machine *m, Value *scaled, Value *by, bool divides) {
  Weight weight = weight_of(m, by, divides);
  Entry entry = {.place = weight.divided_at.source ? weight.divided_at : m->place};
  if (weight.world_divisions || weight.hides_world)
    scaled->origins = origin_join(m, scaled->origins, clue_new(m, CLUE_SHARE, NULL, NULL));
  if (weight.world_divisions == 1 && !weight.hides_world)
    data_add(m, scaled, strand_new(m, (Strand){.entry = entry, .kind = STRAND_SHARE}), GUARD_ALWAYS);
  if (weight.batch)
    data_add(m, scaled, strand_new(m, (Strand){.kind = STRAND_MEAN, .value = weight.batch}), GUARD_ALWAYS);
}

static Value *data_scaled(Machine *m, Value *data, Value *by, bool divides) {
  Value *scaled = data_from(m, data, by);
  bool by_data = value_is_data(by), is_reduced = find_strand(data, STRAND_REDUCED);
  // From here on the strands tell how W enters.
  if (!by_data)
    scaled->thing.depends = (scaled->thing.depends & ~(unsigned)DEPENDS_WORLD) | (data->thing.depends & DEPENDS_WORLD);
  if (find_strand(by, STRAND_REDUCED)) return scaled;
  const Term *share = divides ? NULL : find_strand(by, STRAND_SHARE);
  bool undoes_share = !by_data && !divides && by->thing.role == ROLE_WORLD;
  for (unsigned i = 0; data->ledger && i < data->ledger->count; i++) {
    const Term *term = &data->ledger->terms[i];
    const Strand *strand = strand_of(term);
    if (!strand || (strand->kind == STRAND_OWN && by_data) || (strand->kind == STRAND_SHARE && undoes_share)) continue;
    if (strand->kind == STRAND_OWN && !strand->value)
      strand = strand_new(m, (Strand){.kind = STRAND_OWN, .region = strand->region, .value = by});
    if (strand->kind == STRAND_REDUCED) strand = scaled_strand(m, strand, by, divides, m->place);
    if (strand->kind == STRAND_REDUCED && share)
      data_add(m, scaled, scaled_strand(m, strand, m->world, true, share->last->place),
               guard_and(m->guards, term->guard, share->guard));
    data_add(m, scaled, strand, term->guard);
  }
  for (unsigned i = 0; by_data && !divides && !is_reduced && by->ledger && i < by->ledger->count; i++) {
    const Strand *strand = strand_of(&by->ledger->terms[i]);
    if (strand && strand->kind != STRAND_OWN) data_add(m, scaled, strand, by->ledger->terms[i].guard);
  }
  if (!by_data && !is_reduced) add_weight(m, scaled, by, divides);
  return scaled;
}

static Value *data_arithmetic(Machine *m, Operator op, Value *a, Value *b, bool in_place) {
  if (op == OP_ADD || op == OP_SUBTRACT) return data_sum(m, a, b, in_place);
  if (op == OP_DIVIDE && value_is_data(a)) return data_scaled(m, a, b, true);
  if (op != OP_MULTIPLY) return data_from(m, a, b);
  bool swaps = !value_is_data(a) || (find_strand(b, STRAND_REDUCED) && !find_strand(a, STRAND_REDUCED));
  return swaps ? data_scaled(m, b, a, false) : data_scaled(m, a, b, false);
}

// A counter takes more values than two passes would give it.
static Value *widened(Machine *m, Value *a, Value *b) {
  Inputs inputs = {.depends = DEPENDS_LOOP, .origins = clue_new(m, CLUE_COUNTER, NULL, NULL)};
  inputs_add(m, &inputs, a);
  inputs_add(m, &inputs, b);
  return memory_symbol(m, inputs.depends, inputs.origins);
}

static unsigned alternatives(const Value *value) { return value->kind == VALUE_CHOICE ? value->items.count : 1; }

static bool has_data(const Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (has_data(value->items.items[i].value)) return true;
  return value->ledger || value_is_data(value) || value_is_tensor(value);
}

Value *flow_arithmetic(Machine *m, Operator op, Value *a, Value *b, bool in_place) {
  bool is_plain = !has_data(a) && !has_data(b);
  if (is_plain && in_place && m->pass) return widened(m, a, b);
  if (is_plain && alternatives(a) * alternatives(b) > MOST_PAIRS) return value_derive_from(m, a, b);
  if (a->kind == VALUE_CHOICE || b->kind == VALUE_CHOICE) {
    bool left = a->kind == VALUE_CHOICE;
    Split split = split_begin(m, left ? a : b);
    while (split_next(&split))
      split_give(&split,
                 flow_arithmetic(m, op, left ? split.value : a, left ? choice_narrow(m, b) : split.value, in_place));
    return split_end(&split);
  }
  if (value_is_data(a) || value_is_data(b)) {
    Value *data = data_arithmetic(m, op, a, b, in_place);
    norm_follow(m, op, data, a, b, in_place);
    return data;
  }
  if (a->kind <= VALUE_NONE || b->kind <= VALUE_NONE || a->kind > VALUE_OPAQUE || b->kind > VALUE_OPAQUE)
    return memory_symbol(m, DEPENDS_UNSEEN, NULL);
  Value *result = arithmetic(m, op, a, b);
  if (is_plain && result != a && result != b) weight_note(m, op, result, a, b);
  return result;
}
