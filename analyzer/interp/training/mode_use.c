// A framework's classes say what makes a model depend on its mode: `_uses_mode` is set on layers such as dropout,
// and `_mode_word` is the text by which a user's own class would ask for the mode.
#include "interp/training/training.h"

static Answer either(Answer a, Answer b) {
  if (a == ANSWER_YES || b == ANSWER_YES) return ANSWER_YES;
  return a == ANSWER_UNKNOWN || b == ANSWER_UNKNOWN ? ANSWER_UNKNOWN : ANSWER_NO;
}

static Answer use_of_part(Machine *m, Value *part, unsigned depth);

static Answer use_of_slots(Machine *m, const Map *slots, unsigned depth) {
  Answer answer = ANSWER_NO;
  for (unsigned i = 0; i < slots->entries.count && answer != ANSWER_YES; i++) {
    const Slot *slot = slots->entries.items[i].value;
    if (slot->value && !slot->guessed) answer = either(answer, use_of_part(m, slot->value, depth));
  }
  return answer;
}

static Answer use_of_instance(Machine *m, Value *instance) {
  Value *word = class_member(m, instance->class_, m->names.mode_word, NULL);
  if (!word) return instance->open ? ANSWER_UNKNOWN : ANSWER_NO;
  Name flag = name_of("_uses_mode");
  const Slot *own = map_get(&instance->fields, flag);
  Value *uses = own && own->value ? own->value : class_member(m, instance->class_, flag, NULL);
  if (uses && uses != m->none && truth_of(m, uses) != GUARD_NEVER) return ANSWER_YES;
  if (word->kind == VALUE_STRING && class_mentions(m, instance->class_, word->text)) return ANSWER_YES;
  return either(instance->open || uses == m->none ? ANSWER_UNKNOWN : ANSWER_NO, use_of_slots(m, &instance->fields, 0));
}

static Answer use_of_part(Machine *m, Value *part, unsigned depth) {
  enum { DEEPEST_CONTAINER = 4 };
  if (depth > DEEPEST_CONTAINER) return ANSWER_UNKNOWN;
  Answer answer = ANSWER_NO;
  switch (part->kind) {
  case VALUE_OPAQUE: return part->may_be_model || part->thing.tracked ? ANSWER_UNKNOWN : ANSWER_NO;
  case VALUE_INSTANCE: return mode_use_of(m, part);
  case VALUE_DICT: return use_of_slots(m, &part->fields, depth + 1);
  case VALUE_CHOICE:
  case VALUE_LIST:
    for (unsigned i = 0; i < part->items.count && answer != ANSWER_YES; i++)
      answer = either(answer, use_of_part(m, part->items.items[i].value, depth + 1));
    return answer;
  default: return ANSWER_NO;
  }
}

Answer mode_use_of(Machine *m, Value *model) {
  if (model->kind != VALUE_INSTANCE) return ANSWER_UNKNOWN;
  if (!model->uses_mode_known) {
    // A part that leads back to its whole finds this.
    model->uses_mode_known = true;
    model->uses_mode = ANSWER_NO;
    model->uses_mode = use_of_instance(m, model);
  }
  return model->uses_mode;
}
