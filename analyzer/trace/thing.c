#include "trace/thing.h"

#include <stdint.h>
#include <stdlib.h>

enum { MOST_HOLDERS = 1024 };

typedef struct Ancestors {
  const Thing **items;
  unsigned count;
  bool overflowed;
  bool is_hashed; // `items` is a table whose `count` is a power of two
} Ancestors;

void thing_add_holder(Arena *arena, Thing *part, Thing *whole, bool sure) {
  Holder *next = part->holders, holder = {.thing = whole, .sure = sure, .next = next, .oldest = whole};
  if (next) {
    holder.next_sure = next->sure ? next : next->next_sure;
    holder.oldest = next->oldest;
  }
  part->holders = arena_copy(arena, &holder, sizeof holder);
}

static const Thing **cell_of(const Ancestors *table, const Thing *thing) {
  for (uint64_t at = (uint64_t)(uintptr_t)thing * 0x9E3779B97F4A7C15U >> 32;; at++) {
    const Thing **cell = &table->items[at & (table->count - 1)];
    if (!*cell || *cell == thing) return cell;
  }
}

static bool is_among(const Ancestors *ancestors, const Thing *thing) {
  if (ancestors->is_hashed) return *cell_of(ancestors, thing);
  for (unsigned i = 0; i < ancestors->count; i++)
    if (ancestors->items[i] == thing) return true;
  return false;
}

// `room` takes MOST_HOLDERS things. The walk ends early once it has met `sought`, which may be NULL.
static Ancestors ancestors_of(const Thing *part, bool surely, const Thing *sought, const Thing **room) {
  Ancestors found = {.items = room, .count = 1};
  room[0] = part;
  for (unsigned next = 0; next < found.count && !found.overflowed && !(sought && sought->is_met); next++) {
    for (const Holder *holder = room[next]->holders; holder; holder = surely ? holder->next_sure : holder->next) {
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

static Ancestors ancestors_keep(Arena *arena, Ancestors found) {
  enum { FEW = 8 };
  if (found.count <= FEW) {
    found.items = arena_copy(arena, found.items, found.count * sizeof *found.items);
    return found;
  }
  Ancestors table = {.count = FEW, .overflowed = found.overflowed, .is_hashed = true};
  while (table.count < found.count * 3 / 2) table.count *= 2;
  table.items = NEW_ARRAY(arena, const Thing *, table.count);
  for (unsigned i = 0; i < found.count; i++) *cell_of(&table, found.items[i]) = found.items[i];
  return table;
}

void thing_settle(Arena *arena, Thing *thing) {
  if (thing->ancestors) return;
  const Thing *room[MOST_HOLDERS];
  Ancestors *both = NEW_ARRAY(arena, Ancestors, 2);
  for (int surely = 0; surely < 2; surely++)
    both[surely] = ancestors_keep(arena, ancestors_of(thing, surely, NULL, room));
  thing->ancestors = both;
}

bool thing_within(const Thing *part, const Thing *whole, bool surely) {
  if (!part || !whole) return false;
  if (part == whole) return true;
  const Thing *room[MOST_HOLDERS];
  Ancestors ancestors = part->ancestors ? part->ancestors[surely] : ancestors_of(part, surely, whole, room);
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
