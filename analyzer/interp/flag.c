// The mode of a network in C is a flag, and a forward pass is the code that tests it to drop out or to normalise.
#include "interp/memory.h"
#include "trace/query.h"

#include <string.h>
#include <strings.h>

// ANSWER_YES for a flag that is set in training, ANSWER_NO for one that is set outside it.
static Answer meaning_of(const Region *region) {
  static const char *const names[][2] = {
      {"training", "eval"},        {"train", "evaluating"},        {"is_training", "is_eval"},
      {"is_train", "inference"},   {"istraining", "is_inference"}, {"istrain", "is_test"},
      {"train_mode", "eval_mode"}, {"training_mode", "test_mode"}, {"in_training", "inference_mode"},
      {"trainmode", "testing"}};
  const char *label = region->base->thing.label;
  if (!label || !strpbrk(label, "aeAE")) return ANSWER_UNKNOWN;
  if (label[0] && label[1] == '_') label += 2; // as in `m_training` and `g_training`
  label += *label == '_';
  size_t length = strlen(label);
  length -= length && label[length - 1] == '_';
  for (unsigned i = 0; i < COUNT_OF(names) * 2; i++)
    if (strncasecmp(label, names[i / 2][i % 2], length) == 0 && !names[i / 2][i % 2][length])
      return i % 2 ? ANSWER_NO : ANSWER_YES;
  return ANSWER_UNKNOWN;
}

// Whether the value is an enumerator such as `MODE_TRAIN`, or a choice of such; and where it says training.
static bool names_a_mode(Machine *m, const Value *value, Guard *training) {
  *training = GUARD_NEVER;
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++) {
    Guard own;
    if (!names_a_mode(m, value->items.items[i].value, &own)) return false;
    *training = guard_or(m->guards, *training, guard_and(m->guards, own, value->items.items[i].guard));
  }
  if (value->kind != VALUE_NUMBER) return value->kind == VALUE_CHOICE;
  Thing named = {.label = name_in_source(&value->thing)};
  *training = thing_named(&named, "train");
  return *training != thing_named(&named, "eval|test|infer|valid|predict");
}

static bool is_flag(Machine *m, const Region *region, const Value *value) {
  Guard training;
  return meaning_of(region) != ANSWER_UNKNOWN ||
         (thing_named(&region->base->thing, "mode|phase|stage") && names_a_mode(m, value, &training));
}

static const Mark *flag_mark(const Value *value) {
  const Origin *origin = value->origins;
  bool is_mark = origin && !origin->event && !origin->left && !origin->right;
  return is_mark && ((const Mark *)origin)->kind == MARK_FLAG ? (const Mark *)origin : NULL;
}

Value *flag_read(Machine *m, Region *region, Value *value) {
  bool is_known = value->kind == VALUE_BOOL || value->kind == VALUE_CHOICE || value->kind == VALUE_NUMBER;
  if (!is_known || !is_flag(m, region, value) || (flag_mark(value) && !region->has_mode)) return value;
  Value *flag = arena_copy(m->arena, value, sizeof *value);
  flag->origins = mark_new(m, MARK_FLAG, region, NULL);
  return flag;
}

static Guard is_training(Machine *m, const Region *region, Value *value) {
  Guard training;
  if (names_a_mode(m, value, &training)) return training;
  if (meaning_of(region) == ANSWER_UNKNOWN) return guard_atom(m->guards, DEPENDS_UNSEEN);
  return meaning_of(region) == ANSWER_NO ? guard_not(truth_of(m, value)) : truth_of(m, value);
}

void flag_written(Machine *m, Region *region, Value *value) {
  if (region->is_parameter || !(region->has_mode || is_flag(m, region, value)) || memory_is_pointer(value)) return;
  // A copy, as in a struct that is passed by value, stands for the original.
  region->has_mode = !flag_mark(value) || flag_mark(value)->region == region || flag_mark(value)->region->is_parameter;
  if (!region->has_mode) return;
  record(m, (Event){.kind = EVENT_MODE,
                    .subject = &region->base->thing,
                    .when = is_training(m, region, value),
                    .how = "flag"});
}

// Training and validation share their innermost calls. The first that they do not share is where each enters.
static void tell_entries_apart(Event *a, Event *b) {
  if (a->subject != b->subject || !place_same(a->place, b->place)) return;
  const CallSite *left = a->calls, *right = b->calls;
  while (left && right && place_same(left->place, right->place)) left = left->caller, right = right->caller;
  if (left && right) a->entered_at = left->place, b->entered_at = right->place;
}

