#include "trace/ledger.h"

#include <math.h>
#include <stdlib.h>

// A number as powers of W and b, and what is left over.
typedef struct {
  int world, batch, count; // `count`: sizes and totals taken from the data
  int totals;              // those of them that grow with b
  bool other_count, hides_world, unknown_above, unknown_below, pure_world, is_passes;
  const Thing *axis_of;
  AxisPowers axes;
  int ranks; // which way it goes with W, or with a part of W
} Reading;

static int exponent_in(const Product *product, const Thing *base) {
  for (unsigned i = 0; i < product->count; i++)
    if (product->powers[i].base == base) return product->powers[i].halves;
  return 0;
}

// Divides the loader's batch size out of `product`, and returns how often it went in.
static int take_batch(Product *product, const Thing *batch) {
  if (!batch) return 0;
  Product size = product_of(batch);
  for (unsigned i = 0; i < size.count; i++) {
    const Power *power = &size.powers[i];
    if (power->base->role == ROLE_WORLD || power->halves != WHOLE) continue;
    int halves = exponent_in(product, power->base);
    Product rest = *product;
    if (!halves || !product_multiply(&rest, &size, -halves)) continue;
    *product = rest;
    return halves;
  }
  return 0;
}

static Reading read_number(const Thing *number, const Thing *batch) {
  Product product = product_of(number);
  // The number of accumulated passes cancels whole, even where it is a global count divided by W.
  bool is_passes = thing_named(number, NAMES_ACCUMULATION) && !(number->depends & DEPENDS_DATA);
  if (number->counts_passes && (product_world(&product) < 0 || product_hides_world(&product)))
    return (Reading){.unknown_above = true, .is_passes = is_passes};
  Reading reading = {.batch = take_batch(&product, batch),
                     .is_passes = is_passes && !(number->depends & DEPENDS_WORLD)};
  reading.axes = axes_take(&product, &reading.world);
  reading.ranks = reading.world ? reading.world : axes_direction(&reading.axes);
  reading.hides_world = product_hides_world(&product) || axes_name_the_model(&reading.axes);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    int halves = product.powers[i].halves;
    if (base->role == ROLE_WORLD || base->role == ROLE_STEPS) continue;
    if (base->is_total)
      reading.totals += halves;
    else if (base->depends & DEPENDS_DATA && !base->role)
      reading.other_count = true;
    if (base->role == ROLE_BATCH)
      reading.batch += halves;
    else if (base->role == ROLE_LAST_AXIS && halves > 0)
      reading.axis_of = base->operands[0];
    else if (base->depends & DEPENDS_DATA)
      reading.count += halves;
    else if (base->is_constant && !thing_named(base, NAMES_BATCH))
      continue;
    else {
      *(halves > 0 ? &reading.unknown_above : &reading.unknown_below) = true;
      // With no loader in sight its name is all that we have, and it may be the size per rank or the global one.
      if (!batch && thing_named(base, NAMES_BATCH_SIZE)) reading.batch += halves;
    }
  }
  reading.pure_world =
      reading.ranks && !reading.batch && !reading.count && !reading.unknown_above && !reading.unknown_below;
  return reading;
}

bool number_is_batch(const Thing *number, const Thing *batch) {
  if (read_number(number, batch).batch == WHOLE) return true;
  return !(number->depends & DEPENDS_DATA) && thing_named(number, NAMES_BATCH_SIZE);
}

const Thing *token_count_in(const Thing *amount) {
  Product product = product_of(amount);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    if (base->is_total && base->of_tokens && base->tick && product.powers[i].halves > 0) return base;
  }
  return NULL;
}

static void blame(const Entry **blamed, const Entry *entry) {
  if (!*blamed || !entry->implicit) *blamed = entry;
}

static bool averaged_axis_of(const Entry *entry, const Thing *tensor) {
  for (; entry; entry = entry->previous)
    if (entry->kind == ENTRY_AXIS_MEAN && entry->amount == tensor) return true;
  return false;
}

bool entry_may_divide_by_world(const Entry *entry) {
  const Thing *amount = entry->amount;
  if (amount->spread) return false;
  if (!amount->is_constant || entry->kind != ENTRY_MULTIPLY) return amount->is_constant && amount->constant > 1;
  // A learning rate such as 0.1 or 0.05 is no share of some number of ranks.
  return amount->constant < 1 && (amount->constant <= 0 || fabs(remainder(1 / amount->constant, 5)) > 1e-6);
}

