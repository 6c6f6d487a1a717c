// The mode of a network in C is a flag, and a forward pass is the code that tests it to drop out or to normalise.
#include "interp/memory/memory.h"
#include "trace/query.h"

#include <string.h>

// ANSWER_YES for a flag that is set in training, ANSWER_NO for one that is set outside it.
static Answer meaning_of(const Region *region) {
  enum { LONGEST_FLAG = 24 };
  const char *label = region->base->thing.label;
  if (!label) return ANSWER_UNKNOWN;
  if (label[0] && label[1] == '_') label += 2; // as in `m_training` and `g_training`
  label += *label == '_';
  size_t length = strlen(label);
  length -= length && label[length - 1] == '_';
  if (length >= LONGEST_FLAG) return ANSWER_UNKNOWN;
  Conventions named = conventions_of(name_intern(label, length));
  return named & NAMES_TRAINING_FLAG ? ANSWER_YES : named & NAMES_VALIDATION_FLAG ? ANSWER_NO : ANSWER_UNKNOWN;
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
  Conventions named = conventions_of(value->constant_name);
  *training = (named & NAMES_TRAINING) != 0;
  return *training != ((named & (NAMES_VALIDATION | NAMES_INFERENCE)) != 0);
}

static bool is_flag(Machine *m, const Region *region, const Value *value) {
  Guard training;
  return meaning_of(region) != ANSWER_UNKNOWN ||
         (thing_named(&region->base->thing, NAMES_PHASE) && names_a_mode(m, value, &training));
}

static const Clue *flag_clue(const Value *value) {
  const Origin *origin = value->origins;
  bool is_clue = origin && !origin->event && !origin->left && !origin->right;
  return is_clue && ((const Clue *)origin)->kind == CLUE_FLAG ? (const Clue *)origin : NULL;
}

Value *flag_read(Machine *m, Region *region, Value *value) {
  bool is_known = value->kind == VALUE_BOOL || value->kind == VALUE_CHOICE || value->kind == VALUE_NUMBER;
  if (!is_known || !is_flag(m, region, value) || (flag_clue(value) && !region->has_mode)) return value;
  Value *flag = arena_copy(m->arena, value, sizeof *value);
  flag->origins = clue_new(m, CLUE_FLAG, region, NULL);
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
  region->has_mode = !flag_clue(value) || flag_clue(value)->region == region || flag_clue(value)->region->is_parameter;
  if (!region->has_mode) return;
  record(m, (Event){.kind = EVENT_MODE,
                    .subject = &region->base->thing,
                    .when = is_training(m, region, value),
                    .how = HOW_FLAG});
}

// Training and validation share their innermost calls. The first that they do not share is where each enters.
static void tell_entries_apart(Event *a, Event *b) {
  if (a->subject != b->subject || !place_same(a->place, b->place)) return;
  const CallSite *left = a->calls, *right = b->calls;
  while (left && right && place_same(left->place, right->place)) left = left->caller, right = right->caller;
  if (left && right) a->entered_at = left->place, b->entered_at = right->place;
}

// A training pass whose gradient we lose looks like one that has none, so only a name can vouch for a validation.
static bool speaks_of_validation(const Machine *m) {
  Conventions named = machine_in_model(m) && m->frame->calls ? conventions_in(m->node) : 0;
  // The outermost site is the front end's call of `main`.
  for (const CallSite *site = m->frame->calls; site && site->caller; site = site->caller)
    named |= conventions_in(site->node);
  return named & (NAMES_VALIDATION | NAMES_INFERENCE);
}

static void record_pass(Machine *m, Region *owner, Guard training, bool by_argument) {
  enum { MOST_FORWARDS = 256 };
  Memory *memory = memory_of(m);
  if (memory->forwards.count == MOST_FORWARDS) return;
  const Thing *model = &owner->base->thing;
  Event draw = {.kind = EVENT_DRAW, .subject = model, .how = HOW_INFERRED};
  bool validates = speaks_of_validation(m);
  Origin *batch = machine_must(m, training) && validates ? record_result(m, record(m, draw), 0)->origins : NULL;
  Event *forward = record(m, (Event){.kind = EVENT_FORWARD,
                                     .subject = model,
                                     .origins = batch,
                                     .when = GUARD_ALWAYS,
                                     .uses_mode = ANSWER_YES,
                                     .how = HOW_FLAG,
                                     .entered_at = m->place});
  for (unsigned i = 0; i < memory->forwards.count; i++) tell_entries_apart(memory->forwards.items[i], forward);
  PUSH(m->arena, memory->forwards, forward);
  if (validates) map_put(m->arena, &memory->validations, forward, forward);
  memory->forward = record_result(m, forward, 0)->origins;
  const Frame *frame = machine_user_frame(m);
  memory->forward_frame = frame;
  memory->forward_step = frame->first_step;
  if (by_argument && owner->is_trained) record(m, (Event){.kind = EVENT_SCORE, .origins = memory->forward});
}

void flag_forward(Machine *m, Region *owner, Guard training) {
  Guard path = m->path;
  m->path = flow_path(m);
  record(m, (Event){.kind = EVENT_MODE, .subject = &owner->base->thing, .when = training, .how = HOW_ARGUMENT});
  record_pass(m, owner, training, true);
  m->path = path;
}

void flag_tested(Machine *m, Value *value) {
  const Clue *clue = flag_clue(value);
  if (!clue) return;
  Region *region = clue->region;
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
  return !map_get(&m->memory->validations, forward);
}

Origin *flag_differentiate(Machine *m, Region *weights, Origin *origins) {
  Memory *memory = memory_of(m);
  Events seen = trace_origins(m->trace, origins, EVENT_FORWARD, false);
  for (unsigned i = memory->trained_forwards; i < memory->forwards.count; i++) {
    Event *forward = memory->forwards.items[i];
    if (!is_in_training(m, forward, seen)) continue;
    Region *owner = ((const Value *)forward->subject)->pointer->region;
    if (!owner->is_trained) descent_optimize(m, weights, forward->subject, HOW_BY_HAND);
    owner->is_trained = true;
    origins = origin_join(m, origins, record_result(m, forward, 0)->origins);
  }
  memory->trained_forwards = memory->forwards.count;
  memory->forward = NULL;
  return origins;
}
