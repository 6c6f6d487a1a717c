// The intrinsics for values that cross ranks.
#include "interp/training/training.h"

static Value *reduce_one(Machine *m, Value *value, How how, Value *size) {
  bool sums = how == HOW_SUM;
  bool is_plain = sums || how == HOW_MEAN;
  unsigned depends = value->thing.depends;
  bool is_part = spread_is_part(size->thing.spread);
  if (depends & DEPENDS_GRADIENT && value->ledger) {
    if (!is_plain || is_part) return value_opaque(m, DEPENDS_GRADIENT);
    return sums ? tensor_enter(m, value, (Entry){.kind = ENTRY_MULTIPLY, .amount = &size->thing, .implicit = true})
                : value;
  }
  if (depends & (DEPENDS_GRADIENT | DEPENDS_PARAMETERS) && !(depends & DEPENDS_OUTPUT)) {
    Event reduce = {.kind = EVENT_REDUCE, .origins = value->origins, .how = value->is_gradient ? how : HOW_OTHER};
    if (value->is_gradient && is_plain && size->thing.spread) reduce.amount = &size->thing;
    if (value->unwritten) return gradient_copy(m, value, &reduce);
    reduce.is_of_derived = !value->is_gradient;
    record(m, reduce);
    if (sums && !is_part && depends & DEPENDS_NORM) {
      value = tensor_copy(m, value);
      value->thing.depends |= DEPENDS_NORMS;
    }
    return value;
  }
  // The ledger has no entry for a value that is reduced over some of the replicas.
  if (is_part && (value->ledger || tensor_is_live(value))) is_plain = false;
  if (is_part) how = HOW_OTHER;
  Event *combine =
      record(m, (Event){.kind = EVENT_COMBINE, .ledger = value->ledger, .origins = value->origins, .how = how});
  if (value_is_tensor(value) && !tensor_is_live(value)) {
    value = tensor_copy(m, value);
    value->origins = record_result(m, combine, 0)->origins;
  }
  if (!is_plain) return tensor_is_live(value) ? value : value_opaque(m, depends | DEPENDS_WORLD);
  if (!sums) return value;
  if (value->ledger || tensor_is_live(value)) return tensor_enter(m, value, (Entry){.kind = ENTRY_RANK_SUM});
  // A count becomes W times what it is on an average rank.
  return arithmetic(m, OP_MULTIPLY, tensor_copy(m, value), size);
}

// A list may hold itself on some paths.
static bool may_be_list(const Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (may_be_list(value->items.items[i].value)) return true;
  return value->kind == VALUE_LIST;
}

FOR_EACH_ALTERNATIVE(across_ranks) {
  Value *size = native_argument(m, arguments, 2, NULL);
  if (size->kind != VALUE_OPAQUE) size = m->world;
  if (first->kind == VALUE_LIST) {
    Value *list = list_new(m);
    list->open = first->open;
    for (unsigned i = 0; i < first->items.count; i++) {
      Value *own[] = {first->items.items[i].value, native_argument(m, arguments, 1, NULL), size};
      bool nested = may_be_list(choice_narrow(m, own[0]));
      list_append(m, list,
                  nested ? value_derive_from(m, own[0], m->world)
                         : across_ranks(m, &(Arguments){.positional = {own, 3, 3}}, 0));
    }
    return list;
  }
  Split split = split_begin(m, native_argument(m, arguments, 1, NULL));
  while (split_next(&split))
    split_give(&split, reduce_one(m, first,
                                  split.value->kind == VALUE_STRING ? how_named(split.value->text) : HOW_OTHER, size));
  return split_end(&split);
}

NATIVE(has_started) {
  Value *starter = native_argument(m, arguments, 0, NULL);
  Guard started = GUARD_NEVER;
  EACH_EVENT(world, m->trace, EVENT_WORLD) started = guard_or(m->guards, started, world->guard);
  if (m->run || starter->kind != VALUE_STRING || machine_must(m, started)) return m->yes;
  EACH_EVENT(escape, m->trace, EVENT_ESCAPE) {
    if (escape->how == HOW_SEED || escape->how == HOW_ANYTHING) return m->yes;
  }
  bool starts_itself = started != GUARD_NEVER || node_mentions(m, m->entry->source, m->entry->body, starter->text);
  return starts_itself ? value_bool(m, guard_simplify(m->guards, started, m->path)) : m->yes;
}

