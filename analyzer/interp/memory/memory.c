#include "interp/memory/memory.h"

enum { MOST_MEMBERS = 24, DEEPEST_COPY = 4, MOST_ITEMS = 32 };
enum { OWN_DATA = DEPENDS_DATA | DEPENDS_SHARD };

Memory *memory_of(Machine *m) {
  if (m->memory) return m->memory;
  Memory *memory = m->memory = NEW(m->arena, Memory);
  memory->library = module_value(m, m->options->program->model(m->options->program, name_of("_c")));
  memory->class_ = module_member(m, memory->library, name_of("Pointer"));
  return memory;
}

Value *memory_symbol(Machine *m, unsigned depends, Origin *origins) {
  Value *symbol = value_opaque(m, depends);
  symbol->open = symbol->harmless = true;
  symbol->origins = origins;
  return symbol;
}

static Value *pointer_new(Machine *m, Pointer pointer) {
  Value *value = value_new(m, VALUE_INSTANCE);
  value->class_ = memory_of(m)->class_;
  value->pointer = arena_copy(m->arena, &pointer, sizeof pointer);
  return value;
}

Value *region_new(Machine *m, Name label) {
  Region *region = NEW(m->arena, Region);
  *region =
      (Region){.base = pointer_new(m, (Pointer){.region = region}), .made_on = m->path, .unknown = DEPENDS_UNSEEN};
  region->base->thing.label = label;
  region->base->thing.constructed = true;
  return region->base;
}

bool memory_is_pointer(const Value *value) {
  for (unsigned i = 0; value->kind == VALUE_CHOICE && i < value->items.count; i++)
    if (memory_is_pointer(value->items.items[i].value)) return true;
  return value->kind == VALUE_INSTANCE && value->pointer;
}

static void add_member(Machine *m, Values *members, Value *value) {
  if (value->kind == VALUE_CHOICE)
    for (unsigned i = 0; i < value->items.count; i++) add_member(m, members, value->items.items[i].value);
  if (value->kind != VALUE_INSTANCE || !value->pointer) return;
  for (unsigned i = 0; i < value->pointer->members.count; i++) add_member(m, members, value->pointer->members.items[i]);
  for (unsigned i = 0; i < members->count; i++)
    if (members->items[i]->pointer->region == value->pointer->region) return;
  if (value->pointer->region && members->count < MOST_MEMBERS) PUSH(m->arena, *members, value);
}

// A loop over the elements of an array of pointers does its work on each of them.
static Value *any_of(Machine *m, GuardedValues values) {
  if (values.count <= 1) return values.count ? values.items[0].value : m->absent;
  Values members = {0};
  bool all_data = true;
  for (unsigned i = 0; i < values.count; i++) {
    add_member(m, &members, values.items[i].value);
    all_data &= value_is_data(values.items[i].value);
  }
  if (members.count) return members.count == 1 ? members.items[0] : pointer_new(m, (Pointer){.members = members});
  if (!all_data) return choice_among(m, values);
  Value *data = data_from(m, &(Value){.kind = VALUE_LIST, .items = values}, NULL);
  for (unsigned i = 0; i < values.count; i++) data_add_all(m, data, values.items[i].value, GUARD_ALWAYS);
  return data;
}

static Value *for_one_pointer(Machine *m, Value *value, PlaceOperation operation, void *context) {
  if (value->kind != VALUE_OPAQUE && value->kind != VALUE_INSTANCE) return m->absent;
  if (!value->pointer) {
    value->pointer = region_new(m, value->thing.label)->pointer;
    value->pointer->region->made_on = GUARD_ALWAYS;
    value->pointer->region->unknown = value->thing.depends == DEPENDS_LOOP ? DEPENDS_LOOP : DEPENDS_UNSEEN;
  }
  if (value->pointer->region) return operation(m, value, context);
  GuardedValues results = {0};
  for (unsigned i = 0; i < value->pointer->members.count; i++) {
    Value *result = operation(m, value->pointer->members.items[i], context);
    if (result && result != m->absent) PUSH(m->arena, results, ((Guarded){GUARD_ALWAYS, result}));
  }
  return any_of(m, results);
}

Value *for_each_place(Machine *m, Value *pointer, PlaceOperation operation, void *context) {
  Value *result = NULL;
  if (pointer->kind == VALUE_CHOICE) {
    Split split = split_begin(m, pointer);
    while (split_next(&split)) {
      result = for_one_pointer(m, split.value, operation, context);
      if (result) split_give(&split, result);
    }
    result = split_end(&split);
  } else {
    result = for_one_pointer(m, pointer, operation, context);
  }
  // A null pointer is more likely our mistake than the program's.
  return result && result != m->absent ? result : memory_symbol(m, DEPENDS_UNSEEN, NULL);
}

