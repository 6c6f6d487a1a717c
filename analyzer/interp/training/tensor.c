// Tensors: how each operation changes the terms of a loss. A term that we can no longer vouch for is dropped.
#include "interp/training/training.h"
#include "ir/walk.h"
#include "trace/parting.h"

enum { MOST_TERMS = 32 };

typedef struct {
  Term terms[MOST_TERMS];
  unsigned count;
} Terms;

static const Ledger *ledger_of(Machine *m, const Terms *terms) {
  Ledger *ledger = arena_alloc(m->arena, sizeof(Ledger) + terms->count * sizeof(Term));
  ledger->count = terms->count;
  for (unsigned i = 0; i < terms->count; i++) ledger->terms[i] = terms->terms[i];
  return ledger;
}

static void add_term(Machine *m, Terms *terms, Term term) {
  if (term.guard == GUARD_NEVER || guard_larger_than(m->guards, term.guard, 2 * LARGEST_PATH)) return;
  for (unsigned i = 0; i < terms->count; i++) {
    if (terms->terms[i].last != term.last || terms->terms[i].detached != term.detached) continue;
    terms->terms[i].guard = guard_or(m->guards, terms->terms[i].guard, term.guard);
    return;
  }
  if (terms->count < MOST_TERMS) terms->terms[terms->count++] = term;
}

static void add_ledger(Machine *m, Terms *terms, const Ledger *ledger, Guard guard) {
  for (unsigned i = 0; ledger && i < ledger->count; i++) {
    Term term = ledger->terms[i];
    term.guard = guard_and(m->guards, term.guard, guard);
    add_term(m, terms, term);
  }
}

static const Ledger *first_ledger(Machine *m, const Value *tensor, Form form, bool detached) {
  Entry start = {.kind = ENTRY_START, .form = form, .place = tensor->thing.made_at};
  return ledger_of(m, &(Terms){{{GUARD_ALWAYS, detached, arena_copy(m->arena, &start, sizeof start)}}, 1});
}

const Ledger *tensor_ledger(Machine *m, Value *tensor) {
  if (tensor->ledger || !tensor_is_live(tensor)) return tensor->ledger;
  unsigned depends = tensor->thing.depends;
  if (depends & (DEPENDS_WORLD | DEPENDS_GRADIENT)) return NULL;
  if (depends & DEPENDS_OUTPUT) return first_ledger(m, tensor, tensor->form, false);
  return depends & DEPENDS_DATA ? NULL : first_ledger(m, tensor, FORM_PENALTY, false);
}

Value *tensor_copy(Machine *m, Value *tensor) {
  if (tensor->kind != VALUE_OPAQUE && tensor->kind != VALUE_NUMBER) return tensor;
  Value *copy = value_opaque(m, tensor->thing.depends);
  copy->thing.made_at = tensor->thing.made_at;
  copy->thing.label = tensor->thing.label;
  copy->thing.of_tokens = tensor->thing.of_tokens;
  copy->origins = tensor->origins;
  copy->form = tensor->form;
  copy->shape = tensor->shape;
  copy->computed_at = tensor->computed_at;
  copy->ledger = tensor->ledger;
  copy->harmless = tensor->harmless;
  copy->is_verdict = tensor->is_verdict;
  copy->is_mask = tensor->is_mask;
  copy->is_selection = tensor->is_selection;
  copy->buffer = tensor->buffer;
  copy->is_gradient = tensor->is_gradient;
  copy->unwritten = tensor->unwritten;
  if (!tensor->ledger && !tensor_is_live(tensor) && !tensor->is_gradient) {
    Product same = product_of(&tensor->thing);
    copy->thing.product = arena_copy(m->arena, &same, sizeof same);
  }
  return copy;
}

typedef struct Unwritten {
  Event *recorded; // which leaves the scale unknown, since we may miss the way back into the gradients
  Event change;    // what it becomes when we do see that
  const struct Unwritten *earlier;
} Unwritten;

Value *gradient_copy(Machine *m, Value *gradient, const Event *change) {
  Unwritten *unwritten = NEW(m->arena, Unwritten);
  unwritten->earlier = gradient->unwritten;
  if (change) {
    unwritten->recorded = record(m, (Event){.kind = change->kind, .origins = change->origins, .how = HOW_OTHER});
    unwritten->change = *change;
    unwritten->change.guard = m->path;
  }
  Value *copy = tensor_copy(m, gradient);
  copy->unwritten = unwritten;
  return copy;
}

