#include "rules/incomplete-resume.h"

#include "trace/cycle.h"
#include "trace/schedule.h"

// As `if epoch < first: continue`.
static bool skips_epochs(const Trace *trace, const Branch *branch, const Event *step) {
  return branch->pass != step->pass && !branch->has_two_sides && branch->events <= step->index &&
         !guard_meets(trace->guards, step->guard, branch->test) &&
         guard_meets(trace->guards, step->guard, branch->path) &&
         guard_depends(trace->guards, step->guard) & DEPENDS_RESUMED;
}

// A step that is only printed belongs to a warm start.
bool resume_steers(const Trace *trace, const Event *step) {
  for (const Pass *pass = step->pass; pass; pass = pass->outer)
    if (pass->loop->depends & DEPENDS_RESUMED) return true;
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (branch->pass && pass_within(step->pass, branch->pass) &&
        guard_depends(trace->guards, branch->test) & DEPENDS_RESUMED &&
        (branch->leaves_loop || skips_epochs(trace, branch, step)))
      return true;
  }
  return false;
}

// Whoever counts on from the stored step, and saves the optimizer's state with that count, means to go on with both.
static bool is_saved_with_the_step(Trace *trace, const Event *step) {
  EACH_EVENT(save, trace, EVENT_SAVE) {
    if (!(save->depends & DEPENDS_RESUMED) && !(save->amount && save->amount->depends & DEPENDS_RESUMED)) continue;
    Events stores = trace_origins(trace, save->origins, EVENT_STORE, false);
    for (unsigned i = 0; i < stores.count; i++)
      if (stores.items[i]->subject == step->subject) return true;
  }
  return false;
}

// Weights that another option loads are a warm start.
static bool belongs_to(Trace *trace, const Event *load, const Event *resume) {
  // A second try, with other names for the weights, adds nothing to the first.
  if (guard_deny(trace->guards, load->guard, DEPENDS_RAISED) == GUARD_NEVER) return false;
  if (!(load->depends & DEPENDS_STORED) || load->run != resume->run || (!load->subject && load->how != HOW_ENGINE) ||
      !guard_meets(trace->guards, load->guard, resume->guard))
    return false;
  if (load->statement && load->calls == resume->calls && load->statement->path == resume->guard) return true;
  // A setting may pick the model's class, or whether it is loaded through its wrapper.
  Guard loaded = GUARD_NEVER;
  EACH_EVENT(other, trace, EVENT_LOAD) {
    bool is_other_branch = other->calls == load->calls && !guard_meets(trace->guards, other->guard, load->guard) &&
                           thing_related(other->subject, load->subject);
    if (other->depends & DEPENDS_STORED && (event_same_site(other, load) || is_other_branch))
      loaded = guard_or(trace->guards, loaded, other->guard);
  }
  return guard_implies(trace->guards, resume->guard, guard_forget(trace->guards, loaded, DEPENDS_UNSEEN));
}

// Pretrained weights, which a checkpoint replaces before the step.
static bool is_overwritten(Trace *trace, const Event *load, const Event *step) {
  EACH_EVENT(later, trace, EVENT_LOAD) {
    if (later->index <= load->index || later->index > step->index || later->subject != load->subject ||
        guard_implies(trace->guards, load->guard, later->guard) ||
        !guard_implies(trace->guards, later->guard, guard_forget(trace->guards, load->guard, DEPENDS_UNSEEN)))
      continue;
    EACH_EVENT(resume, trace, EVENT_RESUME) {
      if (resume->index < step->index && belongs_to(trace, later, resume)) return true;
    }
  }
  return false;
}

static void check_empty_state(Trace *trace, Findings *out, const Event *restore) {
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->subject != restore->subject || step->index < restore->index || !step->pass) continue;
    Claim claim = claim_on(guard_and(trace->guards, restore->guard, step->guard));
    claim_lacks(trace, &claim, (Question){EFFECT_FILL, restore->subject, .before = restore});
    Finding *finding = claim_report(trace, out, &claim, restore->place,
                                    "a resumed run starts with the optimizer's moments at 0: a distributed load fills "
                                    "only the state that is there, and a new optimizer has none");
    if (!finding) return;
    finding->label = "this state holds no moments";
    finding->help = "take the state with `get_optimizer_state_dict`, which makes the moments first";
    findings_note(out, finding, step->place, "the first step");
    return;
  }
}

