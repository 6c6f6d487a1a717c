#include "trace/thing.h"

#include <stdlib.h>

enum { MOST_HOLDERS = 1024 };

typedef struct Ancestors {
  const Thing **items;
  unsigned count;
  bool overflowed, is_sorted;
} Ancestors;

static int by_address(const void *a, const void *b) {
  uintptr_t first = (uintptr_t) * (const Thing *const *)a, second = (uintptr_t) * (const Thing *const *)b;
  return (first > second) - (first < second);
}

static bool is_among(const Ancestors *ancestors, const Thing *thing) {
  if (ancestors->is_sorted)
    return bsearch(&thing, ancestors->items, ancestors->count, sizeof(const Thing *), by_address);
  for (unsigned i = 0; i < ancestors->count; i++)
    if (ancestors->items[i] == thing) return true;
  return false;
}

// `room` takes MOST_HOLDERS things.
static Ancestors ancestors_of(const Thing *part, bool surely, const Thing **room) {
  Ancestors found = {.items = room, .count = 1};
  room[0] = part;
  for (unsigned next = 0; next < found.count && !found.overflowed; next++) {
    for (const Holder *holder = room[next]->holders; holder; holder = holder->next) {
      if ((surely && !holder->sure) || holder->thing == part || holder->thing->is_met) continue;
      found.overflowed = found.count == MOST_HOLDERS;
      if (found.overflowed) break;
      holder->thing->is_met = true;
      room[found.count++] = holder->thing;
    }
  }
  for (unsigned i = 1; i < found.count; i++) ((Thing *)room[i])->is_met = false;
  return found;
}

void thing_settle(Arena *arena, Thing *thing) {
  if (thing->ancestors) return;
  const Thing *room[MOST_HOLDERS];
  Ancestors *both = NEW_ARRAY(arena, Ancestors, 2);
  for (int surely = 0; surely < 2; surely++) {
    both[surely] = ancestors_of(thing, surely, room);
    enum { FEW = 16 };
    both[surely].is_sorted = both[surely].count > FEW;
    if (both[surely].is_sorted) qsort(room, both[surely].count, sizeof *room, by_address);
    both[surely].items = arena_copy(arena, room, both[surely].count * sizeof *room);
  }
  thing->ancestors = both;
}

bool thing_within(const Thing *part, const Thing *whole, bool surely) {
  if (!part || !whole) return false;
  if (part == whole) return true;
  const Thing *room[MOST_HOLDERS];
  Ancestors ancestors = part->ancestors ? part->ancestors[surely] : ancestors_of(part, surely, room);
  return (ancestors.overflowed && !surely) || is_among(&ancestors, whole);
}

bool thing_related(const Thing *a, const Thing *b) { return thing_within(a, b, false) || thing_within(b, a, false); }

bool thing_named(const Thing *thing, Conventions conventions) {
  return thing && conventions_of(thing->label) & conventions;
}

Product product_of(const Thing *number) {
  if (number->product && number->role == ROLE_NONE) return *number->product;
  if (number->is_constant && number->constant == 1) return (Product){0};
  return (Product){1, {{number, WHOLE}}};
}

bool product_multiply(Product *product, const Product *factor, int halves) {
  enum { LARGEST_EXPONENT = 64 };
  for (unsigned i = 0; i < factor->count; i++) {
    Power power = factor->powers[i];
    if (power.halves * halves % WHOLE) return false;
    unsigned at = 0;
    while (at < product->count && product->powers[at].base != power.base) at++;
    if (at == MOST_POWERS) return false;
    if (at == product->count) product->powers[product->count++] = (Power){power.base, 0};
    int sum = product->powers[at].halves += power.halves * halves / WHOLE;
    if (sum > LARGEST_EXPONENT || sum < -LARGEST_EXPONENT) return false;
    if (!sum) product->powers[at] = product->powers[--product->count];
  }
  return true;
}

int product_world(const Product *product) {
  int halves = 0;
  for (unsigned i = 0; i < product->count; i++)
    if (product->powers[i].base->role == ROLE_WORLD) halves += product->powers[i].halves;
  return halves;
}

bool product_hides_world(const Product *product) {
  for (unsigned i = 0; i < product->count; i++) {
    const Thing *base = product->powers[i].base;
    if (base->role == ROLE_WORLD) continue;
    if (base->depends & DEPENDS_WORLD) return true;
    if (thing_named(base, NAMES_BATCH | NAMES_PER_RANK | NAMES_RATE)) continue;
    if (thing_named(base, NAMES_RANK_COUNT)) return true;
  }
  return false;
}

bool number_same(const Thing *a, const Thing *b) {
  return a == b || (a && b && a->is_constant && b->is_constant && a->constant == b->constant);
}