void gradient_write_back(Machine *m, const Value *copy, const Thing *optimizer) {
  for (unsigned i = 0; copy->kind == VALUE_CHOICE && i < copy->items.count; i++)
    gradient_write_back(m, copy->items.items[i].value, optimizer);
  for (const Unwritten *unwritten = copy->unwritten; unwritten; unwritten = unwritten->earlier) {
    Event *event = unwritten->recorded;
    if (!event) continue;
    bool is_first = event->how == HOW_OTHER;
    Guard before = is_first ? GUARD_NEVER : event->guard;
    event->feeds = (is_first && unwritten->change.how != HOW_OTHER) || event->feeds == optimizer ? optimizer : NULL;
    event->guard = guard_or(m->guards, before, guard_and(m->guards, unwritten->change.guard, m->path));
    event->amount = unwritten->change.amount;
    event->how = unwritten->change.how;
  }
}

void gradient_dismiss(const Value *copy) {
  // A reduction stays, or a way back that we miss would look like gradients that nobody synchronises.
  for (const Unwritten *unwritten = copy->unwritten; unwritten; unwritten = unwritten->earlier) {
    Event *event = unwritten->recorded;
    if (event && event->kind == EVENT_SCALE && event->how == HOW_OTHER) event->guard = GUARD_NEVER;
  }
}

void tensor_drop(const Value *result, const Node *statement) {
  if (!result->unwritten) return;
  Name callee = statement->kind == NODE_CALL ? node_name(statement->call.callee) : NULL;
  if (statement->kind == NODE_BINARY || callee == name_of("div") || callee == name_of("mul")) gradient_dismiss(result);
}

void tensor_overwrite(Machine *m, Value *tensor, Value *result) {
  if (!tensor->is_gradient || tensor->unwritten) {
    value_replace(m, tensor, result);
    return;
  }
  gradient_write_back(m, result, NULL);
  result->unwritten = NULL;
  for (unsigned i = 0; result->kind == VALUE_CHOICE && i < result->items.count; i++)
    result->items.items[i].value->unwritten = NULL;
}

static Value *with_terms(Machine *m, Value *tensor, Terms *terms) {
  bool detached = !tensor_is_live(tensor) && !(tensor->thing.depends & DEPENDS_GRADIENT);
  for (unsigned i = 0; i < terms->count; i++) {
    terms->terms[i].detached |= detached;
    if (terms->terms[i].last->form == FORM_REDUCED) tensor->form = FORM_REDUCED;
  }
  tensor->ledger = ledger_of(m, terms);
  return tensor;
}

Value *tensor_detach(Machine *m, Value *tensor) {
  if (!value_is_tensor(tensor)) return tensor;
  Value *copy = tensor_copy(m, tensor);
  copy->base = tensor;
  if (!(tensor->thing.depends & DEPENDS_OUTPUT)) return copy;
  copy->thing.depends = (copy->thing.depends & ~(unsigned)(DEPENDS_OUTPUT | DEPENDS_PARAMETERS)) | DEPENDS_DATA;
  copy->origins = origin_detach(m, tensor->origins);
  if (!tensor->ledger) return copy;
  Terms terms = {0};
  add_ledger(m, &terms, tensor->ledger, GUARD_ALWAYS);
  return with_terms(m, copy, &terms);
}

Value *tensor_output(Machine *m, Inputs inputs, Form form) {
  inputs.depends =
      (inputs.depends & ~(unsigned)(DEPENDS_PARAMETERS | DEPENDS_GRADIENT)) | DEPENDS_DATA | DEPENDS_OUTPUT;
  // What has been gathered holds W.
  if (m->has_own_samples && !(inputs.depends & DEPENDS_WORLD)) inputs.depends |= DEPENDS_SHARD;
  Value *output = value_derive(m, inputs);
  output->form = form;
  return output;
}

static Term entered(Machine *m, Term term, Entry entry) {
  entry.place = m->place;
  entry.previous = term.last;
  term.last = arena_copy(m->arena, &entry, sizeof entry);
  return term;
}

static Value *same_kind_as(Machine *m, Value *tensor) {
  Value *result = value_derive_from(m, tensor, NULL);
  result->form = tensor->form;
  result->computed_at = m->trace->events.count;
  return result;
}

Value *tensor_enter(Machine *m, Value *tensor, Entry entry) {
  const Ledger *ledger = tensor_ledger(m, tensor);
  Value *result = same_kind_as(m, tensor);
  if (entry.amount && entry.kind != ENTRY_ACCUMULATE) result->thing.depends |= entry.amount->depends & DEPENDS_WORLD;
  if (!ledger) return result;
  Terms terms = {0};
  for (unsigned i = 0; i < ledger->count; i++) {
    entry.form = ledger->terms[i].last->form;
    if (machine_can(m, ledger->terms[i].guard)) add_term(m, &terms, entered(m, ledger->terms[i], entry));
  }
  return with_terms(m, result, &terms);
}

