// The trace: what one rank does, as a list of guarded events in the order in which they happen.
// A loop appears as two passes, or at times three, so that one meets what another left behind. One inside a later pass
// may appear as a single pass.
#pragma once

#include "base/map.h"
#include "source/launch.h"
#include "source/settings.h"
#include "trace/given.h"
#include "trace/how.h"
#include "trace/ledger.h"
#include "trace/statement.h"
#include "trace/summary.h"

// Each comment says which of an event's optional fields the kind uses.
typedef enum {
  EVENT_WORLD,       // more than one rank runs from here on
  EVENT_SHARD,       // `subject` hands each rank its own part of the data in `origins`
  EVENT_SHUFFLE,     // `subject` puts `other` in the order that the number `amount` decides
  EVENT_DRAW,        // a batch of `amount` samples per rank is taken from `subject`, or cut from it by chance
  EVENT_MODE,        // `subject` is put in train mode where `when` holds, and in eval mode elsewhere
  EVENT_LOAD,        // `subject` gets stored weights
  EVENT_FREEZE,      // the parameters of `subject`, or those in `origins`, stop taking gradients
  EVENT_PARAMETERS,  // the parameters of `subject` are asked for
  EVENT_FORWARD,     // `subject` runs on `origins`; autograd records it where `when` holds
  EVENT_BACKWARD,    // the loss with this `ledger` and these `origins` is differentiated, and only later divided by
                     // `amount`
  EVENT_WRAP,        // `other` takes charge of synchronising `subject`; with `amount`, it sums and divides by that
  EVENT_REDUCE,      // the gradients of `subject`, or else those in `origins`, are reduced over ranks
  EVENT_SCALE,       // gradients are multiplied or divided by `amount`
  EVENT_COMBINE,     // the value with this `ledger` is reduced over ranks
  EVENT_SHOW,        // the value with this `ledger` is printed or logged
  EVENT_OPTIMIZE,    // the optimizer `subject` is given the parameters in `origins`
  EVENT_RATE,        // `subject` is about to step at the rate `amount`
  EVENT_STEP,        // `subject` updates its parameters, from `ledger` if it was handed the gradients
  EVENT_PRODUCT,     // the program stores the product `amount`
  EVENT_WEIGH,       // `amount` is used as the weights of the samples
  EVENT_SCORE,       // the outputs in `origins` are compared with labels
  EVENT_INITIALIZE,  // `subject` gets random weights from the seed `amount`, which is NULL where nobody set one
  EVENT_COLLECTIVE,  // every rank of the group `subject` (NULL: of the job) must make this call; `word` names it.
                     // With `other`, it is one only under the engine that the program configures there
  EVENT_LAUNCH,      // a collective starts to write `subject`, and is done once the handle or stream `other` is
  EVENT_WAIT,        // the host, or else the stream `other`, waits for the handle or stream `subject` (NULL: for all)
  EVENT_USE,         // `subject`, which some collective has written, is read on the host, or else on the stream `other`
  EVENT_CLEAR,       // the gradients of `subject`, or else those in `origins`, are thrown away
  EVENT_CLIP,        // the gradients in `origins` are clipped at `amount`; `subject` is the engine that does it
  EVENT_LOSS_SCALE,  // the loss scaler `subject`, which is on where `when` holds, works for the optimizer `other`
  EVENT_SWEEP,       // `subject` goes through all of its data, in the order that the seed `amount` decides;
                     // or through the one shard that the sampler `other` gives every rank
  EVENT_PERMUTE,     // something is put in the order that the seed `amount` decides
  EVENT_IDENTIFY,    // the rank `amount` names this process, as one of `other`
  EVENT_NORMALIZE,   // `subject` normalises over its batch
  EVENT_STEER,       // the number `amount` decides how training goes on
  EVENT_SAVE,        // the file `amount` is written, with `origins` in it
  EVENT_TAPE,        // the gradient tape `subject` starts, stops or is asked
  EVENT_EXPAND,      // a vector and a column are broadcast into a square
  EVENT_HAZARD,      // an operation that the framework refuses, or that misfires, where `when` holds. HOW_SHARE is
                     // a rank's total over the length of `other`, and HOW_SUM what may make that of all ranks of one
  EVENT_DISBAND,     // the process group is destroyed
  EVENT_SCHEDULE,    // `subject` sets the rate of the optimizer `other` over `amount` advances; `word` is its shape,
                     // which is only a setting's default unless `when` holds
  EVENT_ADVANCE,     // the schedule `subject` advances `amount` times, or else once
  EVENT_PROGRESS,    // a rate is set by hand, from the count `other` as a part of the length `amount`
  EVENT_STORE,       // the state of `subject` is taken for a checkpoint
  EVENT_RESTORE,     // `subject`, which is no model, gets stored state; NULL for all that an engine holds
  EVENT_RESUME,      // the step or the epoch `subject` is read from a checkpoint
  EVENT_CAST,        // the weights of `subject` get the type `word`, or new memory with nothing in it
  EVENT_AUTOCAST,    // what follows computes in the type `word`, where `when` holds
  EVENT_PARTITION,   // `subject` is cut into shards over the group `other`; where `when` holds, as new parameters
  EVENT_BUFFER,      // the network `subject` registers the buffer `other`, or writes `origins` into it
  EVENT_SAMPLE,      // random numbers are drawn from the seed `amount`, or with the key `subject`
  EVENT_FORK,        // each of the `amount` workers of the loader `subject` gets a copy of the data set `other`
  EVENT_JOIN,        // no rank's own number of batches ends a loop any more
  EVENT_FILE,        // the path `amount` is made; or is asked for, and is there where `when` holds
  EVENT_UNSEEN_CALL, // code that we cannot see runs on some ranks, and may hold the collective that the others are in
  EVENT_WATCH,       // a bystander gets `subject`, and may set its learning rate or weights
  EVENT_ESCAPE,      // code that we cannot see gets `subject`
  EVENT_KIND_COUNT,
} EventKind;