static Value *model_of_place(Machine *m, Value *place, void *context) {
  (void)m, (void)context;
  return place->pointer->region->model ? place->pointer->region->model : place;
}

Value *memory_model(Machine *m, Value *value) {
  return memory_is_pointer(value) ? for_each_place(m, value, model_of_place, NULL) : value;
}

// The same place as `base`, reached by the indices of `way`.
static Value *picked_as(Machine *m, Value *base, const Pointer *way) {
  if (!way->picked && !way->depends) return base;
  return pointer_new(m, (Pointer){.region = base->pointer->region,
                                  .picked = origin_join(m, base->pointer->picked, way->picked),
                                  .depends = base->pointer->depends | way->depends,
                                  .through = base->pointer->through ? base->pointer->through : base});
}

static Value *part_of(Machine *m, Region *whole, Name key, Name label) {
  Value *part = map_get(&whole->parts, key);
  if (!part) {
    part = region_new(m, label);
    part->thing.made_at = whole->base->thing.made_at;
    Region *region = part->pointer->region;
    region->made_on = whole->made_on, region->zeroed = whole->zeroed, region->unknown = whole->unknown;
    map_put(m->arena, &whole->parts, key, part);
  }
  part->pointer->region->many |= whole->many;
  return part;
}

static Value *field_of_place(Machine *m, Value *place, void *name) {
  Region *region = place->pointer->region;
  // The members of a vector type such as `float4` are more of the same reals.
  bool is_lane = region->is_array && !region->parts.entries.count && !((Name)name)[1];
  region->parted |= is_lane;
  return is_lane ? place : picked_as(m, part_of(m, region, name, name), place->pointer);
}

Value *memory_field(Machine *m, Value *pointer, Name name) {
  return for_each_place(m, pointer, field_of_place, (void *)name);
}

static Name key_of_index(Machine *m, unsigned index) { return name_of(arena_format(m->arena, "%u", index)); }

typedef struct {
  Value *index;
  bool holds_reals, is_offset;
} Indexing;

static Value *element_of_place(Machine *m, Value *place, void *context) {
  const Indexing *indexing = context;
  Region *region = place->pointer->region;
  Value *index = indexing->index;
  bool is_constant = index->kind == VALUE_NUMBER, is_first = is_constant && index->thing.constant == 0;
  if (is_first && (indexing->is_offset || !indexing->holds_reals)) return place;
  if (indexing->holds_reals) {
    region->is_array = true;
    region->parted |= indexing->is_offset || is_constant;
  } else if (is_constant && !indexing->is_offset && !region->many && index->thing.constant > 0 &&
             index->thing.constant < MOST_ITEMS) {
    unsigned position = (unsigned)index->thing.constant;
    if (position >= region->items) region->items = position + 1;
    return picked_as(m, part_of(m, region, key_of_index(m, position), region->base->thing.label), place->pointer);
  } else if (!region->items || indexing->is_offset) {
    region->many = true;
    region->parted |= indexing->is_offset;
  }
  Inputs inputs = {0};
  inputs_add(m, &inputs, index);
  if (inputs.origins) inputs.origins = origin_join(m, inputs.origins, clue_new(m, CLUE_INDEX, NULL, index));
  Pointer element = {.region = region,
                     .picked = origin_join(m, place->pointer->picked, inputs.origins),
                     .depends = place->pointer->depends | (inputs.depends & DEPENDS_RANK),
                     .index = is_constant ? NULL : index,
                     .through = indexing->is_offset       ? NULL
                                : place->pointer->through ? place->pointer->through
                                                          : place};
  if (indexing->holds_reals || indexing->is_offset || !region->items) return pointer_new(m, element);
  Pointer group = {0};
  for (unsigned i = 0; i < region->items; i++) {
    Value *item = i ? map_get(&region->parts, key_of_index(m, i)) : region->base;
    element.region = item ? item->pointer->region : NULL;
    if (item) PUSH(m->arena, group.members, pointer_new(m, element));
  }
  return pointer_new(m, group);
}

Value *memory_element(Machine *m, Value *pointer, Value *index, bool holds_reals, bool is_offset) {
  return for_each_place(m, pointer, element_of_place, &(Indexing){choice_narrow(m, index), holds_reals, is_offset});
}

static Value *content_of(Machine *m, Region *region) {
  if (!region->content.value) {
    Value *first = region->zeroed ? value_number(m, 0) : memory_symbol(m, region->unknown, NULL);
    first->thing.label = region->zeroed ? NULL : region->base->thing.label;
    region->content = (Slot){.value = first, .defined = region->made_on};
  }
  return choice_narrow(m, region->content.value);
}

