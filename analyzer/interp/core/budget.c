// Which calls are followed. One that may train always is, up to the limit of the whole run. Most of a real program
// parses options and builds data, and those helpers get few steps each.
#include "interp/core/account.h"
#include "trace/parting.h"

#include <string.h>

enum { DEEPEST_CALL = 48, DEEPEST_NESTING = 200, MOST_REENTRIES = 2 };
enum { STEPS_FOR_A_HELPER = 1500, STEPS_FOR_AN_ERRAND = 10000, STEPS_FOR_A_PART = 80000 };

// A function that has taken this many steps over all its calls is not run again.
enum { STEPS_FOR_A_HELPER_IN_ALL = 4000, STEPS_FOR_AN_IDLE_FUNCTION = 15000, CALLS_FOR_ANY_FUNCTION = 4 };
enum { CALLS_FOR_A_FACTORY = 20, MOST_PARTINGS = 200 };
enum { STEPS_FOR_A_C_FUNCTION = 800000 };
// A getter costs less than its summary would.
enum { STEPS_OF_A_GETTER = 60 };

static bool is_getter(const Account *account) {
  return account->calls && account->steps <= (unsigned long)account->calls * STEPS_OF_A_GETTER;
}

static bool is_overdrawn(const Machine *m, const Value *function, const Account *account, Purpose purpose) {
  if (m->dialect.spells_out_training)
    return account->calls >= CALLS_FOR_ANY_FUNCTION && account->steps > STEPS_FOR_A_C_FUNCTION;
  // What a factory has cost says nothing of the next thing that it makes.
  if (account->calls < CALLS_FOR_A_FACTORY && !m->forward_depth && !m->construction_depth &&
      summary_dispatches(m, function))
    return false;
  // Much of the training may rest on what a helper such as `unwrap(model)` gives back.
  enum { STEPS_OF_A_SHORT_HELPER = 300, SHARES_FOR_A_SHORT_HELPER = 5 };
  bool is_short = !m->frame->limits[PURPOSE_HELP] && !m->result_dropped && !m->forward_depth &&
                  !m->construction_depth && account->steps <= (unsigned long)account->calls * STEPS_OF_A_SHORT_HELPER;
  if (purpose == PURPOSE_HELP)
    return account->steps > (is_short ? SHARES_FOR_A_SHORT_HELPER : 1UL) * STEPS_FOR_A_HELPER_IN_ALL;
  if (purpose == PURPOSE_TRAINING || account->reaches_milestones) return false;
  if (account->calls < CALLS_FOR_ANY_FUNCTION) return account->steps > STEPS_FOR_A_PART;
  return account->steps > (account->makes_progress ? 3 : 1) * (unsigned long)STEPS_FOR_AN_IDLE_FUNCTION;
}

bool budget_is_too_deep(const Machine *m) { return m->nesting > DEEPEST_NESTING; }

bool budget_is_tight(const Machine *m) {
  enum { STEPS_OF_A_SMALL_PROGRAM = 40000 };
  return m->steps > STEPS_OF_A_SMALL_PROGRAM && !m->dialect.spells_out_training;
}

static bool is_large(const Machine *m) {
  enum { STEPS_OF_A_LARGE_PROGRAM = 100000 };
  return m->steps > STEPS_OF_A_LARGE_PROGRAM && budget_is_tight(m);
}

// The steps of the outermost call with each purpose. They start afresh when it does more than it seemed to be for.
static unsigned long allowance_for(const Machine *m, Purpose purpose) {
  enum { STEPS_FOR_A_LATE_PART = 20000 };
  if (purpose != PURPOSE_PART) return purpose == PURPOSE_HELP ? STEPS_FOR_A_HELPER : STEPS_FOR_AN_ERRAND;
  return is_large(m) ? STEPS_FOR_A_LATE_PART : STEPS_FOR_A_PART;
}

static bool is_spent_for(const Machine *m, Purpose purpose) {
  const unsigned long renewals[PURPOSE_TRAINING] = {m->progress, m->last_milestone, m->last_backward};
  for (; purpose < PURPOSE_TRAINING; purpose++) {
    unsigned long limit = m->frame->limits[purpose], allowance = allowance_for(m, purpose);
    if (limit && m->steps > limit && (!renewals[purpose] || m->steps > renewals[purpose] + allowance)) return true;
  }
  return false;
}

