#include "recipe/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VISITS = 400, LONGEST_NAME = 48 };

static const char WORLD[] = "W";

Number number_constant(double value) { return (Number){.coefficient = value, .is_lost = !isfinite(value)}; }
Number number_lost(void) { return (Number){.is_lost = true}; }

static Number symbol(const void *key, const char *name, unsigned depends) {
  return (Number){.coefficient = 1, .count = 1, .symbols = {{key, name, WHOLE}}, .depends = depends};
}

Number number_symbol(const char *name) { return symbol(name_of(name), name, DEPENDS_UNSEEN); }
Number number_world(Sizes sizes) { return sizes.ranks ? number_constant(sizes.ranks) : symbol(WORLD, WORLD, 0); }

bool number_is_plain(Number number) { return !number.is_lost && !number.count; }

static bool is_close(double a, double b) { return fabs(a - b) <= 1e-9 * fmax(fabs(a), fabs(b)); }

bool number_is(Number number, double value) { return number_is_plain(number) && is_close(number.coefficient, value); }

static Number resting_on(Number result, Number a, Number b) {
  result.is_rough |= a.is_rough || b.is_rough;
  result.basis = a.basis > b.basis ? a.basis : b.basis;
  result.place = a.place.source ? a.place : b.place;
  return result;
}

Number number_times(Number a, Number b, int halves) {
  if (a.is_lost || b.is_lost) return number_lost();
  Number result = resting_on(a, a, b);
  result.coefficient *= pow(b.coefficient, halves / (double)WHOLE);
  result.depends |= b.depends;
  for (unsigned i = 0; i < b.count; i++) {
    unsigned at = 0;
    while (at < result.count && result.symbols[at].key != b.symbols[i].key) at++;
    if (at == MOST_SYMBOLS || b.symbols[i].halves * halves % WHOLE) return number_lost();
    if (at == result.count) result.symbols[result.count++] = (Symbol){b.symbols[i].key, b.symbols[i].name, 0};
    if ((result.symbols[at].halves += b.symbols[i].halves * halves / WHOLE)) continue;
    memmove(&result.symbols[at], &result.symbols[at + 1], (--result.count - at) * sizeof(Symbol));
  }
  if (!result.count || (result.count == 1 && number_world_halves(result))) result.depends = 0;
  return isfinite(result.coefficient) ? result : number_lost();
}

bool numbers_equal(Number a, Number b) {
  return number_is(number_times(a, b, -WHOLE), 1) || (number_is(a, 0) && number_is(b, 0));
}

bool numbers_read_alike(Arena *arena, Number a, Number b) {
  return !a.is_lost && !b.is_lost && strcmp(number_text(arena, a), number_text(arena, b)) == 0;
}

int number_world_halves(Number number) {
  for (unsigned i = 0; i < number.count; i++)
    if (number.symbols[i].key == WORLD) return number.symbols[i].halves;
  return 0;
}

Number number_on_ranks(Sizes sizes, Number number) {
  int halves = number_world_halves(number);
  return number_times(number_times(number, number_world((Sizes){0}), -halves), number_world(sizes), halves);
}

const Datum *setting_value(const Thing *thing) {
  // Whatever the default of W or of the rank is, a launcher overrules it.
  if (thing->role || !thing->preset || thing->preset->kind == DATUM_UNKNOWN) return NULL;
  return thing->preset;
}

typedef struct {
  Sizes sizes;
  unsigned visits;
} Reckoning;

static Number reckon(Reckoning *reckoning, const Thing *thing);

static Number named(const Reckoning *reckoning, const Thing *thing) {
  if (!thing->label) return number_lost();
  // A length has the name of what it is the length of.
  bool is_length = !thing->arithmetic && thing->operands[0] && thing->operands[0]->label == thing->label;
  const char *name = is_length ? arena_format(reckoning->sizes.arena, "len(%s)", thing->label) : thing->label;
  return strlen(name) > LONGEST_NAME ? number_lost() : symbol(thing, name, thing->depends);
}

static Number quotient(const Thing *thing, Number a, Number b) {
  Number result = number_times(a, b, -WHOLE);
  if (result.is_lost) return result;
  bool is_whole = !result.count && is_close(result.coefficient, round(result.coefficient));
  if (thing->arithmetic == 'f' && !result.count)
    result.coefficient = is_whole ? round(result.coefficient) : floor(result.coefficient);
  else
    result.is_rough |= !is_whole && !number_is(b, 1); // `int` and `ceil` leave no mark on a symbol
  return result;
}

static Number computed(Reckoning *reckoning, const Thing *thing) {
  Number a = reckon(reckoning, thing->operands[0]), b = reckon(reckoning, thing->operands[1]);
  if (a.is_lost || b.is_lost) return number_lost();
  double x = a.coefficient, y = b.coefficient;
  bool are_plain = !a.count && !b.count;
  switch (thing->arithmetic) {
  case '*': return number_times(a, b, WHOLE);
  case '/':
  case 'f': return quotient(thing, a, b);
  case '+':
  case '-':
    if (are_plain) return resting_on(number_constant(thing->arithmetic == '+' ? x + y : x - y), a, b);
    return number_is(b, 0) ? resting_on(a, a, b) : number_lost();
  case '%':
    if (number_is(b, 1)) return resting_on(number_constant(0), b, b);
    return are_plain && y != 0 ? resting_on(number_constant(x - y * floor(x / y)), a, b) : number_lost();
  default:
    if (are_plain) return resting_on(number_constant(pow(x, y)), a, b);
    if (b.count || fabs(y) > 4 || y * WHOLE != floor(y * WHOLE)) return number_lost();
    return resting_on(number_times(number_constant(1), a, (int)(y * WHOLE)), a, b);
  }
}

