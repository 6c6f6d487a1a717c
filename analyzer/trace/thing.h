// Things: what a trace knows of the objects and numbers of a program.
#pragma once

#include "base/arena.h"
#include "base/name.h"
#include "source/datum.h"
#include "trace/convention.h"
#include "trace/guard.h"

typedef struct Thing Thing;

// A number can get its role late, as when it is passed as `world_size=`, so ask only when the run is over.
typedef enum {
  ROLE_NONE,
  ROLE_WORLD,     // W
  ROLE_RANK,      // the global or the local rank
  ROLE_RANK_TEST, // whether this is the first rank
  ROLE_BATCH,     // b, read from a tensor's shape
  ROLE_LAST_AXIS, // a size that includes the last axis of the tensor `operands[0]`
  ROLE_STEPS,     // the number of batches in a loader, which comes to `operands[0]`
} Role;

// What a rank, or a number of ranks, is counted over.
typedef enum { EXTENT_UNKNOWN, EXTENT_MACHINE, EXTENT_JOB } Extent;

// Exponents are counted in halves, so that square roots are exact.
enum { WHOLE = 2, MOST_POWERS = 8 };

typedef struct {
  const Thing *base;
  int halves;
} Power;

// A product of powers of things that are not products themselves.
typedef struct {
  unsigned count;
  Power powers[MOST_POWERS];
} Product;

typedef struct Holder {
  Thing *thing;
  bool sure; // false where unseen code was given the part, and may have kept it
  struct Holder *next, *next_sure;
  Thing *oldest; // the last of this list, which may be thousands long
} Holder;

// When a counter goes up by one, or a total is taken.
typedef struct {
  const struct Pass *pass;
  Guard guard;
} Tick;

struct Thing {
  unsigned id, depends;
  Role role : 8;
  Extent extent : 8;
  char operation;  // "*", "/" or "%", where that made it of its operands
  char arithmetic; // the same for "+", "-", "^" and, for floor division, "f" as well
  bool divides_a_loss : 1, counts_passes : 1;
  bool is_constant : 1;  // a number that stands in the source, or is computed from such alone
  bool tracked : 1;      // the subject of some event
  bool constructed : 1;  // made by a class that is called in sight, so nobody has wrapped it or set its mode unseen
  bool is_network : 1;   // a layer or a model
  bool is_any_part : 1;  // of a network: it stands for each layer, and for the whole
  bool has_new_part : 1; // a library's network in which the program has put a layer with weights
  bool is_blurred : 1;   // too many alternatives became this one value, which holds them
  bool is_total : 1;     // a sum over this rank's batch, so it grows with b
  bool of_tokens : 1;    // a mask that tells tokens from padding, or its total
  bool varies : 1;       // one of its fields is given a value that changes from pass to pass
  bool is_passed : 1;    // the user's code has given it to some call
  bool is_met : 1;       // by the walk over holders that is under way
  double constant;
  Place made_at;
  const Datum *preset;               // of a setting: its default, with the place that gives it; or NULL
  Name label;                        // the first name that the program gave it, or NULL
  const Product *product;            // NULL unless it is a product of other things
  const Thing *operands[2];          // what a number was computed from
  const struct Ancestors *ancestors; // once settled: all that may hold it, then all that surely does
  const Thing *group;                // of a rank that is counted within one
  const struct Spread *spread;       // of a group, a rank or a size on a mesh; or NULL
  const Tick *tick;                  // of a counter or a total; or NULL
  Holder *holders;                   // the objects and containers that it is a part of
};

// Puts `whole` at the head of its holders.
void thing_add_holder(Arena *arena, Thing *part, Thing *whole, bool sure);
// Declares that the thing gets no further holders, which makes the questions below quick.
void thing_settle(Arena *arena, Thing *thing);
// Whether `part` is `whole` or is held by it, at any depth. With `surely`, only along sure holders.
bool thing_within(const Thing *part, const Thing *whole, bool surely);
// Whether one of the two may be a part of the other.
bool thing_related(const Thing *a, const Thing *b);
// Whether its label follows one of these. The thing may be NULL.
bool thing_named(const Thing *thing, Conventions conventions);

Product product_of(const Thing *number);
// Multiplies `product` by `factor` to the power `halves`/2. Returns false if the result cannot be held.
bool product_multiply(Product *product, const Product *factor, int halves);
// The exponent of W, in halves.
int product_world(const Product *product);
// Whether W is hidden in one of the bases, as in `W + 1`.
bool product_hides_world(const Product *product);
// Whether the two are known to be one number.
bool number_same(const Thing *a, const Thing *b);
