#include "rules/claim.h"

#include "trace/update.h"

Claim claim_on(Guard paths) { return (Claim){.paths = paths, .at_most = SEVERITY_ERROR}; }

Claim claim_on_step(Guard paths, const Event *step) {
  return (Claim){.paths = paths, .at_most = step_is_plain_descent(step) ? SEVERITY_ERROR : SEVERITY_WARNING};
}

void claim_assume(Trace *trace, Claim *claim, Place place, const char *note) {
  PUSH(trace->arena, claim->assumptions, ((Note){place, note}));
}

void claim_assume_several(Trace *trace, Claim *claim, const Thing *passes) {
  const Datum *preset = passes ? passes->preset : NULL;
  if (preset && preset->kind == DATUM_NUMBER && preset->number <= 1)
    claim_assume(trace, claim, preset->place, "assuming that this is set to more than 1");
}

static const char *assumption_about(Effect effect) {
  switch (effect) {
  case EFFECT_MODE: return "assuming that this call does not set the model's mode";
  case EFFECT_CLEAR: return "assuming that this call does not clear the gradients";
  case EFFECT_RESEED: return "assuming that this call does not set the sampler's epoch";
  case EFFECT_SYNC: return "assuming that this call does not reduce the gradients";
  case EFFECT_SCALE:
  case EFFECT_UNSCALE: return "assuming that this call does not scale the gradients";
  default: return "assuming that this call only looks at what it is given";
  }
}

bool claim_lacks(Trace *trace, Claim *claim, Question question) {
  if (question.paths == GUARD_NEVER) question.paths = claim->paths;
  Reply reply = trace_ask(trace, question);
  if (reply.happened == HAPPENED_NO_IF) claim_assume(trace, claim, reply.place, assumption_about(question.effect));
  if (reply.happened == HAPPENED_UNKNOWN && !claim->unseen.source) claim->unseen = reply.place;
  claim->unknown_on = guard_or(trace->guards, claim->unknown_on, reply.unknown_on);
  return reply.happened != HAPPENED_YES;
}

static void note_silence(Trace *trace, const char *rule, Place place) {
  for (unsigned i = 0; i < trace->silences.count; i++)
    if (trace->silences.items[i].rule == rule && place_same(trace->silences.items[i].place, place)) return;
  if (place.source) PUSH(trace->arena, trace->silences, ((Silence){rule, place, "its code is not in sight"}));
}

// What the launch scripts say to a claim.
typedef struct {
  Severity at_most;
  Note note;
} Evidence;

static Evidence evidence_for(Trace *trace, const Claim *claim, Place place) {
  bool needs_back_end = false;
  for (unsigned i = 0; i < trace->launch_uses.count; i++)
    needs_back_end |= place_same(trace->launch_uses.items[i], place);
  if (!needs_back_end && !claim->needs_several_ranks && !claim->needs_several_machines)
    return (Evidence){.at_most = SEVERITY_ERROR};
  Launch launch = trace_launch(trace);
  if (needs_back_end)
    return (Evidence){SEVERITY_WARNING, {launch.place, "assuming the back end that this launch chooses"}};
  if (claim->needs_several_machines) {
    if (launch.machines == 1)
      return (Evidence){SEVERITY_ADVICE, {launch.place, "no harm as it is launched here, on one machine"}};
    if (count_is_several(launch.machines))
      return (Evidence){SEVERITY_ERROR, {launch.place, "it is launched on several machines here"}};
    return (Evidence){.at_most = SEVERITY_ERROR};
  }
  if (launch.ranks == 1)
    return (Evidence){SEVERITY_ADVICE, {launch.place, "no harm as it is launched here, on one rank"}};
  if (!trace_is_written_for_one_rank(trace)) return (Evidence){.at_most = SEVERITY_ERROR};
  if (count_is_several(launch.ranks))
    return (Evidence){SEVERITY_ERROR, {launch.place, "it is launched on several ranks here"}};
  return (Evidence){.at_most = SEVERITY_ADVICE};
}

static Severity severity_of(const Claim *claim, Evidence evidence, Severity usual) {
  if (evidence.at_most < usual) usual = evidence.at_most;
  Severity limit = claim->assumptions.count && claim->at_most == SEVERITY_ERROR ? SEVERITY_WARNING : claim->at_most;
  return usual < limit ? usual : limit;
}

static Finding *earlier_with_cause(const Findings *out, Place cause, Severity severity) {
  for (unsigned i = 0; cause.source && i < out->list.count; i++) {
    Finding *earlier = out->list.items[i];
    if (earlier->rule == out->rule && place_same(earlier->cause, cause) && earlier->severity >= severity)
      return earlier;
  }
  return NULL;
}

Finding *claim_report(Trace *trace, Findings *out, const Claim *claim, Place place, const char *message) {
  if (!trace_is_feasible(trace, claim->paths)) return NULL;
  if (claim->left_out != GUARD_NEVER && !trace_goes_on(trace, claim->left_out, claim->paths)) return NULL;
  Evidence evidence = evidence_for(trace, claim, place);
  Severity severity = severity_of(claim, evidence, out->severity);
  if (claim->unknown_on != GUARD_NEVER &&
      !trace_is_feasible(trace, guard_without(trace->guards, claim->paths, claim->unknown_on))) {
    if (severity > SEVERITY_ADVICE) note_silence(trace, out->rule, claim->unseen);
    return NULL;
  }
  Finding *earlier = earlier_with_cause(out, claim->cause, severity);
  if (earlier) {
    // A note also keeps a comment at that place at work.
    findings_note(out, earlier, place, SAME_CAUSE);
    return NULL;
  }
  Finding *finding = findings_add(out, place, message);
  finding->severity = severity;
  finding->cause = claim->cause;
  finding->is_presumed = claim->is_presumed;
  for (unsigned i = 0; i < claim->assumptions.count; i++)
    findings_note(out, finding, claim->assumptions.items[i].place, claim->assumptions.items[i].message);
  findings_note(out, finding, evidence.note.place, evidence.note.message);
  return finding;
}

Finding *report_on(Trace *trace, Findings *out, Guard paths, Place place, const char *message) {
  Claim claim = claim_on(paths);
  return claim_report(trace, out, &claim, place, message);
}
