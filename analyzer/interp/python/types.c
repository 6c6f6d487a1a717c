// Tests of a value's type.
#include "interp/python/python.h"

#include <string.h>

static bool is_of_builtin_type(Machine *m, const Value *value, const char *type) {
  switch (value->kind) {
  case VALUE_LIST: return strcmp(type, "to_list") == 0;
  case VALUE_INSTANCE: return strcmp(type, "to_list") == 0 && class_member(m, value->class_, name_of("_asdict"), NULL);
  case VALUE_DICT: return strcmp(type, "to_dict") == 0;
  case VALUE_BOOL: return strcmp(type, "to_bool") == 0 || strcmp(type, "to_int") == 0;
  case VALUE_NUMBER: return strcmp(type, "to_int") == 0 || strcmp(type, "to_float") == 0;
  case VALUE_CLASS: return strcmp(type, "type_of") == 0;
  default: return false;
  }
}

static bool is_native_named(const Value *value, const char *name) {
  return value->kind == VALUE_NATIVE && value->native && strcmp(value->native->name, name) == 0;
}

// What the standard library's names for kinds of values, such as `Mapping`, say of a built-in value.
static Answer is_of_named_kind(const Value *value, Name kind) {
  enum { TEXT = 1 << VALUE_STRING, LIST = 1 << VALUE_LIST, DICT = 1 << VALUE_DICT, FUNCTION = 1 << VALUE_FUNCTION };
  static const struct {
    const char *name;
    unsigned holds, may_hold;
  } kinds[] = {{"Mapping", DICT, 0},
               {"MutableMapping", DICT, 0},
               {"Dict", DICT, 0},
               {"Sequence", TEXT | LIST, 0},
               {"List", 0, LIST},
               {"Tuple", 0, LIST},
               {"Iterable", TEXT | LIST | DICT, 0},
               {"Callable", FUNCTION, 0},
               {"FunctionType", FUNCTION, 0}};
  for (unsigned i = 0; kind && 1U << value->kind & (TEXT | LIST | DICT | FUNCTION) && i < COUNT_OF(kinds); i++)
    if (strcmp(kind, kinds[i].name) == 0)
      return kinds[i].holds >> value->kind & 1      ? ANSWER_YES
             : kinds[i].may_hold >> value->kind & 1 ? ANSWER_UNKNOWN
                                                    : ANSWER_NO;
  return thing_named(&(Thing){.label = kind}, NAMES_ABSTRACT_TYPE) ? ANSWER_UNKNOWN : ANSWER_NO;
}

static bool is_the_root(const Value *type) {
  return type->kind == VALUE_CLASS && class_is_model(type) && type->thing.label == name_of("object");
}

static Guard is_among(Machine *m, Value *value, Value *type, unsigned depth) {
  if (type->kind == VALUE_LIST || type->kind == VALUE_CHOICE) {
    Guard any = GUARD_NEVER;
    for (unsigned i = 0; i < type->items.count; i++) {
      Value *member = type->items.items[i].value;
      if (depth) any = guard_or(m->guards, any, is_among(m, value, member, depth - 1));
    }
    return any;
  }
  if (type == m->none) return are_equal(m, value, type);
  if (is_the_root(type)) return GUARD_ALWAYS;
  if ((value->kind == VALUE_INSTANCE || value_is_enum_member(value)) && type->kind == VALUE_CLASS &&
      class_inherits(value->class_, type))
    return GUARD_ALWAYS;
  if (value->kind == VALUE_OPAQUE && value->ledger && type->kind != VALUE_OPAQUE) return GUARD_NEVER;
  if (value->is_selection && (is_native_named(type, "to_list") || is_native_named(type, "to_dict"))) return GUARD_NEVER;
  // Fields that we do not know leave an object's class as it is.
  bool may_be_other = value->kind == VALUE_INSTANCE && value->open &&
                      (value->class_->open || value->is_declared || type->kind != VALUE_CLASS);
  if (value->kind == VALUE_OPAQUE || value->kind == VALUE_ABSENT || may_be_other) return open_question(m, value, type);
  if (type->kind == VALUE_NATIVE && type->native) return is_of_builtin_type(m, value, type->native->name);
  // The models of `str` and of `partial` are functions, and what the latter makes has a `func`.
  if (type->kind == VALUE_FUNCTION)
    return type->closure.function->name == name_of("partial")
               ? value->kind == VALUE_FUNCTION && map_get(&value->fields, name_of("func"))
               : value->kind == VALUE_STRING && type->closure.function->name == name_of("str");
  Answer answer =
      type->kind == VALUE_OPAQUE && value != m->none ? is_of_named_kind(value, type->thing.label) : ANSWER_NO;
  return answer == ANSWER_UNKNOWN ? open_question(m, value, type) : answer == ANSWER_YES;
}

Guard is_instance_of(Machine *m, Value *value, Value *type) {
  enum { DEEPEST_TUPLE = 3 };
  return is_among(m, value, type, DEEPEST_TUPLE);
}

Guard is_subclass_of(Machine *m, Value *class_, Value *base) {
  Guard any = GUARD_NEVER;
  for (unsigned i = 0; base->kind == VALUE_LIST && i < base->items.count; i++)
    if (base->items.items[i].value->kind != VALUE_LIST)
      any = guard_or(m->guards, any, is_subclass_of(m, class_, base->items.items[i].value));
  if (base->kind == VALUE_LIST) return any;
  bool are_known = class_->kind == VALUE_CLASS && base->kind == VALUE_CLASS;
  if (are_known && (class_inherits(class_, base) || is_the_root(base))) return GUARD_ALWAYS;
  // A model need not have all the bases of the real class.
  return are_known && !class_->open && !class_is_model(base) ? GUARD_NEVER : open_question(m, class_, base);
}

static bool is_a_type(const Value *value) {
  return value->kind == VALUE_CLASS || value->kind == VALUE_NATIVE || value->kind == VALUE_FUNCTION;
}

Value *union_of_types(Machine *m, Value *a, Value *b) {
  if (!is_a_type(a) && !is_a_type(b)) return NULL;
  Value *both = list_new(m);
  list_append(m, both, a);
  list_append(m, both, b);
  return both;
}
