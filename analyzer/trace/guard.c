#include "trace/guard.h"

#include "base/map.h"
#include "base/pages.h"

#include <stdlib.h>
#include <string.h>

// A guard is a node's index, shifted left; the low bit negates it. A node's `low` edge is never negated.
// Newer atoms stand nearer the root, so narrowing a long path condition by a new test costs one node.
//
// Reaching into a large hash table costs more than all else here. Most nodes get one parent and take part in one
// operation, so each holds its first parent and its last result itself, and only the others go into tables.
enum { SPREAD_BITS = 31 - DEPENDS_BITS, VISIT_BITS = 32 - SPREAD_BITS };

typedef struct {
  uint32_t atom; // 0 for the terminal
  Guard low, high;
  unsigned depends : DEPENDS_BITS;
  unsigned spread : SPREAD_BITS; // an upper bound of its size: that as a tree, until it has been counted
  bool has_more_memos : 1;
  uint32_t parent;              // a node whose newer child this is
  unsigned least : SPREAD_BITS; // a lower bound of its size
  unsigned visit : VISIT_BITS;
  uint32_t question, answer;
} Decision;

typedef enum { MEMO_AND = 1, MEMO_MEETS, MEMO_SIMPLIFY, MEMO_FORGET, MEMO_KEEP, MEMO_DENY } MemoKind;

// An operation on a node. `question` packs its kind, whether the node is negated, and the other operand.
typedef struct {
  uint32_t node, question, answer;
} Memo;

enum {
  FIRST_CAPACITY = 512,
  MOST_WORK = 12 * 1000 * 1000,
  MOST_NODES = 1 << 21,
  WIDEST_SPREAD = (1 << SPREAD_BITS) - 1
};
enum { MEMOS_PER_SLOT = 4 }; // a memo is rarely wanted long after it was made

// A node that is not its child's first parent.
typedef struct {
  uint32_t hash, node;
} Parent;

struct Guards {
  Arena *arena;
  Decision *nodes;
  Parent *parents;
  Memo *memos;
  VECTOR(unsigned) atoms; // what each depends on
  Map abbreviations;      // the atom that stands for a node
  uint32_t count, capacity, parent_count, parent_slots, memo_count, memo_slots, visit, work;
};

static uint32_t mix(uint32_t a, uint32_t b, uint32_t c) {
  uint64_t hash = (a * 0x9E3779B97F4A7C15ULL) ^ (b * 0xC2B2AE3D27D4EB4FULL) ^ (c * 0x165667B19E3779F9ULL);
  return (uint32_t)(hash >> 32);
}

static void grow_parents(Guards *guards) {
  uint32_t slots = guards->parent_slots * 2;
  Parent *parents = checked_table(slots * sizeof(Parent));
  for (uint32_t i = 0; i < guards->parent_slots; i++) {
    if (!guards->parents[i].node) continue;
    uint32_t at = guards->parents[i].hash;
    while (parents[at & (slots - 1)].node) at++;
    parents[at & (slots - 1)] = guards->parents[i];
  }
  pages_free_table(guards->parents, guards->parent_slots * sizeof(Parent));
  guards->parents = parents;
  guards->parent_slots = slots;
}

static Memo *memo_slot(const Guards *guards, uint32_t node, uint32_t question) {
  return &guards->memos[mix(0, node, question) & (guards->memo_slots - 1)];
}

static void grow_memos(Guards *guards) {
  Memo *old = guards->memos;
  uint32_t old_slots = guards->memo_slots;
  guards->memo_slots *= 2;
  guards->memos = checked_table(guards->memo_slots * sizeof(Memo));
  for (uint32_t i = 0; i < old_slots; i++)
    if (old[i].question) *memo_slot(guards, old[i].node, old[i].question) = old[i];
  pages_free_table(old, old_slots * sizeof(Memo));
}

