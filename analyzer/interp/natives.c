#include "interp/natives.h"

#include <string.h>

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

static const Native *find_native(Machine *m, Name name) {
  const Native *const tables[] = {language_natives, object_natives,  training_natives, ranks_natives,
                                  memory_natives,   linking_natives, shape_natives,    text_natives};
  for (unsigned i = 0; i < COUNT_OF(tables); i++)
    for (const Native *native = tables[i]; native->name; native++)
      if (strcmp(native->name, name) == 0) return native;
  for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
    if (strcmp(event_kind_name((EventKind)kind), name) == 0)
      return arena_copy(m->arena, &(Native){name, native_event, kind}, sizeof(Native));
  return NULL;
}

Value *native_named(Machine *m, Name name) {
  Value *value = map_get(&m->natives, name);
  if (value) return value;
  const Native *native = find_native(m, name);
  if (!native) return NULL;
  value = value_new(m, VALUE_NATIVE);
  value->native = native;
  map_put(m->arena, &m->natives, name, value);
  return value;
}