typedef struct Event Event;

// The events that a value was computed from, as a graph that values share.
typedef struct Origin {
  Event *event; // may be NULL
  struct Origin *left, *right;
  bool detached; // no gradient flows to anything below
  unsigned visit;
} Origin;

typedef struct {
  Place place;
  bool counted;            // over a range of numbers
  const struct Node *node; // that stands at `place`
  const Thing *count;      // how many of them
  const Thing *end;        // the number at which they stop
  Guard test;              // of a `while`, in its last pass
  unsigned depends;        // of what decides its length
  bool is_eager; // in a generator that was run to its end at once, although the program takes items one by one
} Loop;

typedef struct Pass {
  const Loop *loop;
  unsigned number;
  const struct Pass *outer;
  Guard path;      // at its start
  unsigned things; // how many had been made by then
  Guard is_last;   // where a test of the counter has shown that no other follows
} Pass;

// The calls in the user's code that lead to an event, innermost first.
typedef struct CallSite {
  Place place;
  const struct Node *node; // that stands at `place`; may be NULL
  const struct CallSite *caller;
  Place decorator; // of the function that is called, if its code is not in sight
} CallSite;

// What a rule may find missing, and so what code that we do not follow may do.
typedef enum {
  EFFECT_MODE,      // sets a model's mode
  EFFECT_CLEAR,     // clears the gradients of an optimizer
  EFFECT_RESEED,    // gives a sampler a new order
  EFFECT_FILL,      // gives an optimizer's parameters gradients
  EFFECT_SYNC,      // reduces them over ranks
  EFFECT_SCALE,     // multiplies or divides them
  EFFECT_UNSCALE,   // takes a loss scale out of them
  EFFECT_DRIVE,     // works a loss scaler, a tape or a strategy
  EFFECT_SEED,      // seeds the random generators
  EFFECT_WAIT,      // waits for a collective's handle
  EFFECT_RESTORE,   // sets a model's weights
  EFFECT_REBUILD,   // swaps a model's layers, wraps it, or shards a loader
  EFFECT_RATE,      // sets an optimizer's learning rate, or takes a number for one
  EFFECT_BACKWARD,  // differentiates a result
  EFFECT_ADVANCE,   // advances a schedule
  EFFECT_RESUME,    // gives stored state to what is no model
  EFFECT_RANK_TEST, // lets only some ranks go on
  EFFECT_COUNT
} Effect;
enum { ALL_EFFECTS = (1 << EFFECT_COUNT) - 1 };

