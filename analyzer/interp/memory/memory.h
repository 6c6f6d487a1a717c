// The storage of C programs, and the training that shows in how numbers flow through it.
//
// With no autograd, a gradient is known by its use: it is computed from some weights, reduced over ranks, and added to
// those weights. So a number from an array carries its ledger as *strands*, and its origins hold *clues*.
#pragma once

#include "interp/training/training.h"

typedef struct Region Region;
typedef struct Strand Strand;

// A variable, a field or an allocation. All the reals of an array have one content, whatever their index.
struct Region {
  Value *base; // the pointer to its start, which is the subject of its events
  Slot content;
  Map parts;        // the pointers to its fields, and to the elements that have a constant index
  Guard made_on;    // the path on which it was made
  unsigned unknown; // what a part that nobody has written depends on
  unsigned items;   // how many elements have a constant index
  bool zeroed, is_array, is_parameter;
  bool parted;  // reached at several offsets, so that a write may leave the rest as it is
  bool many;    // stands for many allocations, such as one for each layer
  Value *model; // the framework's object that it is
  Origin *clue;
  const Strand *own;
  // What descent.c and order.c have seen of it.
  Region *copy_of;
  const Pass *computed_in;
  bool is_reduced, is_state, is_refilled, is_restarted, has_mode, is_trained;
  bool is_own_order; // each rank fills or shuffles a part of its own
  Event *permuted;   // its last shuffle, until somebody takes a share of it
  Value *optimizer;
};

typedef struct Pointer {
  Region *region; // NULL for one of several `members`
  Values members;
  Origin *picked;   // where the indices that led here came from
  unsigned depends; // and what they depend on
  Value *index;     // of an element; NULL where that is a constant
  Value *through;   // the pointer that an element was reached by
  const Event *used;
} Pointer;

typedef enum {
  CLUE_REGION,  // the content of `region`
  CLUE_COUNTER, // the counter of the loop of `pass`; `value` is its number of passes, or NULL
  CLUE_INDEX,   // `value` has picked an element
  CLUE_RANDOM,  // a draw from a generator in the state `value`
  CLUE_ENTROPY, // the clock, or another seed that no two ranks share
  CLUE_INPUT,   // a file, or a rank's share of the data
  CLUE_AGREED,  // another rank, or unseen code
  CLUE_SHARE,   // a scaling that may hold 1/W
  CLUE_FLAG,    // the training flag `region`
} ClueKind;

// The leaves of the origins that have no event.
typedef struct {
  Origin origin;
  ClueKind kind;
  const Pass *pass;
  Place place;
  Region *region;
  Value *value;
} Clue;

typedef VECTOR(const Clue *) Clues;

typedef struct Scaling {
  Event site;
  Value *by;
  bool divides;
  const Region *stored_in; // where the scaled value was first put, or NULL
  struct Scaling *previous;
} Scaling;

typedef struct {
  Event site;
  Value *input;
  Event *call; // the collective
  bool averages, scatters;
  bool is_read_in_parts, has_whole_norm; // what norm.c needs: a rank may read its own part; some path reduces the norm
  Map applied;                           // the guard of its steps so far, by the weights
} Reduction;

typedef enum {
  STRAND_REDUCED, // the result of `reduction`, times the `scalings`
  STRAND_OWN,     // what `region` held, plus `value` if that is set
  STRAND_MEAN,    // divided by the number of samples, `value`
  STRAND_SHARE,   // divided by W
} StrandKind;

struct Strand {
  Entry entry;
  StrandKind kind;
  Region *region;
  Value *value;
  Reduction *reduction;
  Scaling *scalings; // the latest first
};

typedef struct Memory {
  Value *library, *class_; // the module of the models, and the class of pointers
  Map globals, linked, operations, flag_owners, constants;
  Map norms;                 // by value: how far it is on the way to the gradients' norm
  Map validations;           // the set of forward passes whose names say that they do not train
  Values counts, split;      // the numbers that loops count up to, and those that are divided among the ranks
  Value *stream;             // on which the current code runs: NULL on the host, and None where we do not know
  bool has_streams;          // some call has run on one
  const Pass *lost_in;       // the outermost pass in which code was last lost
  VECTOR(Event *) forwards;  // that depend on a mode
  unsigned trained_forwards; // how many of them came before the last backward pass
  Origin *forward;           // of the pass that `forward_frame` is running
  const Frame *forward_frame;
  unsigned long forward_step;
} Memory;

// memory.c

Memory *memory_of(Machine *m);
// The pointer to a new region.
Value *region_new(Machine *m, Name label);
// A value that no test takes for None.
Value *memory_symbol(Machine *m, unsigned depends, Origin *origins);
// Applies `operation` to each place that `pointer` may point to. Its argument has a `pointer` with a `region`.
typedef Value *(*PlaceOperation)(Machine *m, Value *place, void *context);
Value *for_each_place(Machine *m, Value *pointer, PlaceOperation operation, void *context);
Value *memory_field(Machine *m, Value *pointer, Name name);
// With `is_offset`, the result is a pointer of its own, and no mere access.
Value *memory_element(Machine *m, Value *pointer, Value *index, bool holds_reals, bool is_offset);
typedef enum { READ_ANY, READ_INTEGER, READ_REAL } ReadKind;
Value *memory_read(Machine *m, Value *pointer, ReadKind kind);
void memory_write(Machine *m, Value *pointer, Value *value);
// Replaces the numbers of an array, and is no sign of training.
void memory_fill(Machine *m, Region *region, Value *value);
// Gives each number in `to` the `change` of its like in `from`, which may be NULL for none. Copies the pointers.
typedef Value *(*Change)(Machine *m, Value *number, Region *to, void *context);
void memory_transfer(Machine *m, Value *to, Value *from, Change change, void *context);
bool memory_is_pointer(const Value *value);
// The framework's object that a pointer leads to, or else the value itself.
Value *memory_model(Machine *m, Value *value);
Origin *clue_of_region(Machine *m, Region *region);