NATIVE(launched_with) {
  const Value *name = native_argument(m, arguments, 0, NULL);
  if (name->kind != VALUE_STRING) return value_bool(m, false);
  BackEnd back_end = trace_launch(m->trace).back_end;
  bool is_so = name->text == name_of("FSDP")        ? back_end == BACK_END_FSDP
               : name->text == name_of("DEEPSPEED") ? back_end >= BACK_END_DEEPSPEED
                                                    : name->text == name_of("ZERO_3") && back_end == BACK_END_ZERO_3;
  if (is_so) PUSH(m->trace->arena, m->trace->launch_uses, m->place);
  return value_bool(m, is_so);
}

NATIVE(world_size) { return m->world; }

// The same for each question about one group.
FOR_EACH_ALTERNATIVE(of_group) {
  enum { FIRST_OPERATION = 1000 };
  const Spread *spread = first->thing.spread;
  if (variant != ROLE_RANK && spread && spread->axes == spread->mesh->all) return m->world;
  Value **known = memo_slot(m, FIRST_OPERATION + variant, first, first);
  if (*known) return *known;
  Value *number = *known = value_opaque(m, variant == ROLE_RANK ? DEPENDS_RANK : DEPENDS_WORLD);
  number->harmless = true;
  bool is_data_size = variant != ROLE_RANK && spread && spread->axes == spread->mesh->data;
  number->thing.role = is_data_size ? ROLE_WORLD : (Role)variant;
  number->thing.spread = spread;
  number->thing.group = &first->thing;
  // Or a variable that is called `world_size` would make W of it.
  number->thing.label = name_of(variant == ROLE_RANK ? "coordinate" : "members");
  return number;
}

static const Spread *spread_new(Machine *m, const Mesh *mesh, unsigned axes) {
  return arena_copy(m->arena, &(Spread){mesh, axes}, sizeof(Spread));
}

// The item of a list that we know exactly; or NULL.
static Value *item_at(Machine *m, const Value *list, unsigned index) {
  if (list->kind != VALUE_LIST || list->open || index >= list->items.count) return NULL;
  return machine_must(m, list->items.items[index].guard) ? choice_narrow(m, list->items.items[index].value) : NULL;
}

// The program's own number for an axis is that axis's size from here on, whatever it was computed from.
static void declare_size(Machine *m, Value *size, Mesh *mesh, unsigned axis) {
  Thing *number = &size->thing;
  if (size->kind == VALUE_NUMBER && number->constant > 1 && number->constant < 64)
    mesh->literals |= (uint64_t)1 << (unsigned)number->constant;
  if ((size->kind != VALUE_NUMBER && size->kind != VALUE_OPAQUE) || size == m->world || number->spread) return;
  if (number->role == ROLE_WORLD && number->extent != EXTENT_MACHINE) return;
  if (1U << axis == mesh->data && number->product && product_world(number->product) > 0) number->role = ROLE_WORLD;
  number->product = NULL;
  number->spread = spread_new(m, mesh, 1U << axis);
}