bool budget_abandons(const Machine *m) {
  enum { STEPS_OF_GRACE = 20000 };
  const Frame *frame = m->frame;
  if (m->steps <= frame->first_step + STEPS_OF_GRACE) return false;
  bool is_idle_errand = frame->limits[PURPOSE_ERRAND] && m->steps > frame->limits[PURPOSE_ERRAND] + STEPS_OF_GRACE &&
                        m->steps > m->progress + STEPS_OF_GRACE;
  bool is_idle =
      m->last_milestone < frame->first_step && (is_idle_errand || m->steps > frame->step_limit + STEPS_OF_GRACE);
  // Whatever else it shows, what makes no backward pass must not take all of the run.
  bool runs_away = m->last_backward < frame->first_step && m->steps > frame->step_limit + 3 * STEPS_OF_GRACE;
  return (is_idle || runs_away) && frame->function && !frame->consumer && is_large(m) && !machine_in_model(m) &&
         frame->scope->module != m->entry;
}

bool budget_cuts_loops(const Machine *m) {
  enum { STEPS_WITHOUT_PROGRESS = 10000 };
  const Frame *frame = m->frame;
  unsigned long since = frame->first_step > m->progress ? frame->first_step : m->progress;
  return m->steps > frame->step_limit + STEPS_FOR_A_HELPER || is_spent_for(m, PURPOSE_HELP) ||
         (frame->function && m->steps > since + STEPS_WITHOUT_PROGRESS && frame->scope->module != m->entry);
}

// Beside these, "train" in a name only says what the thing is for, as in `train_loader`.
static bool is_named_for_an_errand(Conventions named) {
  return named & (NAMES_LOADER | NAMES_VALIDATION | NAMES_BYSTANDER | NAMES_SEEDER);
}

// Such a function may be handed the one that makes the backward pass, which no summary shows.
static bool is_named_for_the_loop(const Machine *m, const Value *function) {
  const Scope *scope = function->closure.scope;
  if (function->closure.function->name == m->names.init)
    return scope->kind == SCOPE_CLASS && thing_named(&scope->owner->thing, NAMES_TRAINER);
  Conventions named = conventions_of(function->closure.function->name);
  return named & NAMES_TRAINING && !is_named_for_an_errand(named);
}

// What a script hands to a large trainer is called again and again.
static bool is_in_a_callback(const Machine *m) {
  for (const Frame *frame = m->frame; frame && is_large(m); frame = frame->caller)
    if (frame->scope->module != m->entry && !frame->scope->module->source->is_model) return true;
  return false;
}

Purpose budget_purpose(Machine *m, const Value *function, const Arguments *arguments) {
  if (m->dialect.spells_out_training || (function->closure.scope->module == m->entry && !is_in_a_callback(m)))
    return PURPOSE_TRAINING;
  if (function->closure.scope->module->source->is_model) return PURPOSE_HELP;
  const Account *account = account_of(m, function);
  if (account->differentiates) return PURPOSE_TRAINING;
  // A network's insides have limits of their own.
  if (m->forward_depth) return m->forward_depth == 1 ? PURPOSE_PART : PURPOSE_HELP;
  if (m->construction_depth > 1) return PURPOSE_HELP;
  if (m->construction_depth && function->closure.function->name == m->names.init) return PURPOSE_PART;
  Purpose purpose = summary_purpose(m, function, arguments);
  // In a large project, nearly everything may reach a backward pass. One that did not when it ran is taken at its word.
  if (purpose == PURPOSE_TRAINING && account->calls && budget_is_tight(m) &&
      !function_mentions(m, function, "backward"))
    purpose = PURPOSE_PART;
  if (purpose == PURPOSE_PART && is_named_for_the_loop(m, function)) return PURPOSE_TRAINING;
  Purpose shown = account->reaches_milestones ? PURPOSE_PART : account->makes_progress ? PURPOSE_ERRAND : PURPOSE_HELP;
  return shown > purpose ? shown : purpose;
}

static bool calls_itself(const Machine *m, const Value *function, const Value *receiver) {
  enum { MOST_NESTED_OBJECTS = 5 };
  unsigned entries = 0, on_others = 0;
  for (const Frame *frame = m->frame; frame; frame = frame->caller) {
    if (!frame->function || frame->function->closure.function != function->closure.function) continue;
    // A decorator's wrapper is entered again for each function that it wraps, and a method for each part of a whole.
    bool is_same = frame->function == function && frame->receiver == receiver;
    entries += is_same;
    on_others += !is_same;
  }
  return entries >= MOST_REENTRIES ||
         on_others >= (m->frame->limits[PURPOSE_HELP] ? MOST_REENTRIES + 1 : MOST_NESTED_OBJECTS);
}

