// The intrinsic with which a model states what its framework was told to do.
#include "interp/python/python.h"

void fact_add(Machine *m, Name topic, Value *value, const Value *subject, Guard guard) {
  Fact fact = {.topic = topic,
               .subject = subject->kind > VALUE_NONE ? &subject->thing : NULL,
               .value = &value->thing,
               .constant = value_is_constant(value) ? preset_of(m, value) : NULL,
               .guard = guard,
               .place = m->place,
               .run = m->run,
               .events = m->trace->events.count,
               .things = m->things};
  if (guard != GUARD_NEVER) PUSH(m->arena, m->trace->given.facts, fact);
}

NATIVE(state) {
  const Value *topic = native_argument(m, arguments, 0, NULL);
  if (topic->kind != VALUE_STRING) return m->none;
  Split subjects = split_begin(m, native_argument(m, arguments, 2, "of"));
  while (split_next(&subjects)) {
    Split values = split_begin(m, native_argument(m, arguments, 1, NULL));
    while (split_next(&values)) {
      if (values.value->kind == VALUE_BOOL) {
        fact_add(m, topic->text, m->yes, subjects.value, guard_and(m->guards, m->path, values.value->truth));
        fact_add(m, topic->text, m->no, subjects.value, guard_without(m->guards, m->path, values.value->truth));
      } else {
        fact_add(m, topic->text, values.value, subjects.value, m->path);
      }
    }
    split_end(&values);
  }
  split_end(&subjects);
  return m->none;
}

NATIVE(state_entries) {
  const Value *topic = native_argument(m, arguments, 0, NULL);
  Split dicts = split_begin(m, native_argument(m, arguments, 1, NULL));
  while (split_next(&dicts)) {
    for (unsigned i = 0;
         topic->kind == VALUE_STRING && dicts.value->kind == VALUE_DICT && i < dicts.value->fields.entries.count; i++) {
      const Slot *slot = dicts.value->fields.entries.items[i].value;
      if (!slot->value) continue;
      Split values = split_begin(m, slot->value);
      while (split_next(&values))
        fact_add(m, topic->text, values.value, m->none, guard_and(m->guards, m->path, slot->defined));
      split_end(&values);
    }
  }
  split_end(&dicts);
  return m->none;
}

NATIVE(make_up_training) {
  PUSH(m->arena, m->trace->given.made_up_runs, m->run);
  return m->none;
}

const Native fact_natives[] = {{"state", state, 0},
                               {"state_entries", state_entries, 0},
                               {"make_up_training", make_up_training, 0},
                               {NULL, NULL, 0}};