// A training pass whose gradient we lose looks like one that has none, so only a name can vouch for a validation.
static bool speaks_of_validation(Machine *m, Place place, const CallSite *calls) {
  static const char *const words[] = {"valid", "val_", "_val", "eval", "test", "predict", "infer", "accuracy", "held"};
  // The outermost site is a whole function, and a flag's own is a whole `if`.
  for (const CallSite *site = &(CallSite){place, calls}; site->caller; site = site->caller) {
    Span span = site->place.span;
    const char *text = arena_string(m->arena, site->place.source->text + span.start, span.end - span.start);
    for (unsigned i = 0; i < COUNT_OF(words) && strncmp(text, "if", 2) != 0; i++)
      if (strcasestr(text, words[i])) return true;
  }
  return false;
}

static void record_pass(Machine *m, Region *owner, Guard training, bool by_argument) {
  enum { MOST_FORWARDS = 256 };
  Memory *memory = memory_of(m);
  if (memory->forwards.count == MOST_FORWARDS) return;
  const Thing *model = &owner->base->thing;
  Event draw = {.kind = EVENT_DRAW, .subject = model, .how = "inferred"};
  Origin *batch = machine_must(m, training) && speaks_of_validation(m, m->place, m->frame->calls)
                      ? record_result(m, record(m, draw), 0)->origins
                      : NULL;
  Event *forward = record(m, (Event){.kind = EVENT_FORWARD,
                                     .subject = model,
                                     .origins = batch,
                                     .when = GUARD_ALWAYS,
                                     .uses_mode = ANSWER_YES,
                                     .how = "flag",
                                     .entered_at = m->place});
  for (unsigned i = 0; i < memory->forwards.count; i++) tell_entries_apart(memory->forwards.items[i], forward);
  PUSH(m->arena, memory->forwards, forward);
  memory->forward = record_result(m, forward, 0)->origins;
  const Frame *frame = m->frame;
  while (frame->caller && frame->scope->module->source->is_model) frame = frame->caller;
  memory->forward_frame = frame;
  memory->forward_step = frame->first_step;
  if (by_argument && owner->is_trained) record(m, (Event){.kind = EVENT_SCORE, .origins = memory->forward});
}

void flag_forward(Machine *m, Region *owner, Guard training) {
  Guard path = m->path;
  m->path = flow_path(m);
  record(m, (Event){.kind = EVENT_MODE, .subject = &owner->base->thing, .when = training, .how = "argument"});
  record_pass(m, owner, training, true);
  m->path = path;
}

void flag_tested(Machine *m, Value *value) {
  const Mark *mark = flag_mark(value);
  if (!mark) return;
  Region *region = mark->region;
  if (region->is_parameter) {
    Map *owners = &memory_of(m)->flag_owners;
    const Function *function = m->frame->function ? m->frame->function->closure.function : NULL;
    if (!function) return;
    if (!map_get(owners, function)) map_put(m->arena, owners, function, region);
    flag_forward(m, map_get(owners, function), is_training(m, region, value));
    return;
  }
  Guard path = m->path;
  m->path = flow_path(m);
  if (!region->has_mode) flag_written(m, region, value);
  record_pass(m, region, is_training(m, region, value), false);
  m->path = path;
}

Origin *flag_current(Machine *m) {
  const Memory *memory = memory_of(m);
  for (const Frame *frame = m->frame; memory->forward && frame; frame = frame->caller)
    if (frame == memory->forward_frame && frame->first_step == memory->forward_step) return memory->forward;
  return NULL;
}

// We may have lost the way from a pass to the gradient, so all count but the validations that surely have none.
static bool is_in_training(Machine *m, const Event *forward, Events seen) {
  for (unsigned i = 0; i < seen.count; i++)
    if (event_same_site(forward, seen.items[i])) return true;
  return !speaks_of_validation(m, forward->place, forward->calls);
}

Origin *flag_differentiate(Machine *m, Region *weights, Origin *origins) {
  Memory *memory = memory_of(m);
  Events seen = trace_origins(m->trace, origins, EVENT_FORWARD, false);
  for (unsigned i = memory->trained_forwards; i < memory->forwards.count; i++) {
    Event *forward = memory->forwards.items[i];
    if (!is_in_training(m, forward, seen)) continue;
    Region *owner = ((const Value *)forward->subject)->pointer->region;
    if (!owner->is_trained) descent_optimize(m, weights, forward->subject, "by hand");
    owner->is_trained = true;
    origins = origin_join(m, origins, record_result(m, forward, 0)->origins);
  }
  memory->trained_forwards = memory->forwards.count;
  memory->forward = NULL;
  return origins;
}