// Of an optimizer that we cannot see into, the step comes after a backward pass through the model.
static const Event *step_for(Trace *trace, const Event *load) {
  EACH_EVENT(any, trace, EVENT_STEP) {
    if (!load->subject && event_precedes(load, any) && guard_meets(trace->guards, any->guard, load->guard)) return any;
  }
  const Event *step = load->subject ? trace_step_of(trace, load->subject, load) : NULL;
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; load->subject && !step && i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    if (cycle->models.count || !event_precedes(load, cycle->step) ||
        !guard_meets(trace->guards, cycle->step->guard, load->guard))
      continue;
    Things models = cycle_loss_models(trace, cycle);
    for (unsigned j = 0; j < models.count; j++)
      if (thing_related(models.items[j], load->subject)) return cycle->step;
  }
  return step;
}

// Whoever restores the optimizer, and saves its schedule, means to go on with both.
static void check_schedule_left_behind(Trace *trace, Findings *out, const Event *restore) {
  EACH_EVENT(load, trace, EVENT_LOAD) {
    if (!belongs_to(trace, load, restore)) continue;
    const Event *step = step_for(trace, load);
    if (!step || !step->pass || step->subject != restore->subject || step->index < restore->index) continue;
    Resumption run = {load, restore, step, guard_and(trace->guards, load->guard, restore->guard)};
    resume_check_schedules(trace, out, &run, true);
  }
}

// Whoever restores a schedule, and saves its optimizer, means to go on with both.
static void check_optimizer_left_behind(Trace *trace, Findings *out, const Event *restore) {
  const Thing *optimizer = NULL;
  EACH_EVENT(schedule, trace, EVENT_SCHEDULE) {
    if (schedule->subject == restore->subject && schedule->statement != restore->statement) optimizer = schedule->other;
  }
  if (!optimizer || !resume_is_saved(trace, optimizer)) return;
  EACH_EVENT(load, trace, EVENT_LOAD) {
    // Weights that every run loads elsewhere are pretrained ones.
    if ((load->calls != restore->calls && load->guard != restore->guard) || !belongs_to(trace, load, restore)) continue;
    EACH_EVENT(step, trace, EVENT_STEP) {
      if (step->subject != optimizer || !step->pass || step->index < restore->index || step->index < load->index)
        continue;
      Resumption run = {load, restore, step, guard_and(trace->guards, load->guard, restore->guard)};
      resume_check_optimizers(trace, out, &run);
      break;
    }
  }
}

// The outermost loop around the step, if it goes from 0 to its end whatever a checkpoint holds; or NULL.
static const Loop *loop_from_zero(const Trace *trace, const Event *step) {
  for (const Pass *pass = step->pass; pass; pass = pass->outer)
    if (pass->loop->depends & (DEPENDS_RESUMED | DEPENDS_STORED)) return NULL;
  const Pass *outermost = pass_outermost(step->pass, NULL);
  if (!outermost) return NULL;
  for (unsigned i = 0; i < trace->branches.count; i++) {
    const Branch *branch = &trace->branches.items[i];
    if (pass_within(branch->pass, outermost) &&
        guard_depends(trace->guards, branch->test) & (DEPENDS_RESUMED | (branch->leaves_loop ? DEPENDS_LOOP : 0)))
      return NULL;
  }
  const Loop *loop = outermost->loop;
  return loop->counted && loop->count && number_same(loop->count, loop->end) ? loop : NULL;
}

static bool fills_the_schedule(Trace *trace, const Event *schedule) {
  Courses courses = schedule_courses(trace, schedule);
  return courses.count == 1 &&
         quantity_is_one(quantity_times(courses.items[0].advances, quantity_of(schedule->amount), -1));
}

