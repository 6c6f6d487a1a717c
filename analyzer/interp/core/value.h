// Abstract values. All of them live in the trace's arena.
#pragma once

#include "base/map.h"
#include "ir/ir.h"
#include "trace/trace.h"

typedef struct Value Value;
typedef struct Scope Scope;
typedef struct Machine Machine;
typedef struct Declared Declared;
typedef struct Registry Registry;

typedef enum {
  VALUE_ABSENT, // what a failing operation gives; it drops out of every choice
  VALUE_NONE,
  VALUE_BOOL,      // truth
  VALUE_NUMBER,    // thing.constant
  VALUE_STRING,    // text
  VALUE_OPAQUE,    // a symbol, a tensor, or an object that we cannot see into
  VALUE_INSTANCE,  // class_, fields
  VALUE_CHOICE,    // items: alternatives that exclude each other
  VALUE_LIST,      // items; tuples and sets too
  VALUE_DICT,      // fields; inner: an opaque that holds its unknown entries, or NULL
  VALUE_RANGE,     // inner: the number of passes; factory: where they stop
  VALUE_FUNCTION,  // closure
  VALUE_METHOD,    // bound
  VALUE_NATIVE,    // native
  VALUE_CLASS,     // type
  VALUE_MODULE,    // scope
  VALUE_GENERATOR, // generator
  VALUE_SUPER,     // bound: `function` is the class after which the search starts
  VALUE_PROPERTY,  // inner: the getter
  VALUE_STATIC,    // inner: a function that binds no receiver
  VALUE_CLASSWIDE, // inner: a function that binds the class
  VALUE_IMPORT,    // import: not resolved until it is read
} ValueKind;

// As much of a tensor's shape as tells [N] from [N, 1].
typedef enum {
  SHAPE_UNKNOWN,
  SHAPE_SCALAR,
  SHAPE_VECTOR,
  SHAPE_COLUMN,
  SHAPE_RAISED, // a column that the program made of a vector, perhaps in order to broadcast it
  SHAPE_MATRIX,
} TensorShape;

typedef struct {
  Guard guard;
  Value *value;
} Guarded;

typedef VECTOR(Guarded) GuardedValues;
typedef VECTOR(Value *) Values;

// A variable, a field or a dict's entry.
typedef struct {
  Value *value;
  Guard defined;
  bool is_settled;     // of a lazy scope: the statements that bind it have run
  bool guessed;        // made up because the program read it, so it may not exist
  Value *key;          // in a dict
  Name annotation;     // of a variable
  unsigned long since; // the step at which it was first written
} Slot;

typedef struct {
  Name name;
  Value *value;
  Guard missing; // where a `**dict` lacks it
} Keyword;

typedef struct {
  Values positional;
  VECTOR(Keyword) keywords;
  Value *spread; // an unknown `*x` or `**x`, which may fill any parameter
} Arguments;

typedef struct Native Native;
struct Native {
  const char *name;
  Value *(*call)(Machine *m, const Arguments *arguments, int variant);
  int variant;
};

// What a call may be for, which decides how many steps it gets.
typedef enum {
  PURPOSE_HELP,     // it reaches nothing that a rule looks at
  PURPOSE_ERRAND,   // it may reach a collective or a checkpoint, or call what it is given
  PURPOSE_PART,     // it may reach a draw, a forward pass or a step, or make what they work on
  PURPOSE_TRAINING, // it may reach a backward pass
} Purpose;

typedef struct {
  Value *function;
  Purpose purpose;
  Scope *scope; // with the arguments bound
  Value *receiver;
  Guard started;
  Slot taken; // its last item
} Generator;

