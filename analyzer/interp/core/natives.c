#include "interp/core/natives.h"

Value *native_argument(Machine *m, const Arguments *arguments, unsigned position, const char *name) {
  Value *value = argument(arguments, position, name);
  if (!value && arguments->spread && !position) value = arguments->spread;
  return value ? choice_narrow(m, value) : m->none;
}

Value *native_for_each(Machine *m, const Arguments *arguments, int variant,
                       Value *(*operation)(Machine *m, Value *first, const Arguments *arguments, int variant)) {
  Value *first = native_argument(m, arguments, 0, NULL);
  if (first->kind != VALUE_CHOICE) return operation(m, first, arguments, variant);
  Split split = split_begin(m, first);
  while (split_next(&split)) split_give(&split, operation(m, split.value, arguments, variant));
  return split_end(&split);
}