// flow.c

Origin *clue_new(Machine *m, ClueKind kind, Region *region, Value *value);
// Looks at no more than `limit` nodes of the origins.
Clues clues_of(Machine *m, Origin *origins, unsigned limit);
const Clue *clues_find(Clues clues, ClueKind kind);
// NULL for a term of another kind of ledger.
const Strand *strand_of(const Term *term);
const Strand *strand_new(Machine *m, Strand strand);
bool value_is_data(const Value *value);
// A number from an array with no strands, computed from these values.
Value *data_from(Machine *m, Value *first, Value *second);
// Adds a strand on the paths of `guard`.
void data_add(Machine *m, Value *data, const Strand *strand, Guard guard);
void data_add_all(Machine *m, Value *data, const Value *from, Guard guard);
// OP_FLOOR_DIVIDE divides integers. With `in_place`, the operator was one such as `+=`.
Value *flow_arithmetic(Machine *m, Operator op, Value *a, Value *b, bool in_place);
// What the path is, whichever thread or pass of a loop this is.
Guard flow_path(Machine *m);
Event flow_site(Machine *m);

// weight.c: what multiplying or dividing by a number does to a gradient.

typedef struct {
  int world_divisions;
  bool hides_world;        // W enters in a way that we cannot follow
  bool divides_by_unknown; // by a number that may stand for W
  Place divided_at;
  Value *batch; // the number of samples per rank that it divides by, or NULL
  Value *rate;  // what is left without those divisions, or NULL
} Weight;

Weight weight_of(Machine *m, Value *number, bool divides);
// Remembers how `result` was computed.
void weight_note(Machine *m, Operator op, Value *result, Value *a, Value *b);
void weight_note_split(Machine *m, Value *size);

// descent.c

// Returns whether storing `value` updates weights, and then records the step.
bool descent_recognise(Machine *m, Region *weights, Value *value);
// Records that an optimizer, or the one of `weights`, has the parameters of `model`.
void descent_optimize(Machine *m, Region *weights, const Thing *model, How how);

// norm.c

// `result` has been computed from the two, one of which is data.
void norm_follow(Machine *m, Operator op, const Value *result, const Value *a, const Value *b, bool in_place);
void norm_take_root(Machine *m, const Value *root, const Value *total);
// `result` is the greater or the lesser of `bounded` and something else.
void norm_bound(Machine *m, const Value *result, const Value *bounded);
// `sum` is the collective, if it adds the ranks' numbers up.
void norm_reduce(Machine *m, const Value *result, const Value *own, Event *sum);

// order.c

// A random number, from the generator whose state `generator` points to.
Value *order_draw(Machine *m, Value *generator);
// The same for a generator of the program's own, whose new state is the random number.
Value *order_advance(Machine *m, Value *generator);
void order_shuffle(Machine *m, Region *region, const Clue *random);
// Reading a shuffled array at an index that is made of the rank takes this rank's share of it.
void order_read(Machine *m, const Pointer *element);
// A random number is shown where it is first put into an array, and not in the helper that drew it.
void order_place_draw(Machine *m, Region *region, const Value *value);
// Returns whether the write is part of a shuffle.
bool order_recognise(Machine *m, const Pointer *element, Value *value);

// flag.c

Value *flag_read(Machine *m, Region *region, Value *value);
void flag_written(Machine *m, Region *region, Value *value);
void flag_tested(Machine *m, Value *value);
// A library's forward pass, whose mode its caller chooses.
void flag_forward(Machine *m, Region *owner, Guard training);
// The forward pass that the current code belongs to, or NULL.
Origin *flag_current(Machine *m);
// The forward passes since the last backward pass, which is now to be one of these `origins`.
Origin *flag_differentiate(Machine *m, Region *weights, Origin *origins);

// linking.c

// Code that we cannot see reads the arguments from `first` on, and writes through those that have a bit in `writable`.
Value *linking_unseen(Machine *m, const Arguments *arguments, unsigned first, uint64_t writable, bool is_library);

// parting.c

// What makes the number of passes of `for (i = start; i < stop; i += step)` differ by rank. `step` may be NULL.
unsigned parting_of_passes(Machine *m, Value *start, Value *stop, Value *step);
// Compares two reals.
Guard parting_compare(Machine *m, Operator op, Value *a, Value *b);
// Whether the number is computed from this rank's own samples, and from nothing that another rank has just sent.
bool parting_is_own(Machine *m, Value *number);

extern const Native memory_natives[], linking_natives[];
