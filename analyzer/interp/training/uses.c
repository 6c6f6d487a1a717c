// What a program does with a tensor's numbers: it reads them, shows them, or descends along them.
#include "interp/training/training.h"

static bool was_summed_over_ranks(const Ledger *ledger) {
  for (unsigned i = 0; i < ledger->count; i++)
    for (const Entry *entry = ledger->terms[i].last; entry; entry = entry->previous)
      if (entry->kind == ENTRY_RANK_SUM) return true;
  return false;
}

static void record_shown_within(Machine *m, Value *value, unsigned depth) {
  value = choice_narrow(m, value);
  record_use(m, value);
  if (value->ledger && was_summed_over_ranks(value->ledger))
    record(m, (Event){.kind = EVENT_SHOW, .ledger = value->ledger, .origins = value->origins});
  if (value->kind == VALUE_DICT) value = dict_view(m, value, DICT_VALUES);
  for (unsigned i = 0; (value->kind == VALUE_LIST || value->kind == VALUE_CHOICE) && i < value->items.count; i++)
    if (depth < 2) record_shown_within(m, value->items.items[i].value, depth + 1);
}

void record_shown(Machine *m, Value *value) { record_shown_within(m, value, 0); }

void record_share(Machine *m, Value *total, const Value *divisor, Value *quotient) {
  const Thing *measured = divisor->thing.arithmetic || divisor->thing.role ? NULL : divisor->thing.operands[0];
  if (!measured || quotient == total || quotient->kind != VALUE_OPAQUE || m->forward_depth || machine_in_model(m) ||
      measured->depends & (DEPENDS_DATA | DEPENDS_RANK | DEPENDS_RANK_SLICE | DEPENDS_WORLD))
    return;
  Event *share =
      record(m, (Event){.kind = EVENT_HAZARD, .other = measured, .origins = total->origins, .how = HOW_SHARE});
  quotient->origins = origin_of_event(m, share, quotient->origins);
}

void record_estimate(Machine *m, Value *product) {
  if (product->thing.depends & DEPENDS_SHARD && !tensor_is_live(product) && !machine_in_model(m))
    record(m, (Event){.kind = EVENT_HAZARD, .how = HOW_SUM});
}

void record_use(Machine *m, const Value *value) {
  if (!value->launched && value->base) value = value->base;
  if (value->launched) record(m, (Event){.kind = EVENT_USE, .subject = &value->thing});
}

bool record_descent(Machine *m, Value *parameters, Value *change) {
  if (parameters->kind != VALUE_OPAQUE || parameters->is_gradient || !change->is_gradient ||
      (parameters->thing.depends & (DEPENDS_PARAMETERS | DEPENDS_OUTPUT)) != DEPENDS_PARAMETERS || !m->place.source)
    return false;
  gradient_write_back(m, change, NULL);
  if (m->is_in_a_step) return true;
  // The statement stands for the optimizer.
  const char *site = m->place.source->text + m->place.span.start;
  Value *optimizer = map_get(&m->descents, site);
  bool is_new = !optimizer;
  if (is_new) map_put(m->arena, &m->descents, site, optimizer = value_opaque(m, 0));
  record(m, (Event){.kind = EVENT_STEP, .subject = &optimizer->thing, .how = HOW_SGD});
  if (is_new)
    record(m, (Event){.kind = EVENT_OPTIMIZE,
                      .subject = &optimizer->thing,
                      .origins = parameters->origins,
                      .how = HOW_BY_HAND});
  return true;
}