// A large trainer's set-up may reach anything, and so may take all the steps before the calls that train.
static bool is_the_way_to_training(Machine *m, const Value *function, Purpose purpose) {
  enum { MOST_RENEWALS = 10, STEPS_TO_GO_ON = 20000 };
  if (purpose < PURPOSE_PART || m->run || m->last_backward || m->renewals == MOST_RENEWALS ||
      m->steps + STEPS_TO_GO_ON < m->frame->step_limit)
    return false;
  Conventions named = conventions_of(function->closure.function->name);
  if (is_named_for_an_errand(named)) return false;
  return named & NAMES_TRAINING || function_mentions(m, function, "backward");
}

static void renew(Machine *m) {
  enum { STEPS_OF_A_RENEWAL = 100000 };
  m->renewals++;
  for (Frame *frame = m->frame; frame; frame = frame->caller)
    if (frame->step_limit < m->steps + STEPS_OF_A_RENEWAL) frame->step_limit = m->steps + STEPS_OF_A_RENEWAL;
}

// Further schedules and micro-batches show what the first did, and would leave nothing for the optimizer's step.
static bool delays_the_step(Machine *m, const Value *function, Purpose purpose) {
  if (m->stepper && function->closure.function->name == m->names.step) m->stepper = NULL;
  return m->stepper && purpose == PURPOSE_TRAINING && m->steps > m->passes_end &&
         function->closure.scope->module != m->entry;
}

// As where a script tries one model or batch size after another. Its calls hand nothing on to each other.
static bool repeats_an_experiment(const Machine *m, const Value *function, const Account *account) {
  return account->runs_own_model && account->calls >= 2 && account->steps > STEPS_FOR_A_PART && budget_is_tight(m) &&
         function->closure.scope->module == m->entry && function->closure.scope->kind == SCOPE_MODULE;
}

static bool has_stepped_in_a_later_pass(const Machine *m) {
  Events steps = m->trace->of_kind[EVENT_STEP];
  return steps.count && steps.items[steps.count - 1]->run == m->run &&
         pass_is_later(steps.items[steps.count - 1]->pass);
}

// A recipe describes the first training passes, so there a validation must not take their steps.
static unsigned long steps_in_passes(Machine *m, const Account *account) {
  bool is_apart = m->options->takes_defaults && machine_can(m, m->recording) && !has_stepped_in_a_later_pass(m);
  return account->forward_steps[true] + (is_apart ? 0 : account->forward_steps[false]);
}

bool budget_recipe_has_seen(Machine *m, const Value *function) {
  return m->options->takes_defaults && m->result_dropped && pass_is_later(m->pass) &&
         conventions_of(function->closure.function->name) & (NAMES_SAVING | NAMES_VALIDATION) &&
         account_of(m, function)->makes_progress;
}

// A call that only the ranks with certain data, or a certain time, come to make. The job hangs in its first collective.
static bool opens_a_parting(Machine *m, const Value *function) {
  enum { MOST_OPENED = 6 };
  if (!is_large(m) || m->forward_depth || m->opened_partings == MOST_OPENED ||
      !(guard_depends(m->guards, m->path) & DEPENDS_DIVERGES) || function->closure.scope->module->source->is_model)
    return false;
  unsigned by = parting_reason(m->trace, m->path);
  return by && by != BY_RANK && !parting_reason(m->trace, m->frame->entry) &&
         summary_may_record(m, function, EVENT_COLLECTIVE);
}

const char *budget_refusal(Machine *m, const Value *function, const Value *receiver, Purpose purpose) {
  if (budget_is_too_deep(m)) return "the calls are nested too deeply";
  if (function->closure.scope->module->source->is_model) return NULL;
  if (m->frame->depth > DEEPEST_CALL) return "the calls are nested too deeply";
  if (calls_itself(m, function, receiver)) return "it calls itself";
  const Account *account = account_of(m, function);
  if (is_getter(account) && !m->dialect.spells_out_training && !m->forward_depth && !m->construction_depth) return NULL;
  if (delays_the_step(m, function, purpose)) return "an earlier backward pass of this step stands for it";
  // Where ranks have parted, a call that has held a collective is where the job hangs.
  if (account->meets_others && guard_depends(m->guards, m->path) & DEPENDS_DIVERGES && m->partings < MOST_PARTINGS) {
    m->partings++;
    return NULL;
  }
  if (opens_a_parting(m, function)) return NULL;
  if (side_road_refuses(m, function, purpose)) return "it is deep inside a branch that the defaults do not take";
  if (guards_run_low(m->guards)) return "the program's conditions have grown too intricate";
  if (is_the_way_to_training(m, function, purpose)) renew(m);
  if (m->steps > m->frame->step_limit) return "its caller's budget of steps is spent";
  if (guard_larger_than(m->guards, m->path, 2 * LARGEST_PATH))
    return "the conditions that lead to it are too intricate";
  // Every pass through a network shows the same, and only the part that computes the loss bears on the ledger.
  unsigned long in_passes = m->forward_depth ? steps_in_passes(m, account) : 0;
  bool is_known_part = m->steps > STEPS_FOR_A_PART && in_passes > STEPS_FOR_INFERENCE &&
                       (!function_mentions(m, function, "loss") || in_passes > STEPS_FOR_A_PART);
  if (is_known_part || repeats_an_experiment(m, function, account) || is_overdrawn(m, function, account, purpose))
    return "it has taken too many steps in earlier calls";
  return is_spent_for(m, purpose) ? "it is deep inside a helper that does no training" : NULL;
}