// The schedule goes on from where it was, and the loop does not.
static void check_step_left_behind(Trace *trace, Findings *out, const Event *restore) {
  EACH_EVENT(schedule, trace, EVENT_SCHEDULE) {
    if (schedule->subject != restore->subject || !schedule->amount || !schedule->how || schedule->how == HOW_CONSTANT ||
        schedule->how == HOW_CYCLIC || !restore->statement || restore->statement == schedule->statement)
      continue;
    const Event *step = schedule_step(trace, schedule);
    const Loop *loop = step && step->index > restore->index && !restore->pass ? loop_from_zero(trace, step) : NULL;
    if (!loop || !fills_the_schedule(trace, schedule)) continue;
    Claim claim = claim_on(guard_and(trace->guards, restore->guard, schedule->guard));
    claim.cause = restore->place;
    Finding *finding = claim_report(trace, out, &claim, restore->place,
                                    "a resumed run does all of its steps again, and so goes past its schedule's end");
    if (!finding) return;
    finding->label = "the schedule goes on from where it was";
    finding->help = "start the loop from the stored epoch or step";
    findings_note(out, finding, loop->place, "this starts from 0");
    return;
  }
}

// A rate that is set by hand follows a counter, which starts from a constant whatever the checkpoint holds.
static void check_counter_left_behind(Trace *trace, Findings *out, const Resumption *run) {
  EACH_EVENT(progress, trace, EVENT_PROGRESS) {
    if (progress->other->depends != DEPENDS_LOOP || !progress->pass || progress->pass->loop != run->step->pass->loop ||
        progress->amount->depends & DEPENDS_RESUMED)
      continue;
    Courses courses = progress_courses(trace, progress);
    if (!courses.count || courses.items[0].advance->pass->loop->depends & DEPENDS_RESUMED ||
        !quantity_is_one(quantity_times(courses.items[0].advances, quantity_of(progress->amount), -1)))
      continue;
    Claim claim = claim_on(guard_and(trace->guards, run->paths, progress->guard));
    claim.cause = progress->place;
    Finding *finding = claim_report(trace, out, &claim, run->load->place, "a resumed run starts its schedule again");
    if (!finding) continue;
    finding->label = "the count of steps is not restored";
    finding->help = "save the counter and restore it, or work it out from the epoch";
    findings_note(out, finding, progress->place, "the rate follows that count");
  }
}

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++)
    if (!cycles->list.items[i].previous) resume_check_optimizer_on_all_ranks(trace, out, cycles->list.items[i].step);
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (restore->how == HOW_EMPTY) check_empty_state(trace, out, restore);
  }
  EACH_EVENT(resume, trace, EVENT_RESUME) {
    resume_check_step_on_all_ranks(trace, out, resume);
    EACH_EVENT(load, trace, EVENT_LOAD) {
      if (!belongs_to(trace, load, resume)) continue;
      const Event *step = step_for(trace, load);
      if (!step || !step->pass || step->index < resume->index || is_overwritten(trace, load, step)) continue;
      bool goes_on = resume_steers(trace, step);
      if (!goes_on && !is_saved_with_the_step(trace, step)) continue;
      Resumption run = {load, resume, step, guard_and(trace->guards, load->guard, resume->guard)};
      resume_check_optimizers(trace, out, &run);
      if (!goes_on) continue;
      resume_check_schedules(trace, out, &run, false);
      resume_check_unseen_schedules(trace, out, &run, false);
      resume_check_the_rest(trace, out, &run);
      check_counter_left_behind(trace, out, &run);
    }
  }
  EACH_EVENT(restore, trace, EVENT_RESTORE) {
    if (!restore->subject || restore->how) continue;
    check_schedule_left_behind(trace, out, restore);
    check_optimizer_left_behind(trace, out, restore);
    check_step_left_behind(trace, out, restore);
  }
  resume_check_saved_state(trace, out);
}

const Rule incomplete_resume = {
    .name = "incomplete-resume",
    .family = "checkpoint",
    .summary = "A run resumes with its weights and its step, but without other state",
    .severity = SEVERITY_WARNING,
    .check = check,
};
