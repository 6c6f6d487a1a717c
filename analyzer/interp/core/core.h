// The interpreter's state, and its values, calls and loops. It knows neither Python's builtins nor C.
//
// There is one state, never copied. `path` is the guard under which the current statement runs: a write merges the
// new value with the old under it, and a read selects the alternatives that it allows.
#pragma once

#include "interp/core/hooks.h"
#include "interp/core/options.h"

typedef enum { SCOPE_MODULE, SCOPE_CLASS, SCOPE_FUNCTION } ScopeKind;

struct Scope {
  ScopeKind kind;
  Map slots;
  Scope *parent;
  const Module *module;
  Value *owner;          // the module or the class
  const Node *lazy_body; // statements that run only when a name that they bind is asked for
  struct Shaped *shaped;
  Map forced;    // names whose statements have run
  Map redirects; // names declared global or nonlocal, and their scopes
  Values stars;  // imports of "*"
};

// Receives the items of an iteration, one call each. It may narrow the path.
typedef struct {
  void (*visit)(Machine *m, Value *item, void *context);
  void *context;
} Visitor;

typedef struct {
  Guard entry, broken, continued;
  Statement *statement;
} LoopExits;

typedef struct Frame {
  Scope *scope;
  Value *function, *receiver;
  struct Frame *caller;
  GuardedValues results;
  unsigned exits; // how many `return`, `break` and `continue` statements have run
  LoopExits *loop;
  Value *collection;  // what the running comprehension fills
  bool consumer_left; // on some path, the loop over this generator has ended
  bool has_yielded;
  const Visitor *consumer; // where a generator's items go
  const CallSite *calls;
  Place called_at;
  const Node *call_node;
  Guard entry;
  Name assigned;             // the variable whose value is being computed
  unsigned depth, draws;     // `draws`: how many batches had been drawn before the call
  unsigned things, forwards; // how many there were when it was called
  unsigned long step_limit;  // past it, calls into the user's code are lost
  unsigned long first_step;
  unsigned long lent_steps; // what the consumer of a generator took
  // Past each, calls with that purpose or a lesser one are lost; 0 where this call has a greater one.
  unsigned long limits[PURPOSE_TRAINING];
} Frame;

// Names that the interpreter itself looks up.
typedef struct {
  Name init, new_, call, iter, next, enter, exit, getitem, setitem, getattr, getattribute, len, name, dict, class_,
      post_init, bool_, get, set, star, mode_word, around_call, step, rate, device, intrinsics;
} SpecialNames;

// What a setting's default says to an atom.
typedef struct {
  Answer answer;
  bool stays_open; // no default is in sight, or it has to do with checkpoints
} UsualAnswer;

struct Machine {
  Arena *arena;
  Guards *guards;
  Trace *trace;
  const InterpretOptions *options;
  const Module *entry;
  Dialect dialect;
  SpecialNames names;

  Guard path;
  Guard ended;     // where an exception has ended the current statement
  Guard recording; // where autograd is on
  bool immutable;  // `x /= y` makes a new tensor
  Frame *frame;
  Place place;      // in the user's code
  const Node *node; // that stands there; may be NULL
  Statement *statement;
  const Pass *pass;
  const Event *forward;
  Origin *forward_origins;
  unsigned forward_depth, construction_depth, definition_depth, nesting, run, things, milestones, counted_work;
  unsigned progress_event; // the index of the last event that was no escape
  bool runs_eagerly, result_dropped;
  bool has_own_samples;  // the forward pass that is running is a replica's
  Name unseen_callee;    // its own name, whatever it was imported as
  bool is_watched;       // the unseen code that is being called is a bystander
  Value *unseen_owner;   // the object or the library that it belongs to; may be NULL
  unsigned ruled_out;    // what that code leaves alone
  const Node *discarded; // the call whose result the current statement drops
  unsigned long last_milestone, last_backward, last_collective;
  const Frame *stepper;          // in a large program, the call that will step after the last backward pass; or NULL
  unsigned long passes_end;      // the step until which it may make further ones
  unsigned long steps, progress; // `progress`: the step at which something last happened that a rule looks at