// (names, sizes)
NATIVE(mesh) {
  const Value *names = native_argument(m, arguments, 0, NULL), *sizes = native_argument(m, arguments, 1, NULL);
  if (names->kind != VALUE_LIST || names->items.count < 2 || names->items.count > MOST_AXES) return m->none;
  Mesh read = {0};
  const char *key = "mesh";
  for (unsigned axis = 0; axis < names->items.count; axis++) {
    const Value *name = item_at(m, names, axis), *size = item_at(m, sizes, axis);
    if (!name || name->kind != VALUE_STRING) return m->none;
    bool is_single = size && size->kind == VALUE_NUMBER && size->thing.constant == 1;
    read.names[axis] = name->text;
    read.all |= (unsigned)!is_single << axis;
    read.data |= (unsigned)(!is_single && conventions_of(name->text) & NAMES_DATA_AXIS) << axis;
    key = arena_format(m->arena, "%s %s%s", key, name->text, is_single ? "=1" : "");
  }
  Value *made = map_get(&m->literals, name_of(key));
  if (!made) {
    made = value_opaque(m, 0);
    made->thing.spread = spread_new(m, arena_copy(m->arena, &read, sizeof read), read.all);
    map_put(m->arena, &m->literals, name_of(key), made);
    // With two meshes, we cannot tell by which of them the job's size is to be read.
    bool is_first = !map_get(&m->literals, name_of("mesh"));
    m->world->thing.spread = is_first && read.data ? made->thing.spread : NULL;
    map_put(m->arena, &m->literals, name_of("mesh"), made);
  }
  for (unsigned axis = 0; axis < names->items.count; axis++)
    if (read.all >> axis & 1 && item_at(m, sizes, axis))
      declare_size(m, item_at(m, sizes, axis), (Mesh *)made->thing.spread->mesh, axis);
  return made;
}

// (group, mesh, names)
NATIVE(lay_along) {
  Value *group = native_argument(m, arguments, 0, NULL);
  const Spread *whole = native_argument(m, arguments, 1, NULL)->thing.spread;
  const Value *names = native_argument(m, arguments, 2, NULL);
  if (!whole || group->kind != VALUE_INSTANCE || names->kind != VALUE_LIST) return group;
  unsigned axes = 0;
  for (unsigned i = 0; i < names->items.count; i++) {
    const Value *name = item_at(m, names, i);
    if (!name || name->kind != VALUE_STRING) return group;
    unsigned axis = 0;
    while (axis < MOST_AXES && whole->mesh->names[axis] != name->text) axis++;
    if (axis == MOST_AXES) return group;
    axes |= 1U << axis;
  }
  if (axes & whole->axes) group->thing.spread = spread_new(m, whole->mesh, axes & whole->axes);
  return group;
}

FOR_EACH_ALTERNATIVE(lies_along) {
  const Spread *spread = first->thing.spread;
  if (!spread) return m->none;
  bool is_data = spread->mesh->data && (spread->axes == spread->mesh->all || !(spread->axes & ~spread->mesh->data));
  return value_string(m, name_of(!is_data ? "model" : spread_is_part(spread) ? "part" : "data"));
}

NATIVE(name) {
  Value *object = native_argument(m, arguments, 0, NULL), *text = native_argument(m, arguments, 1, NULL);
  if (text->kind == VALUE_STRING) object->thing.label = text->text;
  if (text->kind == VALUE_INSTANCE && text->pointer) object->thing.label = text->thing.label;
  return object;
}

// Where W is a product, as in `nodes * gpus`, its factors are no longer W themselves.
FOR_EACH_ALTERNATIVE(declare_world) {
  Thing *number = &first->thing;
  if (first->kind == VALUE_NUMBER ? number->constant <= 1 : first->kind != VALUE_OPAQUE) return first;
  Product product = product_of(number);
  if (product.count == 1 && product.powers[0].halves == WHOLE) number = (Thing *)product.powers[0].base;
  for (unsigned i = 0; i < product.count && product.count > 1; i++) {
    Thing *factor = (Thing *)product.powers[i].base;
    if (factor != &m->world->thing) factor->role = ROLE_NONE;
    factor->depends |= DEPENDS_WORLD;
  }
  number->role = ROLE_WORLD;
  number->depends |= DEPENDS_WORLD;
  return first;
}

// The counter of a loop that starts the processes, or a setting, is the rank from here on.
FOR_EACH_ALTERNATIVE(declare_rank) {
  if (first->kind != VALUE_OPAQUE || first->thing.role || value_is_tensor(first)) return first;
  first->thing.role = ROLE_RANK;
  first->thing.depends = (first->thing.depends & ~(unsigned)DEPENDS_LOOP) | DEPENDS_RANK;
  return first;
}

static bool differs_by_rank(Machine *m, const Value *choice) {
  for (unsigned i = 0; i < choice->items.count; i++)
    if (guard_depends(m->guards, choice->items.items[i].guard) & DEPENDS_DIVERGES) return true;
  return false;
}