static void note_use(Machine *m, Value *place) {
  Value *buffer = place->pointer->through ? place->pointer->through : place;
  Value *stream = m->memory->stream;
  if (!buffer->launched || stream == m->none || place->pointer->region->many) return;
  const Event *last = buffer->pointer->used;
  const Thing *other = stream ? &stream->thing : NULL;
  if (last && last->index + 1 == m->trace->events.count && last->other == other) return;
  buffer->pointer->used = record(m, (Event){.kind = EVENT_USE, .subject = &buffer->thing, .other = other});
}

Origin *clue_of_region(Machine *m, Region *region) {
  if (!region->clue) region->clue = clue_new(m, CLUE_REGION, region, NULL);
  return region->clue;
}

static Value *read_reals(Machine *m, const Pointer *pointer, Value *content) {
  Region *region = pointer->region;
  Value *data = data_from(m, content, NULL);
  if (pointer->depends & DEPENDS_RANK && !region->is_reduced) data->thing.depends |= OWN_DATA;
  data->origins = origin_join(m, origin_join(m, data->origins, clue_of_region(m, region)), pointer->picked);
  for (unsigned i = 0; region->parted && content->ledger && i < content->ledger->count; i++) {
    const Strand *strand = strand_of(&content->ledger->terms[i]);
    if (strand && strand->reduction) strand->reduction->is_read_in_parts = true;
  }
  if (!region->own) region->own = strand_new(m, (Strand){.kind = STRAND_OWN, .region = region});
  data_add(m, data, region->own, GUARD_ALWAYS);
  data_add_all(m, data, content, GUARD_ALWAYS);
  return data;
}

static Value *held_pointer(Machine *m, Value *held, void *way) {
  const Pointer *pointer = way;
  held->pointer->region->many |= pointer->region->many;
  return picked_as(m, held, pointer);
}

static Value *read_place(Machine *m, Value *place, void *context) {
  ReadKind kind = *(const ReadKind *)context;
  Pointer *pointer = place->pointer;
  Region *region = pointer->region;
  note_use(m, place);
  Value *content = content_of(m, region);
  if (kind == READ_REAL && region->is_array) return read_reals(m, pointer, content);
  if (kind == READ_INTEGER && (pointer->index || region->is_array)) {
    order_read(m, pointer);
    Inputs inputs = {.origins = origin_join(m, pointer->picked, clue_of_region(m, region))};
    inputs_add(m, &inputs, content);
    return memory_symbol(m, DEPENDS_UNSEEN | pointer->depends | (inputs.depends & (DEPENDS_WORLD | DEPENDS_LOOP)),
                         inputs.origins);
  }
  if (kind == READ_INTEGER) return flag_read(m, region, content);
  if (kind == READ_REAL && pointer->picked) return read_reals(m, pointer, content);
  bool is_picked = pointer->picked || pointer->depends || region->many;
  return is_picked && memory_is_pointer(content) ? for_each_place(m, content, held_pointer, pointer) : content;
}

Value *memory_read(Machine *m, Value *pointer, ReadKind kind) { return for_each_place(m, pointer, read_place, &kind); }

void memory_fill(Machine *m, Region *region, Value *value) {
  Guard path = flow_path(m);
  Value *old = region->content.value, *data = data_from(m, value, NULL);
  // `path` is wider than the true one, and must not erase what the other branch has reduced.
  for (unsigned i = 0; old && old->ledger && i < old->ledger->count; i++) {
    const Strand *strand = strand_of(&old->ledger->terms[i]);
    if (strand && strand->reduction && !machine_can(m, strand->reduction->site.guard))
      data_add(m, data, strand, old->ledger->terms[i].guard);
  }
  data_add_all(m, data, value, path);
  if (old) data_add_all(m, data, old, guard_not(path));
  bool replaces = !region->parted && guard_implies(m->guards, region->content.defined, path);
  if (old && !replaces) data->origins = origin_join(m, data->origins, old->origins);
  data->origins = origin_join(m, data->origins, flag_current(m));
  for (unsigned i = 0; i < data->ledger->count; i++)
    for (Scaling *at = strand_of(&data->ledger->terms[i])->scalings; at && !at->stored_in; at = at->previous)
      at->stored_in = region;
  region->content = (Slot){.value = data, .defined = path};
}

// The region of which `value` is a plain copy, or NULL.
static Region *source_of_copy(const Value *value) {
  const Strand *first = value->ledger && value->ledger->count ? strand_of(&value->ledger->terms[0]) : NULL;
  return first && first->kind == STRAND_OWN && !first->value ? first->region : NULL;
}

