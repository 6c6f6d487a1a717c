// Guards: the conditions under which something happens, as formulas over atoms.
// They are binary decision diagrams, so equal formulas are equal numbers and no path is ever enumerated.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What a value or a condition is computed from.
enum {
  DEPENDS_CONFIG = 1 << 0,         // something that the user configures
  DEPENDS_UNSEEN = 1 << 1,         // code that we cannot see
  DEPENDS_WORLD = 1 << 2,          // the world size
  DEPENDS_RANK = 1 << 3,           // the global or the local rank
  DEPENDS_LOOP = 1 << 4,           // the pass of a loop
  DEPENDS_DATA = 1 << 5,           // this rank's own data
  DEPENDS_OUTPUT = 1 << 6,         // a forward pass that a gradient can flow back through
  DEPENDS_PARAMETERS = 1 << 7,     // a model's parameters, taken as values
  DEPENDS_GRADIENT = 1 << 8,       // their gradients
  DEPENDS_BATCH = 1 << 9,          // a whole batch
  DEPENDS_PIECE = 1 << 10,         // a piece of a tensor that a loop took, which may be one sample
  DEPENDS_SWITCH = 1 << 11,        // a setting whose name says that it turns distribution on or off
  DEPENDS_SHARD = 1 << 12,         // samples that no other rank has, with no reduction over ranks since
  DEPENDS_DIVERGES = 1 << 13,      // of a condition alone: it is true on some ranks and false on others
  DEPENDS_BACK_END = 1 << 14,      // a setting whose name says that it turns on a sharding engine
  DEPENDS_MEMORY = 1 << 15,        // the reals of an array, in C
  DEPENDS_GRADIENT_SIZE = 1 << 16, // such reals after a reduction over ranks
  DEPENDS_RANK_SLICE = 1 << 17,    // this rank's slice of a collection
  DEPENDS_ENTROPY = 1 << 18,       // chance that no seed governs, so each process has its own
  DEPENDS_FINITE = 1 << 19,        // a test for NaN or infinity
  DEPENDS_RAISED = 1 << 20,        // of a condition alone: it is true where an exception was caught
  DEPENDS_CLOCK = 1 << 21,         // this process's clock
  DEPENDS_RESUMED = 1 << 22,       // the step or the epoch that a checkpoint holds
  // No condition keeps those below.
  DEPENDS_STORED = 1 << 23,   // the content of a checkpoint
  DEPENDS_UNEVEN = 1 << 24,   // a collection whose length differs from rank to rank
  DEPENDS_DEALT = 1 << 25,    // with that, by whole files or the rest of a stream, and not just by one sample
  DEPENDS_NORM = 1 << 26,     // a norm of gradients, or another number that sums many of them up
  DEPENDS_NORMS = 1 << 27,    // such a number, summed over the replicas
  DEPENDS_COIN = 1 << 28,     // a number from a generator that was not seeded alike on all ranks
  DEPENDS_LEAF = 1 << 29,     // a constant tensor that asks for gradients, so that a backward pass accepts it
  DEPENDS_PROGRESS = 1 << 30, // a counter that is divided by a length
};
enum { DEPENDS_BITS = 23 };

typedef uint32_t Guard;
enum { GUARD_NEVER = 0, GUARD_ALWAYS = 1 };

typedef struct Guards Guards;

Guards *guards_new(void);
void guards_free(Guards *guards);
// True once the budget of work is spent. Every result from then on is meaningless.
bool guards_exhausted(const Guards *guards);
// True once two thirds of it are.
bool guards_run_low(const Guards *guards);
unsigned guards_work(const Guards *guards);

// A new condition, independent of all others.
Guard guard_atom(Guards *guards, unsigned depends);
Guard guard_and(Guards *guards, Guard a, Guard b);
// Whether both can hold at once.
bool guard_meets(Guards *guards, Guard a, Guard b);
// A small formula that equals `guard` wherever `care` holds.
Guard guard_simplify(Guards *guards, Guard guard, Guard care);
// Holds where `guard` does for some value of the atoms that have one of these dependencies.
Guard guard_forget(Guards *guards, Guard guard, unsigned depends);
// The same for the atoms that lack one of these dependencies.
Guard guard_keep(Guards *guards, Guard guard, unsigned depends);
// What is left of the guard where the atoms that have one of these dependencies are false.
Guard guard_deny(Guards *guards, Guard guard, unsigned depends);
unsigned guard_depends(const Guards *guards, Guard guard);
// Whether the formula has more than `limit` nodes.
bool guard_larger_than(Guards *guards, Guard guard, unsigned limit);
// Whether a greedy search, which makes no nodes, finds a path on which all of them hold. It reorders them.
bool guards_surely_meet(Guards *guards, Guard *all, unsigned count);
// A formula of more than `limit` nodes becomes an atom, the same one each time, that depends on unseen code.
Guard guard_abbreviate(Guards *guards, Guard guard, unsigned limit);

// Calls `visit` with each atom that guard_abbreviate has made and the formula that it stands for, oldest first.
void guards_abbreviations(const Guards *guards, void (*visit)(void *context, Guard atom, Guard formula), void *context);

// A guard that is no constant, taken apart at its newest atom. Atoms are numbered from 1 as they are made.
typedef struct {
  unsigned atom;
  Guard otherwise, then;
} GuardCases;

GuardCases guard_cases(const Guards *guards, Guard guard);
// The condition that is the atom with this number.
Guard guard_of_atom(Guards *guards, unsigned atom);

static inline Guard guard_not(Guard guard) { return guard ^ 1U; }

static inline Guard guard_or(Guards *guards, Guard a, Guard b) {
  return guard_not(guard_and(guards, guard_not(a), guard_not(b)));
}

static inline Guard guard_without(Guards *guards, Guard a, Guard b) { return guard_and(guards, a, guard_not(b)); }

static inline bool guard_implies(Guards *guards, Guard a, Guard b) { return !guard_meets(guards, a, guard_not(b)); }

Guard guard_select(Guards *guards, Guard test, Guard then, Guard otherwise);