// Whether reducing along `axis` takes away the batch axis, which is the first.
static Answer reduces_batch(Machine *m, Value *axis) {
  if (!axis || axis == m->none) return ANSWER_YES;
  if (axis->kind == VALUE_NUMBER) return axis->thing.constant == 0 ? ANSWER_YES : ANSWER_NO;
  if (axis->lacks_zero) return ANSWER_NO;
  if (axis->kind != VALUE_LIST || axis->open) return ANSWER_UNKNOWN;
  Answer answer = ANSWER_NO;
  for (unsigned i = 0; i < axis->items.count && answer != ANSWER_YES; i++) {
    Answer own = axis->items.items[i].value->kind == VALUE_NUMBER ? reduces_batch(m, axis->items.items[i].value)
                                                                  : ANSWER_UNKNOWN;
    if (own != ANSWER_NO) answer = own;
  }
  return answer;
}

// Counted from the end, an axis is the batch if the tensor has no other.
static bool counts_from_end(const Value *axis) {
  if (axis->kind == VALUE_NUMBER) return axis->thing.constant < 0;
  for (unsigned i = 0; axis->kind == VALUE_LIST && i < axis->items.count; i++)
    if (counts_from_end(axis->items.items[i].value)) return true;
  return false;
}

static bool is_from_total(const Thing *number) {
  Product product = product_of(number);
  for (unsigned i = 0; i < product.count; i++)
    if (product.powers[i].base->is_total) return true;
  return false;
}

Value *tensor_reduce(Machine *m, Value *tensor, EntryKind kind, Value *axis, const char *remark) {
  record_use(m, tensor);
  Answer whole = reduces_batch(m, axis);
  const Ledger *ledger = tensor_ledger(m, tensor);
  unsigned depends = tensor->thing.depends;
  // A mean of the data is no loss, but it may be a metric that is summed over ranks.
  if (!ledger && kind == ENTRY_MEAN && depends & DEPENDS_DATA && !(depends & (DEPENDS_WORLD | DEPENDS_GRADIENT)))
    ledger = first_ledger(m, tensor, FORM_SAMPLES, true);
  Value *result = same_kind_as(m, tensor);
  // Its name shows that a mask is of this rank's batch, even where we have lost its source.
  bool masks_tokens = thing_named(&tensor->thing, NAMES_TOKEN_MASK) && !tensor_is_live(tensor);
  if (masks_tokens) result->thing.depends |= DEPENDS_DATA | DEPENDS_BATCH;
  result->thing.is_total = !ledger && kind == ENTRY_SUM && whole == ANSWER_YES &&
                           (depends & DEPENDS_BATCH || masks_tokens) && !(depends & DEPENDS_WORLD) &&
                           !is_from_total(&tensor->thing);
  result->thing.of_tokens = result->thing.is_total && (tensor->thing.of_tokens || masks_tokens);
  if (result->thing.is_total) counter_ticks(m, result);
  if (depends & DEPENDS_GRADIENT && whole == ANSWER_YES) result->thing.depends |= DEPENDS_NORM;
  result->is_selection = tensor->is_mask && kind == ENTRY_SUM && whole == ANSWER_YES;
  if (!ledger || tensor->is_gradient) return result;
  Terms terms = {0};
  for (unsigned i = 0; i < ledger->count; i++) {
    Term term = ledger->terms[i];
    Form form = term.last->form;
    bool reducible = form == FORM_SAMPLES || form == FORM_OPAQUE;
    if (reducible && whole == ANSWER_UNKNOWN) continue;
    if (reducible && whole == ANSWER_YES) {
      bool unsure = form == FORM_OPAQUE || (depends & DEPENDS_PIECE && !(depends & DEPENDS_BATCH));
      Entry entry = {.kind = kind,
                     .form = FORM_REDUCED,
                     .unsure = unsure,
                     .remark = remark,
                     .of_tokens = tensor->thing.of_tokens && kind == ENTRY_MEAN};
      entry.names_axis = axis && axis != m->none;
      term = entered(m, term, entry);
    } else if (reducible && counts_from_end(axis)) {
      term = entered(m, term, (Entry){.kind = kind == ENTRY_SUM ? ENTRY_LAST_SUM : ENTRY_LAST_MEAN, .form = form});
    }
    add_term(m, &terms, term);
  }
  return with_terms(m, result, &terms);
}

