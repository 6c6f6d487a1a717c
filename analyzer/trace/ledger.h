// The ledger: for each term of a loss, the reductions and scalings that it has been through.
#pragma once

#include "trace/mesh.h"

typedef enum {
  FORM_OPAQUE,  // from a forward pass that we could not follow: it may be a loss already
  FORM_SAMPLES, // one value or more for each sample
  FORM_REDUCED, // the batch axis is gone
  FORM_PENALTY, // computed from the parameters alone, so the same on every rank
} Form;

typedef enum {
  ENTRY_START,
  ENTRY_MEAN,         // over this rank's batch
  ENTRY_SUM,          // over this rank's batch
  ENTRY_LAST_MEAN,    // over an axis counted from the end, which is the batch if there is no other
  ENTRY_LAST_SUM,     // likewise
  ENTRY_AXIS_MEAN,    // over the last axis of the tensor `amount`
  ENTRY_MULTIPLY,     // by `amount`
  ENTRY_DIVIDE,       // by `amount`
  ENTRY_GLOBAL_BATCH, // divided by `amount`, which the program says is the global batch size
  ENTRY_ACCUMULATE,   // the framework divides by `amount`, the number of passes that it accumulates for a step
  ENTRY_RANK_SUM,     // the value is summed over ranks, unseen by autograd
} EntryKind;

typedef struct Entry {
  EntryKind kind;
  Form form;       // after this entry
  bool unsure;     // a reduction whose input may not have been the whole batch, or a start in which W may be hidden
  bool presumed;   // of a start: the loss depends on W, which is taken not to scale it
  bool names_axis; // a reduction that was told its axis, so its input was no scalar
  bool of_tokens;  // a mean that leaves out the labels of padding
  bool implicit;   // the framework does it unasked
  Place place;
  const Thing *amount;
  const char *remark; // what the framework's model has to add, or NULL
  const struct Entry *previous;
} Entry;

typedef struct {
  Guard guard;
  bool detached; // no gradient flows through it
  const Entry *last;
} Term;

typedef struct {
  unsigned count;
  Term terms[];
} Ledger;

// What a value was divided by, apart from W, b and constants.
typedef enum {
  DIVISOR_NONE,
  DIVISOR_PASSES,    // the number of passes that add up in one step, which cancels
  DIVISOR_OWN_TOTAL, // a total of this rank's own batch, such as its number of tokens
  DIVISOR_UNKNOWN,
} Divisor;

// The c in "this = c x the mean over a rank's batch", as exponents in halves.
typedef struct {
  int world, batch;
  AxisPowers axes;
  bool world_known; // false where W entered in a way that we could not follow
  bool is_mean;     // the batch exponent is known to be 0, as far as `divisor` allows
  bool is_summed;   // a sum over the batch that nothing divides
  bool batch_sure;  // the reduction was over the whole batch, so a negative batch exponent is real
  bool multiplied_by_unknown;
  Divisor divisor;
  // The rules take no count from the data for b. Those that grow with b are in `counted`, which adds to `batch`.
  int counted;
  bool batch_known;                              // whether `batch + counted` is the whole exponent
  const Entry *last_mean, *last_sum, *last_axis; // the latest ENTRY_LAST_MEAN, ENTRY_LAST_SUM, and either
  const Entry *start, *reduction, *rank_sum, *accumulation;
  const Entry *world_division, *batch_division, *axis_division, *world_multiplication; // the last of each
} Factor;

// `batch` is the batch size per rank as the loader was given it, or NULL.
Factor factor_of(const Term *term, const Thing *batch);
// Takes a further multiplication or division into account.
void factor_apply(Factor *factor, const Entry *entry, const Thing *batch);
// The whole exponent of b in a scalar loss, in halves, where `batch_known` holds.
int factor_batch(const Factor *factor);
// Positive where it grows with the ranks along the data axes, negative where it shrinks, and else 0.
int factor_ranks(const Factor *factor);
// Whether the size of some axis of a mesh is left in it, beside W.
bool factor_has_axes(const Factor *factor);
// Whether it makes the value smaller by a plain number, which after a sum over ranks may be W written out.
bool entry_may_divide_by_world(const Entry *entry);
// Whether `number` is the batch size, per rank or global.
bool number_is_batch(const Thing *number, const Thing *batch);
// The factor of the number that is a total of this rank's tokens; or NULL.
const Thing *token_count_in(const Thing *amount);
// Text such as "W", "1/W" or "W*b".
const char *factor_text(Arena *arena, int world, int batch);
// The same for the factor's powers of W and of a mesh's axes, as "size(dp_shard)/b".
const char *factor_axes_text(Arena *arena, const Factor *factor, int batch);
// What the symbols in that text stand for, to follow "for".
const char *factor_legend(const Factor *factor);
