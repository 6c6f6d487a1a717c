// What the core asks of the parts above it. They define these functions; the core only calls them.
#pragma once

#include "interp/core/value.h"

// Expressions and bindings.

Value *evaluate(Machine *m, const Node *node);
void assign(Machine *m, const Node *target, Value *value);
void execute_assignment(Machine *m, const Node *node);
void execute_deletion(Machine *m, const Node *target);
void execute_update(Machine *m, const Node *node);

// Modules.

void import_bind(Machine *m, const Node *node);
Value *import_new(Machine *m, const Node *node, Scope *scope);
Value *import_resolve(Machine *m, Value *import);
Value *module_star_member(Machine *m, Scope *scope, Name name);
// What a name that nothing binds in this module conventionally stands for, or NULL.
Value *name_assume(Machine *m, const Scope *scope, Name name);

// Objects and containers.

Value *class_define(Machine *m, const Node *node);
Value *class_instantiate(Machine *m, Value *class_, const Arguments *arguments);
// Searches the resolution order, from the class after `after` if that is given. Returns NULL if none has it.
Value *class_member(Machine *m, Value *class_, Name name, const Value *after);
// A class method of this name, bound to the class; or NULL. With these a model stands in for a metaclass.
Value *class_hook(Machine *m, Value *class_, const char *name);
Value *attribute_read(Machine *m, Value *object, Name name);
// A method or other member of the object's class, bound to it; or NULL.
Value *attribute_of_class(Machine *m, Value *object, Name name);
// Notes the class that an annotation in `scope` gives to an opaque value. `annotation` may be NULL.
void declare(Machine *m, Value *value, Scope *scope, Name annotation);
// The method, property or inner class that an opaque object has by its annotation; or NULL.
Value *declared_member(Machine *m, Value *object, Name name);
// The function that the project puts in this unknown field of one of its classes; or NULL.
Value *declared_callable(Machine *m, const Value *field);
// Before `registry.get_model(key)` runs, so do the definitions under `@registry.register_model`.
void registry_fill_section(Machine *m, const Value *getter, const Arguments *arguments);
// Whether it is an abstract method that does nothing.
bool declared_without_body(Function *function);
// Turns the result of a call of an unknown class into an instance of those few that have this method, if it trains.
bool class_by_method(Machine *m, Value *object, Name name, const Arguments *arguments);
// The project's only class with this name; or NULL.
Value *class_named(Machine *m, Name name);
Value *index_read(Machine *m, Value *container, Value *index);
Guard dict_has(Machine *m, Value *dict, Value *key);
Value *builtin_method_call(Machine *m, Value *receiver, Name name, const Arguments *arguments);

// A fact for the recipe. `subject` is None for one about the whole program.
void fact_add(Machine *m, Name topic, Value *value, const Value *subject, Guard guard);

// Tensors, and calls of unseen code, which may be forward passes.

Value *tensor_copy(Machine *m, Value *tensor);
// The statement computes this and throws it away, so a scaled copy of the gradients leaves them as they are.
void tensor_drop(const Value *result, const Node *statement);
// One tensor with the terms of all the alternatives, or of all the tensors in a container.
Value *tensor_fuse(Machine *m, GuardedValues tensors);
Value *opaque_call(Machine *m, Value *callee, const Arguments *arguments);
Value *opaque_method_call(Machine *m, Value *receiver, Name name, const Arguments *arguments, bool discarded);

// The intrinsic of this name, or NULL.
Value *native_named(Machine *m, Name name);
