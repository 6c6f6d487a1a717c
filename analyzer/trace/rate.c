#include "trace/rate.h"

Growth number_growth(const Thing *number) {
  Product product = product_of(number);
  return (Growth){!product_hides_world(&product), product_world(&product)};
}

static void add_draws(Trace *trace, const Event *backward, Events *all) {
  Events draws = trace_origins(trace, backward->origins, EVENT_DRAW, false);
  for (unsigned i = 0; i < draws.count; i++) PUSH(trace->arena, *all, draws.items[i]);
}

Growth batch_growth(Trace *trace, const Window *window, Guard guard, const Event **draw) {
  if (trace_splits_batches(trace)) return (Growth){0};
  Events draws = {0};
  add_draws(trace, window->step, &draws);
  for (unsigned i = 0; i < window->events.count; i++)
    if (window->events.items[i].event->kind == EVENT_BACKWARD) add_draws(trace, window->events.items[i].event, &draws);
  Growth growth = {0};
  for (unsigned i = 0; i < draws.count; i++) {
    if (!guard_meets(trace->guards, guard, draws.items[i]->guard)) continue;
    if (!draws.items[i]->amount || draws.items[i]->amount->depends & DEPENDS_UNSEEN) return (Growth){0};
    Growth own = number_growth(draws.items[i]->amount);
    own.halves += WHOLE;
    if (!own.known || (growth.known && own.halves != growth.halves)) return (Growth){0};
    growth = own;
    *draw = draws.items[i];
  }
  return growth;
}

const Update *growing_update(Trace *trace, const Window *window, Guard guard) {
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->list.count; i++) {
    const Update *update = &updates->list.items[i];
    if (update->window == window && update->factor.world > 0 && update->factor.start->form != FORM_PENALTY &&
        guard_meets(trace->guards, guard, update->guard))
      return update;
  }
  return NULL;
}

const Thing *last_scaling(const Thing *number) {
  while (number->product && !number->role && number->operands[0]) {
    const Thing *left = number->operands[0];
    const Thing *right = number->operands[1];
    if (!right) return NULL;
    int halves = number_growth(number).halves;
    // The rate is the operand that is not made of W and the batch size alone; by habit it stands on the left.
    bool swapped = left->role == ROLE_WORLD || (thing_named(right, NAMES_RATE) && !thing_named(left, NAMES_RATE));
    const Thing *rate = swapped ? right : left;
    if (number_growth(rate).halves < halves) return number;
    number = rate;
  }
  return NULL;
}

static bool has_base(const Product *product, const Thing *base) {
  for (unsigned i = 0; i < product->count; i++)
    if (product->powers[i].base == base) return true;
  return false;
}

bool number_is_scaled_from(const Thing *scaled, const Thing *rate) {
  Product product = product_of(scaled);
  Product plain = product_of(rate);
  bool shares = false;
  for (unsigned i = 0; i < plain.count; i++) {
    // A schedule's factor is applied later.
    if (plain.powers[i].base->depends & DEPENDS_LOOP) continue;
    bool is_shared = has_base(&product, plain.powers[i].base);
    if (!is_shared && !(plain.powers[i].base->is_constant && !plain.powers[i].base->label)) return false;
    shares |= is_shared && (plain.count == 1 || plain.powers[i].base->label);
  }
  return shares && product_world(&product) > 0;
}
