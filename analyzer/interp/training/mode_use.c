// A framework's classes say what makes a model depend on its mode: `_uses_mode` is set on layers such as dropout,
// and `_mode_word` is the text by which a user's own class would ask for the mode.
#include "base/text.h"
#include "interp/training/training.h"
#include "ir/walk.h"

#include <string.h>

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

typedef struct {
  Value *instance;
  const char *member;
} Asking;

static bool is_zero(const Asking *asking, const Node *rate) {
  if (rate->kind == NODE_KEYWORD) rate = rate->attribute.object;
  bool is_field = rate->kind == NODE_ATTRIBUTE && rate->attribute.object->kind == NODE_NAME;
  const Slot *field = is_field ? map_get(&asking->instance->fields, rate->attribute.name) : NULL;
  if (field) return field->value && field->value->kind == VALUE_NUMBER && field->value->thing.constant == 0;
  return rate->kind == NODE_NUMBER && rate->number == 0;
}

static bool drops_nothing(const Asking *asking, const Node *call) {
  Name callee = node_name(call->call.callee);
  return callee && starts_with(callee, "dropout") && call->call.arguments.count > 2 &&
         (call->call.arguments.items[1]->kind != NODE_KEYWORD ||
          node_name(call->call.arguments.items[1]) == name_of("p")) &&
         is_zero(asking, call->call.arguments.items[1]);
}

// A test that only raises, or only decides whether activations are computed again, changes no result.
static bool changes_no_result(const Node *branch) {
  return conventions_in(branch->branch.test) & NAMES_RECOMPUTATION ||
         (branch->kind == NODE_IF && block_ends_in_raise(branch->branch.then));
}

static bool asks_for_the_mode(const Node *node, void *context) {
  const Asking *asking = context;
  if (node->kind == NODE_ATTRIBUTE && strcmp(node->attribute.name, asking->member) == 0) return true;
  if (node->kind == NODE_FUNCTION || node->kind == NODE_LAMBDA)
    return asks_for_the_mode(node->function->code(node->function)->body, context);
  if (node->kind == NODE_CALL && drops_nothing(asking, node)) return false;
  if ((node->kind == NODE_IF || node->kind == NODE_CONDITIONAL) && changes_no_result(node))
    return asks_for_the_mode(node->branch.then, context) ||
           (node->branch.otherwise && asks_for_the_mode(node->branch.otherwise, context));
  return node_any_child(node, asks_for_the_mode, context);
}

static bool class_asks_for_the_mode(Machine *m, Value *instance, const char *word) {
  if (*word != '.') return class_mentions(m, instance->class_, word);
  Values ancestors = instance->class_->type.order;
  for (unsigned i = 0; i < ancestors.count; i++) {
    Nodes body = ancestors.items[i]->type.scope->lazy_body->items;
    for (unsigned j = 0; j < body.count && !class_is_model(ancestors.items[i]); j++)
      if (node_mentions(m, ancestors.items[i]->thing.made_at.source, body.items[j], word) &&
          asks_for_the_mode(body.items[j], &(Asking){instance, word + 1}))
        return true;
  }
  return false;
}

static Answer use_of_instance(Machine *m, Value *instance) {
  Value *word = class_member(m, instance->class_, m->names.mode_word, NULL);
  if (!word) return instance->open ? ANSWER_UNKNOWN : ANSWER_NO;
  Name flag = name_of("_uses_mode");
  const Slot *own = map_get(&instance->fields, flag);
  Value *uses = own && own->value ? own->value : class_member(m, instance->class_, flag, NULL);
  if (uses && uses != m->none && truth_of(m, uses) != GUARD_NEVER) return ANSWER_YES;
  if (word->kind == VALUE_STRING && class_asks_for_the_mode(m, instance, word->text)) return ANSWER_YES;
  // A deep network's later blocks are beyond the budget, and are like those that were built.
  Value *class_ = instance->class_;
  if (instance->is_unbuilt && class_->uses_mode_known && !class_mentions(m, class_, "Drop|drop|BatchNorm|norm_layer"))
    return class_->uses_mode;
  // A framework's plain layer stays what it is, whoever is given it.
  bool is_plain = uses && uses != m->none && class_is_model(class_) && !class_->open;
  bool has_unseen_parts = (instance->open && !instance->has_unnamed_parts && !is_plain) || uses == m->none;
  Answer answer = either(has_unseen_parts ? ANSWER_UNKNOWN : ANSWER_NO, use_of_slots(m, &instance->fields, 0));
  if (!instance->is_unbuilt) {
    class_->uses_mode = class_->uses_mode_known ? either(class_->uses_mode, answer) : answer;
    class_->uses_mode_known = true;
  }
  return answer;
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
