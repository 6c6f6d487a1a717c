#include "trace/guard.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

// A guard is a node's index, shifted left; the low bit negates it. A node's `low` edge is never negated.
// Newer atoms stand nearer the root, so narrowing a long path condition by a new test costs one node.
typedef struct {
  uint32_t atom; // 0 for the terminal
  Guard low, high;
  uint16_t depends, atom_depends;
  uint32_t visit;
  uint32_t spread;    // its size as a tree, which is cheap to keep and bounds the true size
  Guard abbreviation; // the atom that stands for it, if any
} Decision;

typedef enum { MEMO_AND = 1, MEMO_MEETS, MEMO_SIMPLIFY, MEMO_FORGET, MEMO_KEEP } MemoKind;

typedef struct {
  uint32_t kind, a, b, result;
} Memo;

enum { FIRST_CAPACITY = 512, MOST_WORK = 4 * 1000 * 1000, MOST_NODES = 1 << 21 };

struct Guards {
  Decision *nodes;
  uint32_t *unique; // twice `capacity` slots
  Memo *memos;      // `capacity` slots
  uint32_t count, capacity, atoms, visit, work;
};

static uint32_t mix(uint32_t a, uint32_t b, uint32_t c) {
  uint64_t hash = (a * 0x9E3779B97F4A7C15ULL) ^ (b * 0xC2B2AE3D27D4EB4FULL) ^ (c * 0x165667B19E3779F9ULL);
  return (uint32_t)(hash >> 32);
}

static uint32_t *unique_slot(const Guards *guards, uint32_t atom, Guard low, Guard high) {
  uint32_t mask = guards->capacity * 2 - 1;
  for (uint32_t at = mix(atom, low, high);; at++) {
    uint32_t *slot = &guards->unique[at & mask];
    const Decision *node = &guards->nodes[*slot];
    if (!*slot || (node->atom == atom && node->low == low && node->high == high)) return slot;
  }
}

static void resize(Guards *guards, uint32_t capacity) {
  guards->capacity = capacity;
  guards->nodes = checked_realloc(guards->nodes, capacity * sizeof(Decision));
  guards->unique = checked_realloc(guards->unique, sizeof(uint32_t) * 2 * capacity);
  guards->memos = checked_realloc(guards->memos, capacity * sizeof(Memo));
  memset(guards->unique, 0, sizeof(uint32_t) * 2 * capacity);
  memset(guards->memos, 0, capacity * sizeof(Memo));
  guards->nodes[0] = (Decision){0};
  for (uint32_t i = 1; i < guards->count; i++)
    *unique_slot(guards, guards->nodes[i].atom, guards->nodes[i].low, guards->nodes[i].high) = i;
}

Guards *guards_new(void) {
  Guards *guards = checked_realloc(NULL, sizeof(Guards));
  *guards = (Guards){.count = 1};
  resize(guards, FIRST_CAPACITY);
  return guards;
}

void guards_free(Guards *guards) {
  free(guards->nodes);
  free(guards->unique);
  free(guards->memos);
  free(guards);
}

bool guards_exhausted(const Guards *guards) { return guards->work > MOST_WORK || guards->count >= MOST_NODES; }

// The node that tests the same atom as `like`.
static Guard decide(Guards *guards, Decision like, Guard low, Guard high) {
  if (low == high) return low;
  Guard negated = low & 1U;
  low ^= negated;
  high ^= negated;
  if (guards->count == guards->capacity) resize(guards, guards->capacity * 2);
  uint32_t *slot = unique_slot(guards, like.atom, low, high);
  if (!*slot) {
    unsigned depends = like.atom_depends | guard_depends(guards, low) | guard_depends(guards, high);
    *slot = guards->count++;
    uint32_t spread = guards->nodes[low >> 1].spread + guards->nodes[high >> 1].spread + 1;
    guards->nodes[*slot] = (Decision){.atom = like.atom,
                                      .low = low,
                                      .high = high,
                                      .depends = (uint16_t)depends,
                                      .atom_depends = like.atom_depends,
                                      .spread = spread < MOST_NODES ? spread : MOST_NODES};
  }
  return *slot << 1 | negated;
}

Guard guard_atom(Guards *guards, unsigned depends) {
  Decision like = {.atom = ++guards->atoms, .atom_depends = (uint16_t)depends};
  return decide(guards, like, GUARD_NEVER, GUARD_ALWAYS);
}

unsigned guard_depends(const Guards *guards, Guard guard) { return guards->nodes[guard >> 1].depends; }

static Decision top_of(const Guards *guards, Guard a, Guard b) {
  const Decision *first = &guards->nodes[a >> 1];
  const Decision *second = &guards->nodes[b >> 1];
  return first->atom >= second->atom ? *first : *second;
}

static Guard branch(const Guards *guards, Guard guard, uint32_t atom, bool high) {
  const Decision *node = &guards->nodes[guard >> 1];
  if (node->atom != atom) return guard;
  return (high ? node->high : node->low) ^ (guard & 1U);
}

static Memo *memo_slot(const Guards *guards, MemoKind kind, uint32_t a, uint32_t b) {
  return &guards->memos[mix(kind, a, b) & (guards->capacity - 1)];
}

// Also answers, with GUARD_NEVER, once the budget is spent.
static bool recall(Guards *guards, MemoKind kind, uint32_t a, uint32_t b, Guard *result) {
  const Memo *memo = memo_slot(guards, kind, a, b);
  bool known = memo->kind == kind && memo->a == a && memo->b == b;
  *result = known ? memo->result : GUARD_NEVER;
  if (known || guards_exhausted(guards)) return true;
  // A walk that makes no nodes still needs room to remember its results.
  if (++guards->work / 64 > guards->capacity) resize(guards, guards->capacity * 2);
  return false;
}

