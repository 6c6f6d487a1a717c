#include "rules/claim.h"

// What happens to the model between `to_empty` and its first forward pass.
typedef struct {
  const Event *forward, *load;
  bool is_initialised, sets_some_weights, touches_buffers;
} Filling;

static Filling filling_after(Trace *trace, const Event *emptied) {
  Filling filling = {0};
  for (unsigned i = emptied->index + 1; i < trace->events.count && !filling.forward; i++) {
    const Event *event = trace->events.items[i];
    if (event->run != emptied->run || !guard_meets(trace->guards, event->guard, emptied->guard)) continue;
    if (event->subject && !thing_related(event->subject, emptied->subject)) continue;
    if (event->kind == EVENT_FORWARD && event->subject && event->how != HOW_METHOD) filling.forward = event;
    if (event->kind == EVENT_LOAD) filling.load = event;
    bool fills = event->kind == EVENT_CAST && event->how == HOW_FILLED;
    filling.is_initialised |= event->kind == EVENT_INITIALIZE || (fills && event->subject);
    filling.sets_some_weights |= fills;
    filling.touches_buffers |= event->kind == EVENT_BUFFER;
  }
  return filling;
}

static const Event *transient_buffer_in(Trace *trace, const Event *emptied) {
  EACH_EVENT(buffer, trace, EVENT_BUFFER) {
    if (buffer->how == HOW_TRANSIENT && buffer->index < emptied->index &&
        thing_within(buffer->subject, emptied->subject, true) &&
        guard_meets(trace->guards, buffer->guard, emptied->guard))
      return buffer;
  }
  return NULL;
}

// A cache is filled by the forward pass that first needs it.
static bool is_ever_written(const Trace *trace, const Event *buffer) {
  EACH_EVENT(write, trace, EVENT_BUFFER) {
    if (write->how == HOW_ASSIGNED && write->other == buffer->other) return true;
  }
  return false;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(emptied, trace, EVENT_CAST) {
    if (emptied->how != HOW_EMPTY || event_is_rare(trace, emptied, GUARD_ALWAYS)) continue;
    Filling filling = filling_after(trace, emptied);
    if (!filling.forward || filling.is_initialised || filling.touches_buffers) continue;
    bool has_weights = filling.load || filling.sets_some_weights;
    const Event *buffer = has_weights ? transient_buffer_in(trace, emptied) : NULL;
    if (has_weights && (!buffer || is_ever_written(trace, buffer))) continue;
    Claim claim = claim_on(guard_and(trace->guards, emptied->guard, buffer ? buffer->guard : GUARD_ALWAYS));
    claim_lacks(trace, &claim,
                (Question){EFFECT_RESTORE, emptied->subject, .after = filling.load ? filling.load : emptied,
                           .before = filling.forward});
    claim_lacks(trace, &claim,
                (Question){EFFECT_REBUILD, emptied->subject, .after = emptied,
                           .before = buffer && filling.load ? filling.load : filling.forward});
    Finding *finding =
        claim_report(trace, out, &claim, emptied->place,
                     buffer ? arena_format(out->arena, "the model computes with whatever was in memory in place of %s",
                                           thing_text(out->arena, buffer->other, "a buffer"))
                            : "the model starts from whatever was in memory, in place of its weights");
    if (!finding) continue;
    finding->label = "this gives every tensor new memory";
    finding->help = buffer ? "compute the buffer again, or copy it back" : "initialise or load the weights afterwards";
    if (buffer)
      findings_note(out, finding, buffer->place,
                    filling.load ? "no checkpoint holds this buffer, so loading one leaves it as it is"
                                 : "the weights are initialised, but this buffer is not");
    findings_note(out, finding, filling.forward->entered_at, "the first forward pass");
  }
}

const Rule uninitialized_after_to_empty = {
    .name = "uninitialized-after-to-empty",
    .family = "model",
    .summary = "After `to_empty`, the model uses memory that nothing has filled",
    .severity = SEVERITY_WARNING,
    .check = check,
};
