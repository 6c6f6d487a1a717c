#include "interp/core/account.h"

Account *account_of(Machine *m, const Value *function) {
  Account *account = map_get(&m->accounts, function_key(function));
  if (!account) map_put(m->arena, &m->accounts, function_key(function), account = NEW(m->arena, Account));
  return account;
}

void budget_charge(Machine *m, const Value *function, unsigned long from_step) {
  if (m->stepper == m->frame) m->stepper = NULL;
  Account *account = account_of(m, function);
  if (m->forward_depth) account->forward_steps[machine_can(m, m->recording)] += m->steps - from_step;
  if (m->forward_depth) return;
  account->calls++;
  account->steps += m->steps - from_step;
  account->differentiates |= m->last_backward > from_step;
  account->makes_progress |= m->progress > from_step;
  account->meets_others |= m->last_collective > from_step;
  const Events forwards = m->trace->of_kind[EVENT_FORWARD];
  if (forwards.count > m->frame->forwards) {
    account->runs_own_model = true;
    for (unsigned i = m->frame->forwards; i < forwards.count && account->runs_own_model; i++)
      account->runs_own_model =
          !forwards.items[i]->subject->tracked || forwards.items[i]->subject->id > m->frame->things;
  }
  account->reaches_milestones |= m->last_milestone > from_step;
}

bool budget_skips_inference(Machine *m, const Value *function) {
  return account_of(m, function)->inference_steps > STEPS_FOR_INFERENCE;
}

void budget_charge_inference(Machine *m, const Value *function, unsigned long from_step) {
  account_of(m, function)->inference_steps += m->steps - from_step;
}