Guards *guards_new(void) {
  Arena *arena = arena_new();
  Guards *guards = NEW(arena, Guards);
  *guards = (Guards){.arena = arena,
                     .nodes = checked_table(FIRST_CAPACITY * sizeof(Decision)),
                     .parents = checked_table(FIRST_CAPACITY * sizeof(Parent)),
                     .memos = checked_table(FIRST_CAPACITY * sizeof(Memo)),
                     .count = 1,
                     .capacity = FIRST_CAPACITY,
                     .parent_slots = FIRST_CAPACITY,
                     .memo_slots = FIRST_CAPACITY};
  PUSH(arena, guards->atoms, 0);
  return guards;
}

void guards_free(Guards *guards) {
  pages_free_table(guards->nodes, guards->capacity * sizeof(Decision));
  pages_free_table(guards->parents, guards->parent_slots * sizeof(Parent));
  pages_free_table(guards->memos, guards->memo_slots * sizeof(Memo));
  arena_free(guards->arena);
}

bool guards_exhausted(const Guards *guards) { return guards->work > MOST_WORK || guards->count >= MOST_NODES; }

bool guards_run_low(const Guards *guards) {
  return guards->work > MOST_WORK / 3 * 2 || guards->count > MOST_NODES / 3 * 2;
}

static void grow_nodes(Guards *guards) {
  size_t size = guards->capacity * sizeof(Decision);
  // The pages of a large table cost nothing until they are touched, so it is copied no more than once.
  uint32_t growth = 4 * size >= PAGES_HUGE_SIZE && guards->capacity < MOST_NODES ? MOST_NODES / guards->capacity : 4;
  Decision *nodes = memcpy(checked_table(growth * size), guards->nodes, size);
  pages_free_table(guards->nodes, size);
  guards->nodes = nodes;
  guards->capacity *= growth;
}

static unsigned size_to_keep(unsigned size) { return size < WIDEST_SPREAD ? size : WIDEST_SPREAD; }

static uint32_t add_node(Guards *guards, uint32_t atom, Guard low, Guard high) {
  if (guards->count == guards->capacity) grow_nodes(guards);
  const Decision *left = &guards->nodes[low >> 1], *right = &guards->nodes[high >> 1];
  unsigned least = left->least > right->least ? left->least : right->least;
  guards->nodes[guards->count] = (Decision){.atom = atom,
                                            .low = low,
                                            .high = high,
                                            .depends = guards->atoms.items[atom] | left->depends | right->depends,
                                            .spread = size_to_keep(left->spread + right->spread + 1U),
                                            .least = size_to_keep(least + 1)};
  return guards->count++;
}

static bool is_node(const Decision *node, uint32_t atom, Guard low, Guard high) {
  return node->atom == atom && node->low == low && node->high == high;
}

static uint32_t unique_node(Guards *guards, uint32_t atom, Guard low, Guard high) {
  uint32_t child = (low > high ? low : high) >> 1, parent = guards->nodes[child].parent;
  if (!parent) {
    parent = add_node(guards, atom, low, high);
    return guards->nodes[child].parent = parent;
  }
  if (is_node(&guards->nodes[parent], atom, low, high)) return parent;
  if (guards->parent_count * 2 >= guards->parent_slots) grow_parents(guards);
  uint32_t hash = mix(atom, low, high);
  for (uint32_t at = hash;; at++) {
    Parent *slot = &guards->parents[at & (guards->parent_slots - 1)];
    if (!slot->node) {
      guards->parent_count++;
      *slot = (Parent){hash, add_node(guards, atom, low, high)};
      return slot->node;
    }
    if (slot->hash == hash && is_node(&guards->nodes[slot->node], atom, low, high)) return slot->node;
  }
}

static Guard decide(Guards *guards, uint32_t atom, Guard low, Guard high) {
  if (low == high) return low;
  Guard negated = low & 1U;
  return unique_node(guards, atom, low ^ negated, high ^ negated) << 1 | negated;
}

Guard guard_atom(Guards *guards, unsigned depends) {
  PUSH(guards->arena, guards->atoms, depends);
  return decide(guards, guards->atoms.count - 1, GUARD_NEVER, GUARD_ALWAYS);
}

Guard guard_of_atom(Guards *guards, unsigned atom) { return decide(guards, atom, GUARD_NEVER, GUARD_ALWAYS); }