  unsigned long side_road_end;       // the step at which the side road that is being run has had its share; or 0
  VECTOR(UsualAnswer) usual_answers; // by atom

  Value *absent, *none, *yes, *no, *world, *batch;
  Value *last_quotient; // of a counter and a length
  Value *opaque_class, *slice_class;
  Scope *builtins;
  Map modules, literals, natives, libraries, called, reported, import_results, accounts, descents, spellings;
  VECTOR(const Override *) overrides; // the later wins
  Map flags;                          // of Flag, by their spelling with no leading dashes
  Map summaries, method_owners, stand_ins, intrinsic_calls, streams, side_roads_that_matter;
  Map globals;           // by module: the names that its functions declare so
  Map fields;            // by the body of a class: the statements that declare or assign each name
  Map rows;              // by tensor: the size of its first axis, where that is the batch
  Values classes_in_use; // of which an instance has been made
  Values shared_lengths; // of the loaders that are split over the ranks
  uint16_t walks;
  unsigned searches, renewals, partings, opened_partings;
  bool is_summarising, is_in_setattr;
  bool is_amending;     // what is being assigned still holds the old value, as after `x += y` or `x *= y`
  bool keeps_test_open; // no default decides the test that is being evaluated
  bool is_in_a_step;    // of an optimizer that the user wrote, whose arithmetic is no step of its own
  struct Memos *memos;
  struct Memory *memory;   // made when storage is first used
  Value *made_up_instance; // on which a method that nothing calls is being run
  Values definitions;      // the functions and classes of the entry file
};

// The innermost frame that is not a framework model's, or else the outermost.
static inline Frame *machine_user_frame(const Machine *m) {
  Frame *frame = m->frame;
  while (frame->caller && frame->scope->module->source->is_model) frame = frame->caller;
  return frame;
}

static inline bool machine_in_model(const Machine *m) { return m->frame->scope->module->source->is_model; }
static inline bool machine_can(Machine *m, Guard guard) { return guard_meets(m->guards, m->path, guard); }
static inline bool machine_must(Machine *m, Guard guard) { return guard_implies(m->guards, m->path, guard); }

// choice.c: values with guarded alternatives.

// Guards are abbreviated beyond these sizes, so that no program makes them grow without bound.
enum { LARGEST_GUARD = 24, LARGEST_PATH = 48 };
// The condition itself, or a stand-in for it where it would make the path too large.
Guard branch_condition(Machine *m, Guard condition);
// The union of two paths that both began as `entry`.
Guard branch_join(Machine *m, Guard entry, Guard a, Guard b);

Value *choice_of(Machine *m, GuardedValues alternatives);
Value *choice_between(Machine *m, Guard test, Value *then, Value *otherwise);
// One of the items, we don't know which.
Value *choice_among(Machine *m, GuardedValues items);
// Where one alternative is the program's options and the others come from unseen code, that one; else the choice.
Value *choice_of_settings(Value *choice);
// Leaves out the alternatives that the path excludes.
Value *choice_narrow(Machine *m, Value *value);
void slot_write(Machine *m, Slot *slot, Value *value);
void slot_remove(Machine *m, Slot *slot);
// Returns the slot, made if need be.
Slot *slot_in(Machine *m, Map *slots, const void *key);
// Changes a tensor in place, for everyone who holds it.
void value_replace(Machine *m, Value *tensor, Value *replacement);

