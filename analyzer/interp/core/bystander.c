// Unseen code that only looks on, such as a logger, a scheduler or a moving average. It is known by its name.
#include "interp/core/core.h"

static bool is_named_as_one(const Value *callee, Name method) {
  Conventions named = conventions_of(callee->thing.label) | conventions_of(method);
  return !callee->thing.is_network && named & NAMES_BYSTANDER && !(named & NAMES_ACTOR);
}

bool is_bystander(Machine *m, const Value *callee, Name method) {
  // What a logger in sight hands on is only looked at, too.
  const Frame *frame = m->frame;
  return is_named_as_one(callee, method) || (frame->receiver && !machine_in_model(m) &&
                                             is_named_as_one(frame->receiver, frame->function->closure.function->name));
}