unsigned guard_depends(const Guards *guards, Guard guard) { return guards->nodes[guard >> 1].depends; }

static uint32_t top_of(const Guards *guards, Guard a, Guard b) {
  uint32_t first = guards->nodes[a >> 1].atom, second = guards->nodes[b >> 1].atom;
  return first >= second ? first : second;
}

typedef struct {
  Guard low, high;
} Branches;

// What is left of the guard where the atom is false, and where it is true.
static Branches branches(const Guards *guards, Guard guard, uint32_t atom) {
  const Decision *node = &guards->nodes[guard >> 1];
  if (node->atom != atom) return (Branches){guard, guard};
  return (Branches){node->low ^ (guard & 1U), node->high ^ (guard & 1U)};
}

GuardCases guard_cases(const Guards *guards, Guard guard) {
  uint32_t atom = guards->nodes[guard >> 1].atom;
  Branches own = branches(guards, guard, atom);
  return (GuardCases){atom, own.low, own.high};
}

// `operand` is a guard or a set of dependencies. The higher bits of a set are ones that no node has.
static uint32_t question_of(MemoKind kind, Guard guard, uint32_t operand) {
  return operand << 4 | (guard & 1U) << 3 | kind;
}

// Also answers, with GUARD_NEVER, once the budget is spent.
static inline bool recall(Guards *guards, MemoKind kind, Guard guard, uint32_t operand, Guard *result) {
  const Decision *node = &guards->nodes[guard >> 1];
  uint32_t question = question_of(kind, guard, operand);
  *result = node->answer;
  if (node->question == question) return true;
  if (node->has_more_memos) {
    const Memo *memo = memo_slot(guards, guard >> 1, question);
    *result = memo->answer;
    if (memo->node == guard >> 1 && memo->question == question) return true;
  }
  *result = GUARD_NEVER;
  if (guards_exhausted(guards)) return true;
  guards->work++;
  return false;
}

static inline Guard remember(Guards *guards, MemoKind kind, Guard guard, uint32_t operand, Guard result) {
  Decision *node = &guards->nodes[guard >> 1];
  if (node->question) {
    if (++guards->memo_count / MEMOS_PER_SLOT > guards->memo_slots) grow_memos(guards);
    *memo_slot(guards, guard >> 1, node->question) = (Memo){guard >> 1, node->question, node->answer};
    node->has_more_memos = true;
  }
  node->question = question_of(kind, guard, operand);
  return node->answer = result;
}

static Guard conjoin(Guards *guards, Guard older, Guard newer);

static inline Guard both(Guards *guards, Guard a, Guard b) {
  Guard older = a < b ? a : b, newer = a < b ? b : a;
  if (older == GUARD_NEVER || older == guard_not(newer)) return GUARD_NEVER;
  return older == GUARD_ALWAYS || older == newer ? newer : conjoin(guards, older, newer);
}

static Guard conjoin(Guards *guards, Guard older, Guard newer) {
  Guard result;
  if (recall(guards, MEMO_AND, newer, older, &result)) return result;
  uint32_t atom = top_of(guards, older, newer);
  Branches a = branches(guards, older, atom), b = branches(guards, newer, atom);
  Guard low = both(guards, a.low, b.low), high = both(guards, a.high, b.high);
  if (low == a.low && high == a.high)
    result = older;
  else
    result = low == b.low && high == b.high ? newer : decide(guards, atom, low, high);
  return remember(guards, MEMO_AND, newer, older, result);
}

Guard guard_and(Guards *guards, Guard a, Guard b) { return both(guards, a, b); }

Guard guard_select(Guards *guards, Guard test, Guard then, Guard otherwise) {
  if (then == otherwise) return then;
  GuardCases cases = guard_cases(guards, test);
  if (cases.then == GUARD_ALWAYS && cases.otherwise == GUARD_NEVER && cases.atom > top_of(guards, then, otherwise))
    return decide(guards, cases.atom, otherwise, then);
  return guard_or(guards, guard_and(guards, test, then), guard_without(guards, otherwise, test));
}