// A large run makes 200,000 of these. What most steps read stands together, after the thing.
struct Value {
  Thing thing; // first, so that an event's subject leads back to its value
  union {
    Guard truth;
    Name text;
    struct {
      GuardedValues items;
      Guard narrowed_on; // of a choice: the last path that it was read on
      uint32_t possible; // a bit for each alternative that this path allows
    };
    Value *inner;
    Scope *scope;
    Generator *generator;
    const Native *native;
    struct {
      Function *function;
      Scope *scope;
      const Value *decorator; // whose code is not in sight; or NULL
      bool is_wrapper;        // a decorator has made it for one function of a module or a class
    } closure;
    struct {
      Value *function, *receiver;
    } bound;
    struct {
      Scope *scope;
      const Node *node;
      Values order; // the method resolution order, from the class itself
    } type;
    struct {
      const Node *node;
      Scope *scope;
      Value *resolved;
    } import;
  };
  Value *current; // what it has become through an operation in place
  Value *class_;  // of an instance or an enum member; the instance whose `__dict__` a dict is; or the mark of a slice
  Map fields;     // of Slot
  ValueKind kind : 8;
  Form form : 8;
  TensorShape shape : 8;
  Answer uses_mode : 8;
  unsigned computed_at; // how many events had happened when arithmetic made it; else 0
  uint16_t last_walk;   // of those that hand values to unseen code
  uint8_t times_walked; // in that one
  bool uses_mode_known : 1;
  bool open : 1;                     // a container or a class with members that we do not know
  bool harmless : 1;                 // from a library that changes nothing that we track
  bool may_be_model : 1;             // an opaque object that is more than a setting
  bool is_verdict : 1;               // a test of numbers that are this rank's own
  bool is_own_length : 1;            // of this rank's own samples, or a part of them, which may be empty on it alone
  bool is_unbuilt : 1;               // an instance whose constructor we have not followed
  bool has_unnamed_parts : 1;        // a network that is `open` only since it got layers under computed names
  bool is_declared : 1;              // an instance that stands for an unseen value with its annotation
  bool is_roster_size : 1;           // the length of a short list of networks or optimizers
  bool lacks_zero : 1;               // numbers that count up from 1 or more
  bool is_mask : 1;                  // a test of each number in a tensor
  bool is_selection : 1;             // the numbers that such a test picks, or how many they are
  bool lists_settings : 1;           // the keys or the items of settings that have been parsed
  bool is_some_module : 1;           // imported by a text that we do not know
  bool is_handed_over : 1;           // a function that a script gives to a launcher that we cannot see
  bool keeps_callbacks : 1;          // an unseen object or library that has been given some
  bool launched : 1;                 // an asynchronous collective has written it
  bool is_array : 1;                 // surely one tensor, and not a list of them
  bool is_view : 1;                  // a tensor with another shape, and so not None
  bool is_input : 1;                 // a forward pass has run on it
  bool is_one_shot : 1;              // a network's parameters, as the generator that it gives
  bool is_gradient : 1;              // still proportional to the parameters' gradients
  Name constant_name;                // of a literal: see Node
  const char *pattern;               // of a text that we know in part: its constant pieces
  const Ledger *ledger;              // NULL until it is first scaled or reduced
  const struct Unwritten *unwritten; // of a copy of the gradients: what has been done to it alone
  Origin *origins;
  Value *base;          // of a detached tensor or an item: the one whose memory it shares
  Value *previous_item; // of the same unknown collection, which it does not equal
  const Pass *pass;     // in which a list, a generator or an event's result was made
  // Of a dict: what makes the entries that it lacks; of a property: its setter; of a command: what starts it.
  Value *factory;
  struct Facts *facts;
  const Arguments *made_with; // of what a call of an unknown class may have made
  union {
    Declared *declared; // of an opaque: the class that an annotation gives it
    Registry *registry; // of a dict that decorators may fill
  };
  struct Pointer *pointer; // what it points to, in C
  Event *backward;         // that has differentiated it; or NULL
  const Event *buffer;     // that registered it as a network's buffer; or NULL
  const Event *escaped;    // the last time
};

// What a value, and all that it contains, was computed from.
typedef struct {
  unsigned depends;
  Origin *origins;
  bool reduced, opaque, gradient; // whether some tensor in it has lost its batch axis, is opaque, or is a gradient
} Inputs;

Value *value_new(Machine *m, ValueKind kind);
Value *value_bool(Machine *m, Guard truth);
Value *value_number(Machine *m, double number);
Value *value_string(Machine *m, Name text);
Value *value_opaque(Machine *m, unsigned depends);
Value *value_wrapping(Machine *m, ValueKind kind, Value *inner);
Value *value_method(Machine *m, Value *function, Value *receiver);

bool value_is_constant(const Value *value);
bool value_is_tensor(const Value *value);
// Whether it has an identity and a state that events may concern.
bool value_is_object(const Value *value);
// Records that `whole` holds `part`.
void value_hold(Machine *m, Value *whole, Value *part, bool sure);
// Gives a value its first name, from which a symbol may also get its meaning.
void value_label(Machine *m, Value *value, Name label);

Origin *origin_join(Machine *m, Origin *a, Origin *b);
Origin *origin_detach(Machine *m, Origin *origins);
void inputs_add(Machine *m, Inputs *inputs, Value *value);
Inputs inputs_of(Machine *m, const Arguments *arguments);
// A new value that is some function of the inputs.
Value *value_derive(Machine *m, Inputs inputs);
Value *value_derive_from(Machine *m, Value *first, Value *second);

// The argument at this position or with this name, or NULL.
Value *argument(const Arguments *arguments, unsigned position, const char *name);

// Whether a gradient can flow back through it.
bool tensor_is_live(const Value *value);
bool class_is_model(const Value *class_);
