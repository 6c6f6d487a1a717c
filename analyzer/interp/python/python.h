// Python's classes, containers, modules and built-in functions. C is lowered to the same expressions.
#pragma once

#include "interp/core/natives.h"
#include "interp/python/hooks.h"

// import.c

Value *module_value(Machine *m, const Module *module);
// Returns NULL where the module has no such member.
Value *module_member(Machine *m, Value *module, Name name);
// What a framework's model offers for a member whose name is a setting; or NULL.
Value *module_any_member(Machine *m, Value *module);
// The module, or the member of one, that the user's running code would find under this name.
Value *import_by_name(Machine *m, Name dotted);
// The intrinsics come in under this module name.
#define INTRINSICS_MODULE "ranklint"

// class.c, attribute.c

bool class_inherits(const Value *class_, const Value *base);
// Whether the body of the class, or of a base that the user wrote, holds one of the words.
bool class_mentions(Machine *m, const Value *class_, const char *words);
// The names that the bodies of a class and its bases declare or assign, as strings, bases first.
Values class_field_names(Machine *m, const Value *class_);
Guard attribute_exists(Machine *m, Value *object, Name name);
void attribute_write(Machine *m, Value *object, Name name, Value *value);

// Writes to the object itself, as through its `__dict__`.
void attribute_store(Machine *m, Value *object, Name name, Value *value);
// Removes an attribute, on this path.
void attribute_delete(Machine *m, Value *object, Name name);

// enumeration.c

// Turns what the body of the class assigns into its members.
void enumeration_define(Machine *m, Value *class_);
bool value_is_enum_member(const Value *value);

// probe.c

// Tells the run's probe what the expression gave, and returns that.
Value *probe_evaluation(Machine *m, const Node *node, Value *value);
// declared.c

// The user's class that an annotation gives to the value; or NULL.
Value *declared_class(Machine *m, const Value *object);
// Gives the field `name` of an object of this class the annotation that it has there.
void declare_field(Machine *m, Value *value, const Value *class_, Name name);
// An instance, on unknown arguments, where the value is declared to be a trainer; else the value.
Value *declared_instance(Machine *m, Value *value);
// A few of the subclasses of an abstract class, since a program makes no instance of that; else NULL.
Value *class_stand_ins(Machine *m, Value *class_, const Arguments *arguments);
// One of the module's classes that hold a training step, for a name that we do not know; or NULL.
Value *module_guess(Machine *m, Value *module);
// Marks an empty dict that a module's statement makes, for itself or in an object.
void registry_note(Machine *m, Value *dict);
// Runs the decorated definitions that may put `key` there.
void registry_fill(Machine *m, Value *dict, const Value *key);

// container.c

void dict_write(Machine *m, Value *dict, Value *key, Value *value);
void dict_update(Machine *m, Value *dict, Value *from);
// `fallback` may be NULL.
Value *dict_read(Machine *m, Value *dict, Value *key, Value *fallback);
// The value under this text, on whatever path; or NULL.
Value *dict_entry(const Value *dict, const char *name);
// Removes the entry, on this path.
void dict_remove(Machine *m, Value *dict, Value *key);
void index_write(Machine *m, Value *container, Value *index, Value *value);
// A slice is a list of its three parts, with this class.
bool value_is_slice(const Machine *m, const Value *value);

// builtin_methods.c

void list_reverse(Machine *m, Value *list);
// The list of its parts between each `separator`; or if that is NULL, between the runs of these `blanks`.
Value *text_split(Machine *m, Name text, const char *separator, const char *blanks);
// Returns NULL where the result is not known.
Value *string_method(Machine *m, Value *string, Name name, const Arguments *arguments);
// The text with each `mark` replaced by one of the constants in turn; or NULL, where there is more to it.
Value *string_filled(Machine *m, const Value *string, const char *mark, Values constants);

// types.c

Guard is_instance_of(Machine *m, Value *value, Value *type);
Guard is_subclass_of(Machine *m, Value *class_, Value *base);
// What `a | b` gives for types; or NULL.
Value *union_of_types(Machine *m, Value *a, Value *b);

// arithmetic.c, text.c

Value *arithmetic(Machine *m, Operator op, Value *a, Value *b);
// The object's own method for the operator, bound to it; or NULL. `prefix` is "r" for the right operand, or "i".
Value *operator_method(Machine *m, Value *object, const char *prefix, Operator op);
Value *negated_constant(Machine *m, Value *number);
// The text that the pieces make when they are joined.
Value *text_of_pieces(Machine *m, Values pieces);

// natives_settings.c

// The same as preset_of, but also of lists, dicts, and classes or objects with declared fields.
const Datum *preset_of_tree(Machine *m, Value *value);
// A field of `Class(**settings)`. Where the settings have no default for it, the class may.
Value *field_from_settings(Machine *m, Value *class_, Name name, Value *settings);

// snippet.c

// Runs an entry file that is pasted code.
void execute_snippet(Machine *m);

// library.c

// Runs the functions and classes of the entry file that may train and that nothing has called.
void run_unreached(Machine *m);

extern const Native language_natives[], object_natives[], library_natives[], text_natives[], import_natives[],
    settings_natives[], option_natives[], fact_natives[], snippet_natives[];