bool guard_meets(Guards *guards, Guard a, Guard b) {
  Guard older = a < b ? a : b, newer = a < b ? b : a;
  if (older == GUARD_NEVER || older == guard_not(newer)) return false;
  if (older == GUARD_ALWAYS || older == newer) return true;
  Guard result;
  if (recall(guards, MEMO_MEETS, newer, older, &result)) return result;
  uint32_t atom = top_of(guards, a, b);
  Branches first = branches(guards, a, atom), second = branches(guards, b, atom);
  result = guard_meets(guards, first.low, second.low) || guard_meets(guards, first.high, second.high);
  return remember(guards, MEMO_MEETS, newer, older, result);
}

// Coudert and Madre's "restrict".
Guard guard_simplify(Guards *guards, Guard guard, Guard care) {
  if (care <= GUARD_ALWAYS || guard <= GUARD_ALWAYS) return guard;
  if (guard == care) return GUARD_ALWAYS;
  if (guard == guard_not(care)) return GUARD_NEVER;
  Guard result;
  if (recall(guards, MEMO_SIMPLIFY, guard, care, &result)) return result;
  uint32_t atom = top_of(guards, guard, care);
  Branches own = branches(guards, guard, atom), cared = branches(guards, care, atom);
  if (own.low == own.high)
    result = guard_simplify(guards, guard, guard_or(guards, cared.low, cared.high));
  else if (cared.low == GUARD_NEVER)
    result = guard_simplify(guards, own.high, cared.high);
  else if (cared.high == GUARD_NEVER)
    result = guard_simplify(guards, own.low, cared.low);
  else {
    Guard low = guard_simplify(guards, own.low, cared.low);
    result = decide(guards, atom, low, guard_simplify(guards, own.high, cared.high));
  }
  return remember(guards, MEMO_SIMPLIFY, guard, care, result);
}

Guard guard_forget(Guards *guards, Guard guard, unsigned depends) {
  if (!(guard_depends(guards, guard) & depends)) return guard;
  Guard result;
  if (recall(guards, MEMO_FORGET, guard, depends, &result)) return result;
  uint32_t atom = guards->nodes[guard >> 1].atom;
  Branches own = branches(guards, guard, atom);
  Guard low = guard_forget(guards, own.low, depends), high = guard_forget(guards, own.high, depends);
  result = guards->atoms.items[atom] & depends ? guard_or(guards, low, high) : decide(guards, atom, low, high);
  return remember(guards, MEMO_FORGET, guard, depends, result);
}

Guard guard_keep(Guards *guards, Guard guard, unsigned depends) {
  if ((guard_depends(guards, guard) & depends) != depends) return guard != GUARD_NEVER;
  Guard result;
  if (recall(guards, MEMO_KEEP, guard, depends, &result)) return result;
  uint32_t atom = guards->nodes[guard >> 1].atom;
  Branches own = branches(guards, guard, atom);
  Guard low = guard_keep(guards, own.low, depends), high = guard_keep(guards, own.high, depends);
  bool is_kept = (guards->atoms.items[atom] & depends) == depends;
  result = is_kept ? decide(guards, atom, low, high) : guard_or(guards, low, high);
  return remember(guards, MEMO_KEEP, guard, depends, result);
}

Guard guard_deny(Guards *guards, Guard guard, unsigned depends) {
  if (!(guard_depends(guards, guard) & depends)) return guard;
  Guard result;
  if (recall(guards, MEMO_DENY, guard, depends, &result)) return result;
  uint32_t atom = guards->nodes[guard >> 1].atom;
  Branches own = branches(guards, guard, atom);
  result = guard_deny(guards, own.low, depends);
  if (!(guards->atoms.items[atom] & depends))
    result = decide(guards, atom, result, guard_deny(guards, own.high, depends));
  return remember(guards, MEMO_DENY, guard, depends, result);
}

static void begin_visit(Guards *guards) {
  if (!(++guards->visit >> VISIT_BITS)) return;
  for (uint32_t i = 0; i < guards->count; i++) guards->nodes[i].visit = 0;
  guards->visit = 1;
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
  Decision *node = &guards->nodes[guard >> 1];
  if (node->spread <= limit && node->spread < WIDEST_SPREAD) return false;
  if (node->least > limit) return true;
  begin_visit(guards);
  unsigned left = limit;
  bool is_larger = spends_all(guards, guard, &left);
  node->least = size_to_keep(limit - left + is_larger);
  if (!is_larger) node->spread = node->least;
  return is_larger;
}