// The value as it is once every rank has the same.
static Value *agreed_value(Machine *m, Value *value) {
  if (value->kind == VALUE_CHOICE && !differs_by_rank(m, value)) {
    Split split = split_begin(m, value);
    while (split_next(&split)) split_give(&split, agreed_value(m, split.value));
    return split_end(&split);
  }
  Value *same = value->kind == VALUE_OPAQUE ? tensor_copy(m, value) : value_derive_from(m, value, NULL);
  same->thing.depends &=
      ~(unsigned)(DEPENDS_SHARD | DEPENDS_RANK | DEPENDS_RANK_SLICE | DEPENDS_ENTROPY | DEPENDS_CLOCK | DEPENDS_UNEVEN);
  same->is_verdict = same->is_mask = same->is_selection = false;
  return same;
}

// As after `if args.seed >= 0: seed(args.seed)`, with a number for its default.
static bool is_seeded_by_default(const Value *source) {
  for (unsigned i = 0; source && source->kind == VALUE_CHOICE && i < source->items.count; i++) {
    const Datum *preset = source->items.items[i].value->thing.preset;
    if (preset && preset->kind == DATUM_NUMBER && preset->number >= 0) return true;
  }
  return false;
}

NATIVE(chance_of) {
  unsigned own = inputs_of(m, arguments).depends & (DEPENDS_RANK | DEPENDS_ENTROPY);
  if (variant && is_seeded_by_default(argument(arguments, 0, NULL))) own &= ~(unsigned)DEPENDS_ENTROPY;
  return value_opaque(m, own && variant ? own | DEPENDS_COIN : own);
}

NATIVE(agreed) { return agreed_value(m, native_argument(m, arguments, 0, NULL)); }

static void share_draws(Value *value, unsigned depth) {
  enum { DEEPEST_PART = 5 };
  if (!value || depth > DEEPEST_PART) return;
  value->thing.depends &= ~(unsigned)(DEPENDS_ENTROPY | DEPENDS_CLOCK);
  for (unsigned i = 0; (value->kind == VALUE_LIST || value->kind == VALUE_CHOICE) && i < value->items.count; i++)
    share_draws(value->items.items[i].value, depth + 1);
  bool has_slots = value->kind == VALUE_OPAQUE || value->kind == VALUE_INSTANCE || value->kind == VALUE_DICT;
  for (unsigned i = 0; has_slots && !value->thing.is_network && i < value->fields.entries.count; i++)
    share_draws(((Slot *)value->fields.entries.items[i].value)->value, depth + 1);
}

NATIVE(hand_to_ranks) {
  share_draws(native_argument(m, arguments, 0, NULL), 0);
  return m->none;
}

// What the tests depend on that decide a flag, or a choice of numbers.
static unsigned decided_by(Machine *m, const Value *flag) {
  if (flag->kind == VALUE_LIST && flag->items.count == 1) flag = flag->items.items[0].value;
  unsigned depends = flag->kind == VALUE_BOOL ? guard_depends(m->guards, flag->truth) : 0;
  for (unsigned i = 0; flag->kind == VALUE_CHOICE && i < flag->items.count; i++) {
    Guarded item = flag->items.items[i];
    if (!value_is_constant(item.value)) return 0;
    depends |= guard_depends(m->guards, guard_simplify(m->guards, item.guard, m->path));
  }
  return depends;
}

NATIVE(own_flag) {
  unsigned depends = decided_by(m, native_argument(m, arguments, 0, NULL));
  if (!(depends & DEPENDS_DIVERGES) || depends & DEPENDS_RANK) return m->none;
  Value *flag = value_opaque(m, depends & (DEPENDS_CLOCK | DEPENDS_SHARD | DEPENDS_DATA | DEPENDS_LOOP));
  flag->is_verdict = true;
  return flag;
}

// A flag or a choice that becomes a tensor is one object from then on, which a collective may overwrite.
NATIVE(as_one) {
  Value *value = native_argument(m, arguments, 0, NULL);
  bool varies = value->kind == VALUE_BOOL || (value->kind == VALUE_CHOICE && differs_by_rank(m, value));
  return varies ? value_derive_from(m, value, NULL) : value;
}