// Each call leaves its caller a share, so one costly call cannot hide all that comes after it.
static unsigned long share_of(const Machine *m, unsigned long limit, unsigned parts) {
  return limit > m->steps ? limit - (limit - m->steps) / parts : limit;
}

void budget_grant(Machine *m, Frame *frame, Purpose purpose) {
  enum { STEPS_BEFORE_SHARING = 150000 };
  unsigned long left = frame->step_limit > m->steps ? frame->step_limit - m->steps : 0;
  // A long function's optional branches must leave room for the rest of it.
  bool is_optional = m->frame->function && m->path != m->frame->entry && left > STEPS_BEFORE_SHARING &&
                     m->frame->scope->module != m->entry;
  frame->step_limit = share_of(m, frame->step_limit,
                               m->forward_depth || m->dialect.spells_out_training ? 5
                               : is_optional                                      ? 3
                                                                                  : 12);
  if (opens_a_parting(m, frame->function)) {
    enum { STEPS_AFTER_A_PARTING = 30000 };
    m->opened_partings++;
    memset(frame->limits, 0, sizeof frame->limits);
    frame->step_limit = m->steps + STEPS_AFTER_A_PARTING;
    return;
  }
  for (Purpose lesser = PURPOSE_HELP; lesser < purpose; lesser++) frame->limits[lesser] = 0;
  if (purpose == PURPOSE_TRAINING) return;
  unsigned long *limit = &frame->limits[purpose];
  *limit = *limit ? share_of(m, *limit, 5) : m->steps + allowance_for(m, purpose);
}

unsigned long budget_reserve(Machine *m, unsigned later_calls) {
  if (!budget_is_tight(m) || m->forward_depth || m->construction_depth || m->frame->step_limit <= m->steps) return 0;
  unsigned long reserve = (m->frame->step_limit - m->steps) / (later_calls + 1) * later_calls;
  m->frame->step_limit -= reserve;
  return reserve;
}

static void await_the_step(Machine *m) {
  enum { STEPS_AFTER_A_BACKWARD = 15000 };
  const Frame *frame = m->frame;
  while (frame && !(frame->function && function_mentions(m, frame->function, ".step(|optimizer_step(")))
    frame = frame->caller;
  m->stepper = frame;
  m->passes_end = m->steps + STEPS_AFTER_A_BACKWARD;
}

void budget_note_backward(Machine *m) {
  enum { STEPS_FOR_TRAINING = 500000 };
  bool is_first = !m->last_backward && !m->run && !m->dialect.spells_out_training;
  for (Frame *frame = m->frame; frame && is_first; frame = frame->caller)
    frame->step_limit += STEPS_FOR_TRAINING / (frame->depth + 2) * 2;
  // These calls have turned out to train.
  for (Frame *frame = m->frame; frame; frame = frame->caller) memset(frame->limits, 0, sizeof frame->limits);
  m->side_road_end = 0;
  m->last_backward = m->steps;
  if (is_large(m) && !m->stepper && machine_can(m, m->recording)) await_the_step(m);
}

void budget_note_step(Machine *m) {
  enum { STEPS_AFTER_A_STEP = 400000 };
  m->stepper = NULL;
  if (m->run || m->trace->of_kind[EVENT_STEP].count || !is_large(m)) return;
  for (Frame *frame = m->frame; frame; frame = frame->caller)
    if (frame->first_step < m->last_backward && frame->depth < m->frame->depth &&
        frame->step_limit < m->steps + STEPS_AFTER_A_STEP)
      frame->step_limit = m->steps + STEPS_AFTER_A_STEP;
}

bool budget_found_idle(Machine *m, const Value *function) {
  const Account *account = account_of(m, function);
  return (account->calls >= CALLS_FOR_ANY_FUNCTION && !account->makes_progress) ||
         repeats_an_experiment(m, function, account);
}
