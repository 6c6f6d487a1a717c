// Which calls are followed. Most of a real program parses options and builds data, so only code that speaks of
// training may take long.
#include "interp/core/core.h"

enum { DEEPEST_CALL = 32, DEEPEST_NESTING = 150, MOST_REENTRIES = 2, STEPS_FOR_A_HELPER = 1500 };

// A function that has taken this many steps over all its calls is not run again.
enum { STEPS_FOR_AN_IDLE_FUNCTION = 4000, STEPS_FOR_A_FUNCTION = 40000, CALLS_FOR_ANY_FUNCTION = 4 };
enum { STEPS_FOR_INFERENCE = 6000, STEPS_FOR_A_C_FUNCTION = 800000 };

typedef struct {
  bool speaks_of_training, makes_progress;
  unsigned calls;
  unsigned long steps, inference_steps;
} Account;

static const char training_words[] =
    "backward(|ptimizer|ampler|oader|Parallel|.train(|.eval(|loss|trategy|radient|epoch|dist.";

static Account *account_of(Machine *m, const Value *function) {
  const Function *definition = function->closure.function;
  Account *account = map_get(&m->accounts, definition);
  if (account) return account;
  account = NEW(m->arena, Account);
  account->speaks_of_training = function->closure.scope->module == m->entry || m->dialect.spells_out_training ||
                                function_mentions(m, function, training_words);
  map_put(m->arena, &m->accounts, definition, account);
  return account;
}

static bool is_overdrawn(const Machine *m, const Account *account) {
  if (m->dialect.spells_out_training)
    return account->calls >= CALLS_FOR_ANY_FUNCTION && account->steps > STEPS_FOR_A_C_FUNCTION;
  if (!account->makes_progress)
    return account->steps > (account->speaks_of_training ? 3 : 1) * (unsigned long)STEPS_FOR_AN_IDLE_FUNCTION;
  return account->calls >= CALLS_FOR_ANY_FUNCTION && account->steps > STEPS_FOR_A_FUNCTION;
}

bool budget_is_too_deep(const Machine *m) { return m->nesting > DEEPEST_NESTING; }

static bool helper_is_spent(const Machine *m) {
  const Frame *frame = m->frame;
  return frame->helper_limit && m->steps > frame->helper_limit && m->steps > m->progress + STEPS_FOR_A_HELPER;
}

bool budget_cuts_loops(const Machine *m) {
  enum { STEPS_WITHOUT_PROGRESS = 10000 };
  const Frame *frame = m->frame;
  unsigned long since = frame->first_step > m->progress ? frame->first_step : m->progress;
  return m->steps > frame->step_limit + STEPS_FOR_A_HELPER || helper_is_spent(m) ||
         (frame->function && m->steps > since + STEPS_WITHOUT_PROGRESS && frame->scope->module != m->entry);
}

const char *budget_refusal(Machine *m, const Value *function) {
  if (budget_is_too_deep(m)) return "the calls are nested too deeply";
  if (function->closure.scope->module->source->is_model) return NULL;
  if (m->frame->depth > DEEPEST_CALL) return "the calls are nested too deeply";
  if (m->steps > m->frame->step_limit) return "its caller's budget of steps is spent";
  if (guard_larger_than(m->guards, m->path, 2 * LARGEST_PATH))
    return "the conditions that lead to it are too intricate";
  const Account *account = account_of(m, function);
  if (is_overdrawn(m, account)) return "it has taken too many steps in earlier calls";
  bool builds_network = m->construction_depth == 1 && function->closure.function->name == m->names.init;
  if (helper_is_spent(m) && !account->speaks_of_training && !builds_network)
    return "it is deep inside a helper that does no training";
  unsigned entries = 0;
  for (const Frame *frame = m->frame; frame; frame = frame->caller)
    entries += frame->function && frame->function->closure.function == function->closure.function;
  // A decorator's wrapper is entered again for every function that it wraps.
  bool is_wrapper = function->closure.scope->kind == SCOPE_FUNCTION;
  return entries >= (unsigned)MOST_REENTRIES + is_wrapper ? "it calls itself" : NULL;
}

// Each call leaves its caller a share, so one costly helper cannot hide all that comes after it.
static unsigned long share_of(const Machine *m, unsigned long limit) {
  return limit > m->steps ? limit - (limit - m->steps) / 5 : limit;
}

void budget_grant(Machine *m, Frame *frame) {
  frame->step_limit = share_of(m, frame->step_limit);
  if (account_of(m, frame->function)->speaks_of_training)
    frame->helper_limit = 0;
  else
    frame->helper_limit = frame->helper_limit ? share_of(m, frame->helper_limit) : m->steps + STEPS_FOR_A_HELPER;
}

void budget_charge(Machine *m, const Value *function, unsigned long from_step) {
  Account *account = account_of(m, function);
  account->calls++;
  account->steps += m->steps - from_step;
  account->makes_progress |= m->progress > from_step;
}

bool budget_skips_inference(Machine *m, const Value *function) {
  return account_of(m, function)->inference_steps > STEPS_FOR_INFERENCE;
}

void budget_charge_inference(Machine *m, const Value *function, unsigned long from_step) {
  account_of(m, function)->inference_steps += m->steps - from_step;
}

bool budget_found_idle(Machine *m, const Value *function) {
  const Account *account = account_of(m, function);
  return account->calls > 1 && !account->makes_progress && !account->speaks_of_training;
}

bool budget_may_have_mattered(Machine *m, const Value *function) {
  const Account *account = account_of(m, function);
  const Scope *scope = function->closure.scope;
  // A method works through its object, and another file's function through its arguments.
  bool shares_names = scope->kind == SCOPE_FUNCTION || (scope->kind == SCOPE_MODULE && scope->module == m->entry);
  return shares_names && !m->forward_depth && !m->construction_depth &&
         (account->makes_progress || (account->speaks_of_training && !account->calls));
}