enum { UNCHOSEN, CHOSEN_FALSE, CHOSEN_TRUE };

// Chooses values for further atoms so that the guard holds. A node is tried once, so it may miss a way.
static bool satisfy(Guards *guards, Guard guard, uint8_t *chosen) {
  if (guard <= GUARD_ALWAYS) return guard;
  Decision *node = &guards->nodes[guard >> 1];
  if (node->visit == guards->visit) return false;
  node->visit = guards->visit;
  Branches own = branches(guards, guard, node->atom);
  uint8_t *value = &chosen[node->atom];
  if (*value != UNCHOSEN) return satisfy(guards, *value == CHOSEN_TRUE ? own.high : own.low, chosen);
  if (own.high == GUARD_ALWAYS)
    *value = CHOSEN_TRUE;
  else
    *value = satisfy(guards, own.low, chosen)    ? CHOSEN_FALSE
             : satisfy(guards, own.high, chosen) ? CHOSEN_TRUE
                                                 : UNCHOSEN;
  return *value != UNCHOSEN;
}

bool guards_surely_meet(Guards *guards, Guard *all, unsigned count) {
  enum { ATTEMPTS = 8 };
  uint8_t *chosen = checked_realloc(NULL, guards->atoms.count);
  unsigned met = 0;
  for (unsigned attempt = 0; attempt < ATTEMPTS && met < count; attempt++) {
    // The one that failed gets the first choice.
    Guard failed = all[met];
    memmove(all + 1, all, met * sizeof *all);
    all[0] = failed;
    memset(chosen, UNCHOSEN, guards->atoms.count);
    for (met = 0; met < count; met++) {
      begin_visit(guards);
      if (!satisfy(guards, all[met], chosen)) break;
    }
  }
  free(chosen);
  return met == count;
}

// The same for a guard and its negation.
static const void *key_of(Guard guard) {
  return (const void *)(uintptr_t)(guard >> 1); // NOLINT(performance-no-int-to-ptr)
}

Guard guard_abbreviate(Guards *guards, Guard guard, unsigned limit) {
  if (!guard_larger_than(guards, guard, limit)) return guard;
  Guard *atom = map_get(&guards->abbreviations, key_of(guard));
  if (!atom) {
    atom = NEW(guards->arena, Guard);
    *atom = guard_atom(
        guards, (guard_depends(guards, guard) & ~(unsigned)(DEPENDS_DIVERGES | DEPENDS_RAISED | DEPENDS_FINITE)) |
                    DEPENDS_UNSEEN);
    map_put(guards->arena, &guards->abbreviations, key_of(guard), atom);
  }
  Guard abbreviated = *atom ^ (guard & 1U);
  // What the guard says of the rank stays in sight, or a long condition would hide a hang.
  enum { OF_RANK = DEPENDS_DIVERGES | DEPENDS_RANK, LARGEST_RANK_TEST = 4 };
  if ((guard_depends(guards, guard) & OF_RANK) != OF_RANK) return abbreviated;
  Guard needed = guard_keep(guards, guard, OF_RANK), enough = guard_not(guard_keep(guards, guard_not(guard), OF_RANK));
  if (guard_larger_than(guards, needed, LARGEST_RANK_TEST) || guard_larger_than(guards, enough, LARGEST_RANK_TEST))
    return abbreviated;
  return guard_or(guards, guard_and(guards, abbreviated, needed), enough);
}

void guards_abbreviations(const Guards *guards, void (*visit)(void *context, Guard atom, Guard formula),
                          void *context) {
  for (unsigned i = 0; i < guards->abbreviations.entries.count; i++) {
    MapEntry entry = guards->abbreviations.entries.items[i];
    visit(context, *(const Guard *)entry.value, (Guard)(uintptr_t)entry.key << 1);
  }
}

unsigned guards_work(const Guards *guards) { return guards->work; }
