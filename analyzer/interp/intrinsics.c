// The functions of the module `ranklint`, from which the framework models are built.
#include "interp/interpret.h"
#include "interp/memory/memory.h"

#include <string.h>

// With no `call` where there is none of that name.
static Native find_native(const char *name) {
  const Native *const tables[] = {language_natives, object_natives,  library_natives, training_natives, ranks_natives,
                                  memory_natives,   linking_natives, shape_natives,   text_natives,     import_natives,
                                  settings_natives, option_natives,  fact_natives,    snippet_natives,  data_natives};
  for (unsigned i = 0; i < COUNT_OF(tables); i++)
    for (const Native *native = tables[i]; native->name; native++)
      if (*native->name == *name && strcmp(native->name, name) == 0) return *native;
  for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
    if (strcmp(event_kind_name((EventKind)kind), name) == 0) return (Native){name, native_event, kind};
  return (Native){0};
}

bool interpret_has_intrinsic(const char *name) { return find_native(name).call != NULL; }

Value *native_named(Machine *m, Name name) {
  Value *value = map_get(&m->natives, name);
  if (value) return value;
  Native native = find_native(name);
  if (!native.call) return NULL;
  value = value_new(m, VALUE_NATIVE);
  value->native = arena_copy(m->arena, &native, sizeof native);
  map_put(m->arena, &m->natives, name, value);
  return value;
}
