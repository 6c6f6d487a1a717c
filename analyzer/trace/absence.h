// The one question about what is missing: did EFFECT happen to THING between A and B, on these paths?
#pragma once

#include "trace/query.h"

typedef struct {
  Effect effect;
  const Thing *thing;          // a model, an optimizer, a sampler, a handle, a number...; NULL where there is none
  Things models;               // whose gradients are meant, where the thing is an optimizer; empty for any
  const Event *result;         // the event whose result is meant, in place of a thing
  const Event *after, *before; // NULL for the start, and for the end
  Guard paths;
  bool sets_mode_itself; // for EFFECT_MODE: the program has called `train()` or `eval()` on the thing
} Question;

// In the order in which they overrule each other.
typedef enum {
  HAPPENED_NO,
  HAPPENED_NO_IF,   // no, if the code at `place` does no more than its name or its argument suggests
  HAPPENED_UNKNOWN, // the code at `place` is not in sight
  HAPPENED_YES,
} Happened;

typedef struct {
  Happened happened;
  Place place;
  Guard unknown_on; // the paths for which the answer is unknown
} Reply;

Reply trace_ask(Trace *trace, Question question);

// Whether the event needs an exception, or one outcome of a test for NaN, that the `given` paths can do without.
bool event_is_rare(Trace *trace, const Event *event, Guard given);
// Whether the program, or unseen code, may look at the gradients here.
bool event_may_use_gradients(const Event *event);
// Whether an optimizer is made between the two, as for each fold or trial. `optimizer` may be NULL for any.
bool trace_starts_afresh(const Trace *trace, const Thing *optimizer, const Event *after, const Event *before);

// For the interpreter, which asks while it runs, and for the coverage report.

// Whether this escape hands over `thing`, a part of it or a holder of it.
bool escape_reaches(const Event *escape, const Thing *thing);
bool escape_may_reach_gradients(const Event *escape);
bool escape_may_have(const Event *escape, Effect effect);
bool escape_may_set_mode(const Event *escape, const Thing *model);