// Runs an operation once for each alternative of a value, under that alternative's guard:
//   Split split = split_begin(m, value);
//   while (split_next(&split)) split_give(&split, operation(m, split.value));
//   return split_end(&split);
typedef struct {
  Machine *machine;
  Value *whole, *value;
  unsigned next;
  Guard entry, branch, exit;
  GuardedValues results;
  // Whether the operation does the same with this alternative on any path, which spares making one. May be NULL.
  bool (*needs_no_path)(const Value *alternative, const void *context);
  const void *context;
} Split;

Split split_begin(Machine *m, Value *value);
bool split_next(Split *split);
void split_give(Split *split, Value *result);
Value *split_end(Split *split);

// scope.c: names.

Scope *scope_new(Machine *m, ScopeKind kind, Scope *parent, const Module *module);
// False where no statement of a lazy scope binds or declares the name.
bool scope_may_bind(Machine *m, Scope *scope, Name name);
// The name's slot in this very scope, after running the statements that bind it; or NULL.
Slot *scope_find(Machine *m, Scope *scope, Name name);
Value *scope_read(Machine *m, Scope *scope, Slot *slot);
// NULL where nothing binds the name.
Value *name_find(Machine *m, Scope *start, Name name);
Value *name_read(Machine *m, Name name);
void name_write(Machine *m, Name name, Value *value);
// Evaluates a node of another scope, outside all loops and conditions, as if that had been done earlier.
Value *evaluate_earlier(Machine *m, Scope *scope, const Node *node);
// Turns the constants among these slots into settings, since unseen code may have overwritten them.
void forget_constants(Machine *m, Map *slots);
void name_redirect(Machine *m, Name name, bool global);

// statement.c

void execute(Machine *m, const Node *node);
bool block_ends_in_raise(const Node *block);
// Ends the current path as an uncaught exception does.
void end_path(Machine *m);

// Makes `node` the current place, unless it is in a framework's model.
static inline void machine_at(Machine *m, const Node *node) {
  if (machine_in_model(m)) return;
  m->place = (Place){m->frame->scope->module->source, node->span};
  m->node = node;
}

// loop.c, context.c

void execute_for(Machine *m, const Node *node);
void execute_while(Machine *m, const Node *node);
void execute_with(Machine *m, const Node *node);
// What a context manager makes of the function that it decorates. `function` may be NULL.
Value *context_decorate(Machine *m, Value *manager, Value *function);
void execute_try(Machine *m, const Node *node);
void iterate(Machine *m, Value *iterable, const Visitor *visitor);
Value *iterator_of(Machine *m, Value *iterable);
// Some item of an iterator. A generator runs to its end the first time.
Value *iterator_next(Machine *m, Value *iterator);
// All the items, as a new list.
Value *iterable_to_list(Machine *m, Value *iterable);

// Makes the value a counter that goes up by one here.
void counter_ticks(Machine *m, Value *counter);

// budget.c

bool budget_is_too_deep(const Machine *m);
// Whether the program has proved large enough to economise on what rarely matters.
bool budget_is_tight(const Machine *m);
// Whether the running function has gone so far beyond its limit, with no call to refuse, that it is left.
bool budget_abandons(const Machine *m);
// Whether a loop over a list should leave out its remaining items.
bool budget_cuts_loops(const Machine *m);
Purpose budget_purpose(Machine *m, const Value *function, const Arguments *arguments);
// Why this call cannot be followed, or NULL. The text is a literal.
const char *budget_refusal(Machine *m, const Value *function, const Value *receiver, Purpose purpose);
// Whether it saves or validates again, which adds nothing to a recipe.
bool budget_recipe_has_seen(Machine *m, const Value *function);
// Sets the limits of a new frame, which starts with its caller's.
void budget_grant(Machine *m, Frame *frame, Purpose purpose);
// Takes the shares of so many later calls off the limit of this frame, and returns what is to be put back.
unsigned long budget_reserve(Machine *m, unsigned later_calls);
// A run that has proved to train gets more steps.
void budget_note_backward(Machine *m);
// A large one gets more again at its first step, for what follows that and for a second pass.
void budget_note_step(Machine *m);
// Ends a call that began at `from_step`.
void budget_charge(Machine *m, const Value *function, unsigned long from_step);
// Whether the function has run several times and done nothing that a rule looks at.
bool budget_found_idle(Machine *m, const Value *function);