struct Event {
  EventKind kind;
  unsigned index;
  unsigned run; // 0 for the main script; then one for each function that nothing called
  Guard guard, when;
  Place place;
  const CallSite *calls;
  const Statement *statement; // NULL in a framework's own set-up
  const Pass *pass;
  const Thing *subject, *other, *amount;
  How how;
  Name word; // the model's own for `how`, or NULL
  const Ledger *ledger;
  Origin *origins;
  unsigned depends;      // of the value that gave it its origins
  unsigned computed_at;  // how many events had happened when arithmetic made that value; 0 if we do not know
  const Thing *feeds;    // of a change to a copy of the gradients: the one optimizer that gets this copy; or NULL
  const Event *outer;    // the forward pass that this happens in
  const Thing *input;    // of a forward pass: its first argument; or NULL
  Answer uses_mode;      // of a forward pass: whether the model behaves differently in eval mode
  Place entered_at;      // of a forward pass: the call from outside the model, which may be of a method
  bool is_of_derived;    // a reduction or a scaling of parameters, or of a function of the gradients such as their norm
  bool has_unseen_input; // of a forward pass: it runs on something just as unseen code gave it
  bool only_computes;    // of an escape: the call is for its result, and is not named for training or validating
  bool may_sum;          // of a forward pass: its code speaks of a loss that is summed
  bool discarded;        // of a forward pass: the program drops its result
  bool goes_to_training; // of a draw: unseen code that is named for training gets the batch
  bool is_in_a_data_set; // of a permute: it orders only something that a sharded data set holds
  unsigned ruled_out;    // of an escape: a bit for each effect that the code is known not to have
  // Filled by trace_finish: where a backward pass differentiates this event's result, and where it uses it at all.
  Guard differentiated, used_in_training;
};

typedef VECTOR(const Event *) Events;

typedef struct {
  Place place;
  const char *reason;
  bool over_budget;
} LostSight;

// Code that we cannot see has kept a rule from reporting.
typedef struct {
  const char *rule;
  Place place;
  const char *reason;
} Silence;

typedef struct {
  Guard test;
  Place place;
  const struct Scope *scope;
  unsigned events; // how many had happened
  const Pass *pass;
  Guard path;
  bool has_two_sides;
  bool leaves_loop; // on one of its sides
} Branch;

// An `if` on the rank, which an earlier test of the rank has decided on this path.
typedef struct {
  Place statement, test;
  Guard path;
  bool holds;
} RepeatedTest;

// A condition that holds in one pass of every `length`, or in all the others.
typedef struct {
  Guard test;
  const Thing *length;
  const Thing *count; // where the test holds unless this is a multiple of the length; or NULL
  const Pass *pass;
} Period;

// A condition that compares a counter with a number.
typedef struct {
  Guard test;
  const Thing *counter, *bound;
} Limit;

// A `break`, a `continue`, or a `return` of the user's.
typedef struct {
  Guard guard, before; // its paths, and those of the `if` around it
  Place place;
  unsigned events, run; // how many events had happened
  const Pass *pass;
  const CallSite *calls;
  bool is_break;
} Exit;

// A handler in the user's `try` statement, after which the program goes on.
typedef struct {
  Guard caught;
  Place place;
  unsigned first, last, end; // the events of the body are those from `first` to `last`; the handlers' end at `end`
  const Pass *pass;
} Handler;

typedef struct {
  const Thing *rank;
  Guard is_not_first;
} RankTest;