static Value *tensor_sum(Machine *m, Value *a, Value *b) {
  // Python's `sum` starts from 0, and the term still starts where it was computed.
  if (a->kind == VALUE_NUMBER && a->thing.constant == 0 && !b->ledger && b->thing.depends & DEPENDS_OUTPUT) {
    Value *same = value_derive_from(m, b, NULL);
    same->thing.made_at = b->thing.made_at;
    return same;
  }
  Value *sum = value_derive_from(m, a, b);
  sum->is_gradient = a->is_gradient || b->is_gradient;
  if (a->is_gradient != b->is_gradient) sum->unwritten = (a->is_gradient ? a : b)->unwritten;
  bool mixes_penalty = tensor_is_live(a) && tensor_is_live(b) && (a->thing.depends ^ b->thing.depends) & DEPENDS_OUTPUT;
  if (!a->ledger && !b->ledger && !mixes_penalty) {
    // What is compared with the batch's labels has one value for each sample.
    const Value *other = tensor_is_live(a) ? b : a;
    if (!tensor_is_live(other) && other->thing.depends & DEPENDS_BATCH) sum->form = FORM_SAMPLES;
    return sum;
  }
  Terms terms = {0};
  add_ledger(m, &terms, tensor_ledger(m, a), GUARD_ALWAYS);
  add_ledger(m, &terms, tensor_ledger(m, b), GUARD_ALWAYS);
  return with_terms(m, sum, &terms);
}

// A loss in which W is hidden has no terms, but what is done to it from here on can still be told.
static Value *with_some_term(Machine *m, Value *loss, bool presumes) {
  if (!(loss->thing.depends & DEPENDS_OUTPUT) || tensor_ledger(m, loss)) return loss;
  Entry start = {.kind = ENTRY_START,
                 .form = FORM_OPAQUE,
                 .unsure = !presumes,
                 .presumed = presumes,
                 .place = loss->thing.made_at};
  Value *copy = tensor_copy(m, loss);
  copy->ledger = ledger_of(m, &(Terms){{{GUARD_ALWAYS, false, arena_copy(m->arena, &start, sizeof start)}}, 1});
  return copy;
}

static Value *tensor_scale(Machine *m, Operator op, Value *tensor, Value *amount) {
  // An optimizer's moments and rates are no part of the gradient's scale.
  if (tensor->is_gradient && m->is_in_a_step && !(amount->thing.depends & DEPENDS_WORLD))
    return gradient_copy(m, tensor, NULL);
  if (tensor->is_gradient)
    return gradient_copy(m, tensor,
                         &(Event){.kind = EVENT_SCALE,
                                  .amount = &amount->thing,
                                  .origins = tensor->origins,
                                  .how = op == OP_MULTIPLY ? HOW_MULTIPLY : HOW_DIVIDE});
  Entry entry = {.kind = op == OP_MULTIPLY ? ENTRY_MULTIPLY : ENTRY_DIVIDE, .amount = &amount->thing};
  if (op == OP_DIVIDE && tensor->backward) tensor->backward->amount = &amount->thing;
  amount->thing.divides_a_loss |= op == OP_DIVIDE && tensor_is_live(tensor) && !tensor->backward;
  if (op == OP_MULTIPLY && amount->thing.operation == '/' && tensor_is_live(tensor) && !tensor->backward)
    ((Thing *)amount->thing.operands[1])->divides_a_loss = true;
  // Nobody multiplies a loss by W to divide it by W next, so a W that is hidden in it is one that chose its data.
  bool by_world = amount->thing.role == ROLE_WORLD && !machine_in_model(m) && !tensor->backward;
  bool tells = op == OP_DIVIDE && (by_world || token_count_in(&amount->thing));
  Value *scaled = tensor_enter(m, tells ? with_some_term(m, tensor, by_world) : tensor, entry);
  scaled->thing.depends |= amount->thing.depends & DEPENDS_BATCH;
  scaled->origins = origin_join(m, scaled->origins, origin_detach(m, amount->origins));
  return scaled;
}

// How strongly a value claims to be the thing that is scaled, and not the amount.
static int standing(const Value *value) {
  return value->is_gradient || tensor_is_live(value) ? 2 : value->ledger != NULL;
}

Value *tensor_arithmetic(Machine *m, Operator op, Value *a, Value *b) {
  if (op == OP_ADD || op == OP_SUBTRACT) return tensor_sum(m, a, b);
  if ((op == OP_MULTIPLY || op == OP_DIVIDE) && standing(a) > standing(b)) return tensor_scale(m, op, a, b);
  if (op == OP_MULTIPLY && standing(b) > standing(a)) return tensor_scale(m, op, b, a);
  return value_derive_from(m, a, b);
}