static void write_reals(Machine *m, Value *place, Value *value) {
  Region *region = place->pointer->region;
  if (descent_recognise(m, region, value)) {
    // The weights are the same on every rank again, and owe nothing more to this batch.
    region->content = (Slot){.value = data_from(m, NULL, NULL), .defined = flow_path(m)};
    return;
  }
  if (!value_is_data(value)) order_place_draw(m, region, value);
  Region *source = source_of_copy(value);
  if (source && source != region && !region->copy_of) region->copy_of = source;
  if (!source) region->computed_in = m->pass, region->is_restarted = true;
  Value *placed = data_from(m, value, NULL);
  data_add_all(m, placed, value, GUARD_ALWAYS);
  placed->origins = origin_join(m, placed->origins, place->pointer->picked);
  memory_fill(m, region, placed);
}

static Value *write_place(Machine *m, Value *place, void *context) {
  Value *value = choice_narrow(m, context);
  Region *region = place->pointer->region;
  bool is_shuffle = place->pointer->index && order_recognise(m, place->pointer, value);
  if (region->is_array && !memory_is_pointer(value)) {
    write_reals(m, place, value);
    return NULL;
  }
  if (is_shuffle) return NULL;
  if (value_is_data(value) && flag_current(m)) {
    value = tensor_copy(m, value);
    value->origins = origin_join(m, value->origins, flag_current(m));
  }
  if (region->base->thing.label && !machine_in_model(m)) value_label(m, value, region->base->thing.label);
  if (region->zeroed && m->path != region->made_on) content_of(m, region);
  // Which element is written under which condition is more than we can follow.
  if (place->pointer->index && region->content.value && !memory_is_pointer(value) && value->kind <= VALUE_OPAQUE &&
      value->kind != VALUE_STRING && !value_is_tensor(value))
    region->content.value = NULL;
  slot_write(m, &region->content, value);
  flag_written(m, region, value);
  return NULL;
}

void memory_write(Machine *m, Value *pointer, Value *value) {
  if (pointer->kind == VALUE_INSTANCE && pointer->pointer && pointer->pointer->region)
    write_place(m, pointer, value);
  else
    for_each_place(m, pointer, write_place, value);
}

typedef struct {
  Value *to, *from;
  Change change;
  void *context;
  unsigned depth;
} Transfer;

static void transfer_content(Machine *m, const Transfer *transfer, Value *from) {
  Region *to = transfer->to->pointer->region, *source = from->pointer->region;
  if (!source->content.value && !source->is_array && !transfer->change) {
    to->zeroed = source->zeroed;
    if (!to->content.value) return;
  }
  to->is_array |= source->is_array;
  Value *value = read_place(m, from, &(ReadKind){source->is_array ? READ_REAL : READ_ANY});
  if (!transfer->change) value = flag_read(m, source, value);
  if (!transfer->change || memory_is_pointer(value) || value->kind == VALUE_STRING) {
    write_place(m, transfer->to, value);
    return;
  }
  value = transfer->change(m, value, to, transfer->context);
  if (to->is_array)
    memory_fill(m, to, value);
  else
    write_place(m, transfer->to, value);
}

static Value *transfer_from(Machine *m, Value *from, void *context) {
  const Transfer *transfer = context;
  Region *to = transfer->to->pointer->region, *source = from->pointer->region;
  m->steps++;
  transfer_content(m, transfer, from);
  if (source->model && !to->model) to->model = source->model;
  if (source->items > to->items) to->items = source->items;
  to->many |= source->many && !source->is_array;
  for (unsigned i = 0; i < source->parts.entries.count && transfer->depth < DEEPEST_COPY; i++) {
    MapEntry entry = source->parts.entries.items[i];
    Value *part = entry.value;
    Transfer inner = *transfer;
    inner.to = part_of(m, to, entry.key, part->thing.label);
    inner.depth++;
    transfer_from(m, picked_as(m, part, from->pointer), &inner);
  }
  return NULL;
}

static Value *transfer_to(Machine *m, Value *to, void *context) {
  Transfer transfer = *(const Transfer *)context;
  transfer.to = to;
  if (transfer.change) to->pointer->region->zeroed = false;
  to->pointer->region->permuted = NULL;
  if (transfer.from && value_is_data(transfer.from) && !transfer.change)
    to->pointer->region->is_array = true, write_place(m, to, transfer.from);
  else if (transfer.from)
    for_each_place(m, transfer.from, transfer_from, &transfer);
  else
    transfer_from(m, to->pointer->region->base, &transfer);
  return NULL;
}

void memory_transfer(Machine *m, Value *to, Value *from, Change change, void *context) {
  for_each_place(m, to, transfer_to,
                 &(Transfer){.from = from == to ? NULL : from, .change = change, .context = context});
}