static Guard remember(Guards *guards, MemoKind kind, uint32_t a, uint32_t b, Guard result) {
  *memo_slot(guards, kind, a, b) = (Memo){kind, a, b, result};
  return result;
}

Guard guard_and(Guards *guards, Guard a, Guard b) {
  if (a > b) return guard_and(guards, b, a);
  if (a == GUARD_NEVER || a == guard_not(b)) return GUARD_NEVER;
  if (a == GUARD_ALWAYS || a == b) return b;
  Guard result;
  if (recall(guards, MEMO_AND, a, b, &result)) return result;
  Decision top = top_of(guards, a, b);
  Guard low = guard_and(guards, branch(guards, a, top.atom, false), branch(guards, b, top.atom, false));
  Guard high = guard_and(guards, branch(guards, a, top.atom, true), branch(guards, b, top.atom, true));
  return remember(guards, MEMO_AND, a, b, decide(guards, top, low, high));
}

bool guard_meets(Guards *guards, Guard a, Guard b) {
  if (a > b) return guard_meets(guards, b, a);
  if (a == GUARD_NEVER || a == guard_not(b)) return false;
  if (a == GUARD_ALWAYS || a == b) return true;
  Guard result;
  if (recall(guards, MEMO_MEETS, a, b, &result)) return result;
  uint32_t atom = top_of(guards, a, b).atom;
  result = guard_meets(guards, branch(guards, a, atom, false), branch(guards, b, atom, false)) ||
           guard_meets(guards, branch(guards, a, atom, true), branch(guards, b, atom, true));
  return remember(guards, MEMO_MEETS, a, b, result);
}

// Coudert and Madre's "restrict".
Guard guard_simplify(Guards *guards, Guard guard, Guard care) {
  if (care <= GUARD_ALWAYS || guard <= GUARD_ALWAYS) return guard;
  if (guard == care) return GUARD_ALWAYS;
  if (guard == guard_not(care)) return GUARD_NEVER;
  Guard result;
  if (recall(guards, MEMO_SIMPLIFY, guard, care, &result)) return result;
  Decision top = top_of(guards, guard, care);
  Guard care_low = branch(guards, care, top.atom, false);
  Guard care_high = branch(guards, care, top.atom, true);
  Guard low = branch(guards, guard, top.atom, false);
  Guard high = branch(guards, guard, top.atom, true);
  if (low == high)
    result = guard_simplify(guards, guard, guard_or(guards, care_low, care_high));
  else if (care_low == GUARD_NEVER)
    result = guard_simplify(guards, high, care_high);
  else if (care_high == GUARD_NEVER)
    result = guard_simplify(guards, low, care_low);
  else {
    low = guard_simplify(guards, low, care_low);
    result = decide(guards, top, low, guard_simplify(guards, high, care_high));
  }
  return remember(guards, MEMO_SIMPLIFY, guard, care, result);
}

Guard guard_forget(Guards *guards, Guard guard, unsigned depends) {
  if (!(guard_depends(guards, guard) & depends)) return guard;
  Guard result;
  if (recall(guards, MEMO_FORGET, guard, depends, &result)) return result;
  Decision top = guards->nodes[guard >> 1];
  Guard low = guard_forget(guards, branch(guards, guard, top.atom, false), depends);
  Guard high = guard_forget(guards, branch(guards, guard, top.atom, true), depends);
  result = top.atom_depends & depends ? guard_or(guards, low, high) : decide(guards, top, low, high);
  return remember(guards, MEMO_FORGET, guard, depends, result);
}

Guard guard_keep(Guards *guards, Guard guard, unsigned depends) {
  if ((guard_depends(guards, guard) & depends) != depends) return guard != GUARD_NEVER;
  Guard result;
  if (recall(guards, MEMO_KEEP, guard, depends, &result)) return result;
  Decision top = guards->nodes[guard >> 1];
  Guard low = guard_keep(guards, branch(guards, guard, top.atom, false), depends);
  Guard high = guard_keep(guards, branch(guards, guard, top.atom, true), depends);
  result = (top.atom_depends & depends) == depends ? decide(guards, top, low, high) : guard_or(guards, low, high);
  return remember(guards, MEMO_KEEP, guard, depends, result);
}

static bool spends_all(Guards *guards, Guard guard, unsigned *left) {
  Decision *node = &guards->nodes[guard >> 1];
  if (!node->atom || node->visit == guards->visit) return false;
  if (!*left) return true;
  --*left;
  node->visit = guards->visit;
  return spends_all(guards, node->low, left) || spends_all(guards, node->high, left);
}

bool guard_larger_than(Guards *guards, Guard guard, unsigned limit) {
  if (guards->nodes[guard >> 1].spread <= limit) return false;
  guards->visit++;
  return spends_all(guards, guard, &limit);
}

Guard guard_abbreviate(Guards *guards, Guard guard, unsigned limit) {
  if (!guard_larger_than(guards, guard, limit)) return guard;
  if (!guards->nodes[guard >> 1].abbreviation) {
    Guard atom = guard_atom(guards, (guard_depends(guards, guard) & ~(unsigned)DEPENDS_DIVERGES) | DEPENDS_UNSEEN);
    guards->nodes[guard >> 1].abbreviation = atom;
  }
  return guards->nodes[guard >> 1].abbreviation ^ (guard & 1U);
}

unsigned guards_work(const Guards *guards) { return guards->work; }