// Whether a number that is reduced for all ranks takes the place of their own. The fused one could not tell them apart.
static bool is_reduced_here(Machine *m, GuardedValues tensors) {
  if (tensors.count != 2) return false;
  const Guarded old = tensors.items[0], new = tensors.items[1];
  bool was_own = old.value->thing.depends & DEPENDS_SHARD, is_own = new.value->thing.depends &DEPENDS_SHARD;
  return was_own && !is_own && !machine_can(m, old.guard) &&
         ranks_left_out(m->trace, new.guard, BY_RANK) == GUARD_NEVER &&
         trace_origins(m->trace, new.value->origins, EVENT_COMBINE, false).count;
}

Value *tensor_fuse(Machine *m, GuardedValues tensors) {
  Inputs inputs = {0};
  bool any_ledger = false, all_hold_world = true;
  for (unsigned i = 0; i < tensors.count; i++) {
    inputs_add(m, &inputs, tensors.items[i].value);
    any_ledger |= tensors.items[i].value->ledger != NULL;
    all_hold_world &= (tensors.items[i].value->thing.depends & DEPENDS_WORLD) != 0;
  }
  // A W that one of them hides must not spoil the terms of the others.
  any_ledger |= inputs.depends & DEPENDS_WORLD && !all_hold_world && inputs.depends & DEPENDS_OUTPUT;
  Value *fused =
      value_opaque(m, is_reduced_here(m, tensors) ? inputs.depends & ~(unsigned)DEPENDS_SHARD : inputs.depends);
  fused->origins = inputs.origins;
  fused->form = inputs.reduced || inputs.opaque ? FORM_OPAQUE : FORM_SAMPLES;
  fused->is_gradient = inputs.gradient;
  bool is_one_place = tensors.count > 0;
  for (unsigned i = 1; i < tensors.count; i++)
    is_one_place &= place_same(tensors.items[i].value->thing.made_at, tensors.items[0].value->thing.made_at);
  if (is_one_place && !any_ledger) fused->thing.made_at = tensors.items[0].value->thing.made_at;
  if (!any_ledger) return fused;
  Terms terms = {0};
  for (unsigned i = 0; i < tensors.count; i++)
    add_ledger(m, &terms, tensor_ledger(m, tensors.items[i].value), tensors.items[i].guard);
  return with_terms(m, fused, &terms);
}

static void collect_tensors(Machine *m, Value *value, Guard guard, GuardedValues *found, unsigned depth) {
  value = choice_narrow(m, value);
  if (value->kind != VALUE_LIST && value->kind != VALUE_CHOICE) {
    PUSH(m->arena, *found, ((Guarded){guard, value}));
    return;
  }
  for (unsigned i = 0; i < value->items.count && depth < 3; i++) {
    Guard present = guard_and(m->guards, guard, value->items.items[i].guard);
    if (machine_can(m, present)) collect_tensors(m, value->items.items[i].value, present, found, depth + 1);
  }
}

Value *tensor_gather(Machine *m, Value *container) {
  if (container->kind == VALUE_GENERATOR) container = iterable_to_list(m, container);
  if (container->kind != VALUE_LIST) return tensor_copy(m, container);
  GuardedValues tensors = {0};
  collect_tensors(m, container, GUARD_ALWAYS, &tensors, 0);
  if (tensors.count == 1 && !container->open) {
    Value *only = tensor_copy(m, tensors.items[0].value);
    if (only->kind == VALUE_OPAQUE) only->thing.made_at = m->place;
    return only;
  }
  Value *gathered = tensor_fuse(m, tensors);
  // Totals and counts are often packed into one tensor, and then we cannot tell which of them is read back.
  for (unsigned i = 0; i < tensors.count && !tensor_is_live(gathered); i++)
    if (!tensors.items[i].value->ledger) gathered->ledger = NULL;
  return gathered;
}

// The first axis is the batch only while a tensor has one.
Value *tensor_first_axis(Machine *m, const Value *tensor) {
  unsigned depends = tensor->thing.depends;
  if (tensor->is_selection) {
    Value *count = value_opaque(m, DEPENDS_DATA | (depends & DEPENDS_SHARD));
    count->is_selection = count->thing.is_total = true;
    count->is_verdict = depends & DEPENDS_SHARD;
    count->origins = origin_detach(m, tensor->origins);
    return count;
  }
  bool is_batch = depends & DEPENDS_DATA && tensor->form != FORM_REDUCED && !(depends & DEPENDS_WORLD) &&
                  (depends & DEPENDS_BATCH || !(depends & DEPENDS_PIECE));
  return is_batch ? m->batch : value_opaque(m, (depends & DEPENDS_WORLD) | DEPENDS_DATA);
}