static Number rounded_constant(Reckoning *reckoning, const Product *product) {
  Number result = number_constant(1);
  for (unsigned i = 0; i < product->count; i++)
    result = number_times(result, reckon(reckoning, product->powers[i].base), product->powers[i].halves);
  result.is_rough = true;
  return result;
}

static Number size_of_job(const Reckoning *reckoning, const Thing *thing) {
  Sizes sizes = reckoning->sizes;
  if (thing->is_constant) return number_constant(thing->constant);
  if (thing->extent != EXTENT_MACHINE) return number_world(sizes);
  if (sizes.machines) return number_times(number_world(sizes), number_constant(sizes.machines), -WHOLE);
  return symbol(name_of("devices"), "devices", DEPENDS_WORLD);
}

static Number reckon(Reckoning *reckoning, const Thing *thing) {
  if (!thing || ++reckoning->visits > MOST_VISITS) return number_lost();
  // Whatever the default of an engine's devices is, they come to the number of ranks that we ask about.
  for (unsigned i = 0; i < reckoning->sizes.told.count && !thing->is_constant; i++) {
    const Thing *all = reckoning->sizes.told.items[i];
    if (all->arithmetic == '*' && all->operands[0] == thing)
      return number_times(number_world(reckoning->sizes), reckon(reckoning, all->operands[1]), -WHOLE);
  }
  if (thing->role == ROLE_WORLD) return size_of_job(reckoning, thing);
  if (thing->role == ROLE_BATCH) return reckoning->sizes.batch ? *reckoning->sizes.batch : number_symbol("b");
  if (thing->role == ROLE_STEPS) return symbol(thing, "batches", DEPENDS_CONFIG | DEPENDS_WORLD);
  if (thing->arithmetic) {
    Number result = computed(reckoning, thing);
    return result.is_lost ? named(reckoning, thing) : result;
  }
  if (thing->is_constant)
    return thing->product ? rounded_constant(reckoning, thing->product) : number_constant(thing->constant);
  const Datum *value = setting_value(thing);
  Number result = number_constant(0);
  if (!datum_number(value, &result.coefficient)) return named(reckoning, thing);
  result.basis = basis_of(value);
  result.place = value->place;
  return result;
}

Number number_of(Sizes sizes, const Thing *thing) { return reckon(&(Reckoning){sizes, 0}, thing); }

static const char *with_commas(Arena *arena, double whole) {
  if (whole < 1000) return arena_format(arena, "%.0f", whole);
  return arena_format(arena, "%s,%03.0f", with_commas(arena, floor(whole / 1000)), fmod(whole, 1000));
}

static const char *plain_text(Arena *arena, double value) {
  if (value < 0) return arena_format(arena, "-%s", plain_text(arena, -value));
  if (value < 1e15 && is_close(value, round(value))) return with_commas(arena, round(value));
  if (value >= 1e-2) return arena_format(arena, "%.6g", value);
  int exponent = (int)floor(log10(value) + 1e-9);
  return arena_format(arena, "%.6ge%d", value / pow(10, exponent), exponent);
}

static const char *power_text(Arena *arena, const char *name, int halves) {
  if (halves == 1) return arena_format(arena, "sqrt(%s)", name);
  return halves == WHOLE ? name : arena_format(arena, "%s^%g", name, halves / (double)WHOLE);
}

const char *number_text(Arena *arena, Number number) {
  if (number.is_lost) return "?";
  double inverse = 1 / number.coefficient;
  bool divides = number.count && inverse > 1.5 && inverse <= 1 << 24 && is_close(inverse, round(inverse)) &&
                 fmod(round(inverse), 5) != 0;
  const char *text = divides || is_close(number.coefficient, 1) ? NULL : plain_text(arena, number.coefficient);
  for (unsigned i = 0; i < number.count; i++) {
    if (number.symbols[i].halves < 0) continue;
    const char *factor = power_text(arena, number.symbols[i].name, number.symbols[i].halves);
    text = text ? arena_format(arena, "%s*%s", text, factor) : factor;
  }
  if (!text) text = "1";
  for (unsigned i = 0; i < number.count; i++)
    if (number.symbols[i].halves < 0)
      text = arena_format(arena, "%s/%s", text, power_text(arena, number.symbols[i].name, -number.symbols[i].halves));
  return divides ? arena_format(arena, "%s/%s", text, plain_text(arena, inverse)) : text;
}

const char *count_text(Arena *arena, Number number) {
  if (!number.is_rough || number.is_lost) return number_text(arena, number);
  if (number.count) return number_text(arena, number);
  number.coefficient = round(number.coefficient);
  return arena_format(arena, "about %s", number_text(arena, number));
}
