#include "rules/fixes.h"

void fix_shard_norm(Repair repair, const Event *clip, const Event *partition) {
  Trace *trace = repair.trace;
  CallText call = text_call(clip->place);
  if (!call.found || call.count < 2 || !clip->statement || !guard_implies(trace->guards, clip->guard, partition->guard))
    return;
  Place owner = method_receiver(call.arguments[0], ".parameters");
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    const char *wrapper =
        wrap->subject == partition->subject && wrap->other ? name_of_thing(trace, clip->statement, wrap->other) : NULL;
    // The wrapper's method clips all of its gradients, and has no `foreach`.
    if (!wrapper || !owner.source || !place_is(owner, wrapper) || call.count > 2) continue;
    Intent intent = {.adds = KIND(EVENT_COLLECTIVE), .alters = KIND(EVENT_CLIP) | KIND(EVENT_COLLECTIVE)};
    Draft draft = draft_new(repair.out, true, intent, "clip with the wrapper's own method");
    Place head = {clip->place.source, {clip->place.span.start, call.arguments[1].span.start}};
    draft_replace(&draft, head, arena_format(draft.arena, "%s.clip_grad_norm_(", wrapper));
    draft_offer(&draft, repair.finding);
  }
}