void factor_apply(Factor *factor, const Entry *entry, const Thing *batch) {
  // A count of this rank's steps holds no W.
  if (factor->rank_sum && factor->is_mean && entry->kind == ENTRY_DIVIDE && entry->amount->tick &&
      entry->amount->depends == DEPENDS_LOOP)
    return;
  Reading reading = read_number(entry->amount, batch);
  if (entry->kind == ENTRY_GLOBAL_BATCH && !reading.batch && !reading.count)
    reading = (Reading){.world = WHOLE, .ranks = WHOLE, .batch = WHOLE, .axes.has_plain_size = true};
  int sign = entry->kind == ENTRY_MULTIPLY ? 1 : -1;
  factor->world += sign * reading.world;
  axes_multiply(&factor->axes, &factor->world, &reading.axes, sign);
  factor->batch += sign * reading.batch;
  factor->counted += sign * reading.totals;
  // Data that multiplies each sample's value is a mask or a weight.
  if (reading.other_count && (entry->form != FORM_SAMPLES || sign * reading.count < sign * reading.totals))
    factor->batch_known = false;
  if (reading.hides_world || !axes_are_sure(&factor->axes)) factor->world_known = false;
  Divisor divisor = sign < 0 && reading.is_passes ? DIVISOR_PASSES : DIVISOR_UNKNOWN;
  if ((sign > 0 ? reading.unknown_below : reading.unknown_above) && divisor > factor->divisor)
    factor->divisor = divisor;
  if (sign > 0 ? reading.unknown_above : reading.unknown_below) factor->multiplied_by_unknown = true;
  if (factor->rank_sum && !reading.ranks && entry_may_divide_by_world(entry)) factor->divisor = DIVISOR_UNKNOWN;
  if (sign * reading.count < 0) {
    // A sum over a count of its own terms is a mean, though not one whose weight we can state.
    bool is_own = factor->divisor != DIVISOR_UNKNOWN && reading.totals == reading.count && factor->batch > 0;
    factor->divisor = is_own ? DIVISOR_OWN_TOTAL : DIVISOR_UNKNOWN;
    factor->batch_sure = false;
    if (factor->batch > 0) {
      factor->batch -= WHOLE;
      factor->counted += WHOLE;
    }
  }
  if (sign * reading.count > 0 && entry->form != FORM_SAMPLES) factor->batch_sure = false;
  if (sign * reading.ranks < 0) blame(&factor->world_division, entry);
  if (sign * reading.batch < 0) blame(&factor->batch_division, entry);
  if (sign * reading.ranks > 0 && reading.pure_world && !entry->implicit) factor->world_multiplication = entry;
  // A divisor such as `steps / W` brings a W that belongs to the accumulation, not to the loss.
  if (sign * reading.ranks > 0 && !reading.pure_world && !reading.batch && !reading.count) factor->world_known = false;
  if (sign < 0 && reading.axis_of && averaged_axis_of(entry, reading.axis_of)) factor->axis_division = entry;
  factor->is_mean = factor->reduction && factor->batch == 0;
  factor->is_summed = factor->batch > 0 && factor->divisor == DIVISOR_NONE;
}

static void replay(Factor *factor, const Entry *entry, const Thing *batch) {
  if (entry->previous) replay(factor, entry->previous, batch);
  switch (entry->kind) {
  case ENTRY_START:
    factor->start = entry;
    factor->world_known = factor->batch_known = !entry->unsure;
    break;
  case ENTRY_AXIS_MEAN: break;
  case ENTRY_LAST_MEAN: factor->last_axis = factor->last_mean = entry; break;
  case ENTRY_LAST_SUM: factor->last_axis = factor->last_sum = entry; break;
  case ENTRY_ACCUMULATE: factor->accumulation = entry; break;
  case ENTRY_RANK_SUM: factor->rank_sum = entry; break;
  case ENTRY_MEAN:
  case ENTRY_SUM:
    factor->reduction = entry;
    // The batch may be gone already, and then it matters how it went.
    if (!entry->names_axis && (entry->kind == ENTRY_SUM ? factor->last_mean : factor->last_sum))
      factor->batch_known = false;
    factor->batch_sure = !entry->unsure;
    if (entry->kind == ENTRY_SUM) factor->batch += WHOLE;
    factor->is_mean = factor->batch == 0;
    factor->is_summed = factor->batch > 0 && factor->divisor == DIVISOR_NONE;
    break;
  case ENTRY_MULTIPLY:
  case ENTRY_DIVIDE:
  case ENTRY_GLOBAL_BATCH: factor_apply(factor, entry, batch); break;
  }
}

Factor factor_of(const Term *term, const Thing *batch) {
  Factor factor = {.world_known = true, .batch_known = true};
  replay(&factor, term->last, batch);
  return factor;
}

int factor_batch(const Factor *factor) {
  bool summed_last = !factor->reduction && factor->last_sum && factor->last_axis == factor->last_sum;
  return factor->batch + factor->counted + (summed_last ? WHOLE : 0);
}

int factor_ranks(const Factor *factor) { return factor->world ? factor->world : axes_direction(&factor->axes); }

bool factor_has_axes(const Factor *factor) {
  for (unsigned axis = 0; axis < MOST_AXES; axis++)
    if (axis_power(&factor->axes, axis)) return true;
  return false;
}

// The powers above or below the line.
typedef struct {
  const char *text;
  unsigned count;
} Side;

static void add_power(Arena *arena, Side sides[2], const char *symbol, int halves) {
  if (!halves) return;
  Side *side = &sides[halves < 0];
  halves = abs(halves);
  const char *power = halves == 1       ? arena_format(arena, "sqrt(%s)", symbol)
                      : halves == WHOLE ? symbol
                                        : arena_format(arena, "%s^%g", symbol, halves / 2.0);
  side->text = side->count++ ? arena_format(arena, "%s*%s", side->text, power) : power;
}

const char *factor_axes_text(Arena *arena, const Factor *factor, int batch) {
  Side sides[2] = {{"1", 0}, {"1", 0}};
  add_power(arena, sides, "W", factor->world);
  for (unsigned axis = 0; factor->axes.mesh && axis < MOST_AXES; axis++) {
    int halves = axis_power(&factor->axes, axis);
    if (halves) add_power(arena, sides, arena_format(arena, "size(%s)", factor->axes.mesh->names[axis]), halves);
  }
  add_power(arena, sides, "b", batch);
  if (!sides[1].count) return sides[0].text;
  return arena_format(arena, sides[1].count > 1 ? "%s/(%s)" : "%s/%s", sides[0].text, sides[1].text);
}

const char *factor_text(Arena *arena, int world, int batch) {
  return factor_axes_text(arena, &(Factor){.world = world}, batch);
}

const char *factor_legend(const Factor *factor) {
  if (!factor_has_axes(factor)) return "W ranks";
  return factor->world ? "W replicas and the ranks along that axis of the mesh"
                       : "the ranks along that axis of the mesh";
}