// Whether passes with no gradient through this function have cost enough, since they all show the same.
bool budget_skips_inference(Machine *m, const Value *function);
void budget_charge_inference(Machine *m, const Value *function, unsigned long from_step);

// What a function's summary and account are kept under. One decorator's wrappers do as different things as they wrap.
static inline const void *function_key(const Value *function) {
  return function->closure.is_wrapper ? (const void *)function : function->closure.function;
}

// side_road.c
void side_road_note(Machine *m, const Test *test);
// What is left of a test once the defaults have answered it, in a run that takes them.
Guard side_road_decide(Machine *m, Guard test);
// In such a run, the text that a setting is by default; any other value as it is.
Value *side_road_text(Machine *m, Value *value);
// Whether such a run has a negative default for it, so that `x > 0` is another test than `x`.
bool side_road_is_negative(const Machine *m, const Value *setting);
// Whether such a run takes both sides of the `if` statement all the same.
bool side_road_matters(Machine *m, const Node *statement);
// Runs the side of an `if` that is taken where `test` holds.
void execute_branch(Machine *m, Guard test, const Node *branch);
// Whether the call comes too late in a side road. One that trains or validates makes a main road of it.
bool side_road_refuses(Machine *m, const Value *function, Purpose purpose);

// summary.c: what a function may do, without running it.

Purpose summary_purpose(Machine *m, const Value *function, const Arguments *arguments);
// Whether its own code calls what it is given or looks up, as a factory and a decorator's wrapper do.
bool summary_dispatches(const Machine *m, const Value *function);
bool summary_may_train(Machine *m, const Value *function);
bool summary_may_record(Machine *m, const Value *function, EventKind kind);
bool summary_calls_unseen(Machine *m, const Value *function);
// A bit for each effect that the code in sight does not have.
unsigned summary_rules_out(Machine *m, const Value *function);
// The argument that every `return` gives back; or NULL.
Value *summary_returned_argument(const Value *function, const Arguments *arguments);
// Forgets the constants that a call may overwrite, among the globals and the fields of `receiver`, which may be NULL.
void summary_forget_writes(Machine *m, const Value *function, Value *receiver);

// call.c, bind.c

Value *call(Machine *m, Value *callee, const Arguments *arguments);
// Either argument may be NULL.
Value *call_with(Machine *m, Value *callee, Value *first, Value *second);
Value *call_method(Machine *m, Value *receiver, Name name, const Arguments *arguments, bool discarded);
Arguments arguments_after(Machine *m, Value *first, const Arguments *rest);
// What a caller that we cannot see may give: a setting, or any object.
Value *value_from_outside(Machine *m);
// A new scope for a call of `function`, with its parameters bound.
Scope *arguments_bind(Machine *m, Value *function, const Code *code, const Arguments *arguments);
void generator_run(Machine *m, Value *generator, const Visitor *consumer);
void generator_yield(Machine *m, Value *item);
Value *function_define(Machine *m, Function *function);
Value *decorate(Machine *m, Value *definition, Nodes decorators);

// mentions.c. The words are separated by "|", and are looked for in the text of ir/spelling.h.

bool node_mentions(Machine *m, const Source *source, const Node *node, const char *words);
bool function_mentions(Machine *m, const Value *function, const char *words);

// list.c

Value *list_new(Machine *m);
Value *list_pair(Machine *m, Value *first, Value *second);
void list_append(Machine *m, Value *list, Value *item);
void list_extend(Machine *m, Value *list, Value *iterable);
// Whether we know exactly which items it has on this path.
bool list_is_exact(Machine *m, const Value *list);
typedef enum { DICT_KEYS, DICT_VALUES, DICT_ITEMS } DictView;
Value *dict_view(Machine *m, Value *dict, DictView view);