// A test for one rank other than the first.
typedef struct {
  const Thing *rank;
  Guard holds;
} RankPick;

struct Trace {
  Arena *arena;
  Guards *guards;
  const Settings *settings;
  VECTOR(Event *) events;
  Events of_kind[EVENT_KIND_COUNT];
  VECTOR(LostSight) lost;
  VECTOR(LostSight) left_out; // what a limit kept from the rules
  VECTOR(Silence) silences;   // filled while the rules run
  VECTOR(Guard) dead_ends;    // paths that an exception ends, although later events may seem to happen on them
  VECTOR(Branch) branches;    // the user's `if` statements
  VECTOR(RepeatedTest) repeated_tests;
  VECTOR(Period) periods;
  VECTOR(Limit) limits;
  VECTOR(Exit) exits; // those that only some ranks take
  VECTOR(Handler) handlers;
  const Source *program;     // the entry point
  bool is_snippet;           // it looks cut out of a program
  Launches *launches;        // ask trace_launch
  VECTOR(Place) launch_uses; // the calls that do what they do because of the launch's back end
  VECTOR(RankTest) rank_tests;
  VECTOR(RankPick) rank_picks;
  Given given;
  const char *incomplete;
  unsigned long steps; // the work that the run took
  unsigned visit;
  // An expression for one of the things, as the statement would write it, with at least so many members in it.
  Naming (*find_name)(Trace *trace, const Statement *statement, Things wanted, unsigned least_depth);
  // A variable, or a field of one, that holds the job's size (ROLE_WORLD) or its rank (ROLE_RANK) there; or NULL.
  const char *(*find_number)(Trace *trace, const Statement *statement, Role role);
  const struct Updates *updates; // worked out on first use
  Map announced;                 // likewise, by forward pass
  const struct Cycles *cycles;   // likewise
  Guard together;                // likewise, for the run before `together_run`
  unsigned together_run;
};

Trace *trace_new(const Settings *settings);
// Appends a copy of `event`.
Event *trace_add(Trace *trace, const Event *event);
// Notes that a limit keeps the code at `place` from the rules. The reason is a literal.
void trace_leave_out(Trace *trace, Place place, const char *reason);
// Ends the recording, and works out which events feed training.
void trace_finish(Trace *trace);

// How the project's scripts start this program: the ranks, the machines, and the place of the command.
Launch trace_launch(const Trace *trace);

// Whether some call was not followed for its cost.
bool trace_is_cut_short(const Trace *trace);
// Whether a framework's model trains a stand-in in this run, in order to call the hooks of a callback.
bool trace_is_made_up(const Trace *trace, unsigned run);

const char *event_kind_name(EventKind kind);
// The word for its manner, which for a collective is the name of the call. Never NULL.
const char *event_word(const Event *event);
bool place_same(Place a, Place b);
bool place_within(Place inner, Place outer);
// Whether they lie in different passes of one loop.
bool events_in_two_passes(const Event *first, const Event *again);
// Whether `pass` is `outer` or lies inside it.
bool pass_within(const Pass *pass, const Pass *outer);
// Whether it, or a pass around it, is not the first of its loop.
bool pass_is_later(const Pass *pass);
// The outermost pass around `pass` that lies inside `within`, or else the outermost of all. Both may be NULL.
const Pass *pass_outermost(const Pass *pass, const Pass *within);
// Whether the call at that place leads to the event.
bool event_is_called_through(const Event *event, Place call);

// The events of one kind among `origins`. With `differentiable`, only those that a gradient reaches.
Events trace_origins(Trace *trace, Origin *origins, EventKind kind, bool differentiable);

#define EACH_EVENT(name, trace, kind)                                                                                  \
  for (const Event *const *name##_at = (trace)->of_kind[kind].items, *name = NULL; /* NOLINT(bugprone-macro-*) */      \
       name##_at && name##_at < (trace)->of_kind[kind].items + (trace)->of_kind[kind].count && ((name) = *name##_at);  \
       name##_at++)
