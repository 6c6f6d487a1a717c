#include "rules/claim.h"
#include "trace/parting.h"

static bool is_of(const Event *event, const Event *write) {
  return event->other && (event->other == write->other || place_same(event->other->made_at, write->other->made_at));
}

// An optional reduction is there to be switched on.
static bool may_be_reduced(Trace *trace, const Event *write) {
  EACH_EVENT(event, trace, EVENT_BUFFER) {
    if (event->how == HOW_READ && event->pass) return true;
    if (event->how != HOW_ASSIGNED || !is_of(event, write)) continue;
    if (trace_origins(trace, event->origins, EVENT_COMBINE, false).count) return true;
    EACH_EVENT(collective, trace, EVENT_COLLECTIVE) {
      bool shares_input = collective->index < event->index && collective->calls == event->calls &&
                          collective->word == name_of("broadcast");
      if (collective->statement == event->statement || shares_input) return true;
    }
  }
  return false;
}

static const Event *trained_with(const Trace *trace, const Event *write) {
  EACH_EVENT(event, trace, EVENT_BUFFER) {
    if (event->how != HOW_ASSIGNED && event->other == write->other && event->used_in_training != GUARD_NEVER)
      return event;
  }
  return NULL;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(write, trace, EVENT_BUFFER) {
    if (write->how != HOW_ASSIGNED || !write->pass || !(write->depends & DEPENDS_SHARD)) continue;
    // Whoever lets one rank write it, as to calibrate a scale, relies on DDP to hand it to the others.
    if (ranks_left_out(trace, write->guard, BY_RANK) != GUARD_NEVER) continue;
    const Event *made = trained_with(trace, write);
    if (!made || may_be_reduced(trace, write)) continue;
    Claim claim = claim_on(guard_and(trace->guards, write->guard, trace_trains_together(trace, write->run)));
    claim.needs_several_ranks = true;
    claim.cause = made->subject->made_at;
    // A buffer that no checkpoint holds is a cache, as a rule.
    if (made->how == HOW_TRANSIENT) continue;
    Finding *finding =
        claim_report(trace, out, &claim, write->place,
                     arena_format(out->arena, "%s learns from 1/W of the data: each rank updates it from its own batch",
                                  thing_text(out->arena, write->other, "this buffer")));
    if (!finding) continue;
    finding->label = "nothing has reduced this over ranks";
    finding->help = "reduce the batch's statistics over ranks before the update";
    findings_note(out, finding, made->place, "the loss is computed from this buffer");
  }
}

const Rule unsynced_buffer_update = {
    .name = "unsynced-buffer-update",
    .family = "model",
    .summary = "A replicated buffer learns from one rank's batch alone",
    .severity = SEVERITY_WARNING,
    .check = check,
};