FOR_EACH_ALTERNATIVE(verdict) {
  Value *result = tensor_detach(m, value_derive_from(m, first, NULL));
  result->thing.depends |= DEPENDS_FINITE | (result->thing.depends ? 0 : DEPENDS_UNSEEN);
  result->is_verdict = result->thing.depends & DEPENDS_SHARD && result->origins;
  return result;
}

// Whether any number of a mask is set, or all are.
FOR_EACH_ALTERNATIVE(quantified) {
  Value *result = tensor_detach(m, first);
  result->is_verdict |= first->is_mask && first->thing.depends & DEPENDS_SHARD;
  return result;
}

FOR_EACH_ALTERNATIVE(read) {
  record_use(m, first);
  return first;
}

FOR_EACH_ALTERNATIVE(is_live) { return value_bool(m, tensor_is_live(first)); }

FOR_EACH_ALTERNATIVE(own_copy) { return first->is_gradient ? gradient_copy(m, first, NULL) : tensor_copy(m, first); }

// What was put aside before the gradients were cleared, as in gradient surgery, fills them again.
static void note_refill(Machine *m, const Value *copy) {
  Events clears = m->trace->of_kind[EVENT_CLEAR], backwards = m->trace->of_kind[EVENT_BACKWARD];
  if (!(copy->thing.depends & DEPENDS_GRADIENT) || !clears.count || !backwards.count ||
      clears.items[clears.count - 1]->index < backwards.items[backwards.count - 1]->index)
    return;
  unsigned ruled_out = m->ruled_out;
  m->ruled_out = ALL_EFFECTS & ~(1U << EFFECT_FILL);
  record(m, (Event){.kind = EVENT_ESCAPE, .origins = copy->origins, .how = HOW_GRADIENTS});
  m->ruled_out = ruled_out;
}

FOR_EACH_ALTERNATIVE(write_back) {
  note_refill(m, first);
  const Value *optimizer = argument(arguments, 2, "to");
  gradient_write_back(m, first, optimizer && optimizer->kind != VALUE_CHOICE ? &optimizer->thing : NULL);
  if (argument(arguments, 1, "shared") == m->yes) first->unwritten = NULL;
  return m->none;
}

FOR_EACH_ALTERNATIVE(summarize) {
  gradient_dismiss(first);
  return first;
}

FOR_EACH_ALTERNATIVE(element_count) {
  if (first->is_selection) return tensor_first_axis(m, first);
  Value *count = value_derive_from(m, tensor_first_axis(m, first), NULL);
  count->thing.is_total = tensor_first_axis(m, first) == m->batch;
  if (count->thing.is_total) counter_ticks(m, count);
  return count;
}

NATIVE(immutable_tensors) {
  m->immutable = true;
  return m->none;
}

const Native ranks_natives[] = {
    {"across_ranks", across_ranks, 0},
    {"has_started", has_started, 0},
    {"launched_with", launched_with, 0},
    {"world_size", world_size, 0},
    {"coordinate", of_group, ROLE_RANK},
    {"group_size", of_group, ROLE_NONE},
    {"mesh", mesh, 0},
    {"lay_along", lay_along, 0},
    {"lies_along", lies_along, 0},
    {"name", name, 0},
    {"declare_world", declare_world, 0},
    {"declare_rank", declare_rank, 0},
    {"chance_of", chance_of, false},
    {"coin_of", chance_of, true},
    {"agreed", agreed, 0},
    {"hand_to_ranks", hand_to_ranks, 0},
    {"own_flag", own_flag, 0},
    {"as_one", as_one, 0},
    {"verdict", verdict, 0},
    {"quantified", quantified, 0},
    {"read", read, 0},
    {"is_live", is_live, 0},
    {"own_copy", own_copy, 0},
    {"write_back", write_back, 0},
    {"summarize", summarize, 0},
    {"element_count", element_count, 0},
    {"immutable_tensors", immutable_tensors, 0},
    {NULL, NULL, 0},
};