// condition.c

Guard truth_of(Machine *m, Value *value);
Guard are_equal(Machine *m, Value *a, Value *b);
Guard compare(Machine *m, Operator op, Value *a, Value *b);
// A condition on `value` that we cannot decide, the same each time that it is asked about `topic`.
Guard open_question(Machine *m, Value *value, const void *topic);

// preset.c: the defaults of settings. A default may choose among candidates, but never decides a test.

// A new setting. `preset` may be NULL.
Value *setting_new(Machine *m, const Datum *preset);
// A constant as a datum, or a setting's default; or NULL.
const Datum *preset_of(Machine *m, const Value *value);
// The text that it is, or is by default; or NULL.
Name preset_text(const Value *value);
// `whole` may be NULL, and so may the result.
const Datum *preset_of_member(Machine *m, const Datum *whole, Name name);
// What the pieces make by default when they are joined, as a text or as a path; or NULL.
const Datum *preset_of_pieces(Machine *m, Values pieces, bool as_path);

// override.c: the values of `--set`, and of the launch.
void overrides_collect(Machine *m);

void override_note_use(Machine *m, const Override *override);
// The tree of defaults, with those that name a place in it. `preset` may be NULL.
const Datum *override_settings(Machine *m, const Datum *preset);
// Gives a new member of some settings its default, if one names it.
void override_member(Machine *m, const Value *owner, Name name, Value *member);
// What a variable gets in place of a constant that stands in the source; any other value as it is.
Value *override_constant(Machine *m, Name name, Value *constant);

// memo.c

// Where the result of an operation on these two is kept, so that equal expressions give one value.
Value **memo_slot(Machine *m, int operation, const Value *a, const Value *b);

// unseen.c: what we cannot see.

// A member of an opaque object, the same each time. `name` may be NULL where `key` is no name.
Value *opaque_member(Machine *m, Value *object, const void *key, Name name);
// `optimizer.zero_grad` is a bound method, even where we cannot see the optimizer. NULL for any other attribute.
Value *owner_of_method(Machine *m, const Value *member);
// The result of code that we do not follow, which gets the arguments.
Value *unseen_result(Machine *m, const Arguments *arguments);
// The same, where the result is computed from `inputs`.
Value *unseen_from(Machine *m, Inputs inputs, const Arguments *arguments);
// `keeper` is what the unseen code gives back, which may hold on to the value; or NULL.
void escape(Machine *m, Value *value, Value *keeper);
void escape_arguments(Machine *m, const Arguments *arguments, Value *keeper);
// Members are set by names that we do not know. A recipe tells of it if the object holds settings.
void note_bulk_write(Machine *m, const Value *object);
void lose_sight(Machine *m, const char *reason, bool over_budget);

// bystander.c

// Whether a call of the unseen function, or of this method of the object, only looks at what it is given.
bool is_bystander(Machine *m, const Value *callee, Name method);

// record.c: events.

// Fills in where and when, and appends the event.
Event *record(Machine *m, Event event);
Origin *origin_of_event(Machine *m, Event *event, Origin *earlier);
// A value that stands for the event's result.
Value *record_result(Machine *m, Event *event, unsigned depends);
// `old` is about to be overwritten with `written`, in place or by name, which matters if it is a network's buffer.
void record_overwrite(Machine *m, const Value *old, Value *written);
// Code that we cannot see runs here, and may hold the collective that other ranks are waiting in.
void record_unseen_call(Machine *m);
// A step that is set just where the weights are restored goes on from them, be it from a file's name or a second file.
Value *resumed_progress(Machine *m, Name name, Value *value);

// naming.c

Naming find_name(Trace *trace, const Statement *statement, Things wanted, unsigned least_depth);
const char *find_number(Trace *trace, const Statement *statement, Role role);
