// The intrinsics for calls in C: of the user's functions in any unit, of the models of libraries, and of unseen code.
#include "base/text.h"
#include "interp/memory/memory.h"

enum { DEEPEST_REACH = 3, MOST_REACHED = 64 };

static Name text_of(Machine *m, const Arguments *arguments, unsigned position) {
  Value *value = native_argument(m, arguments, position, NULL);
  return value->kind == VALUE_STRING ? value->text : "";
}

static uint64_t bits_of(const Arguments *arguments) { return (uint64_t)arguments->positional.items[1]->thing.constant; }

static Arguments arguments_from(const Arguments *arguments, unsigned first) {
  return (Arguments){.positional = {arguments->positional.items + first, arguments->positional.count - first, 0}};
}

typedef struct {
  Inputs inputs;
  VECTOR(Value *) places;
  bool is_library, may_share;
  unsigned depth;
} Reach;

static void reach_value(Machine *m, Reach *reach, Value *value);

static Value *reach_place(Machine *m, Value *place, void *context) {
  Reach *reach = context;
  Region *region = place->pointer->region;
  for (unsigned i = 0; i < reach->places.count; i++)
    if (reach->places.items[i]->pointer->region == region) return NULL;
  if (reach->places.count == MOST_REACHED) return NULL;
  PUSH(m->arena, reach->places, place);
  if (region->model && !reach->is_library) escape(m, region->model, NULL);
  reach->inputs.origins =
      origin_join(m, origin_join(m, reach->inputs.origins, clue_of_region(m, region)), place->pointer->picked);
  if (region->content.value) reach_value(m, reach, region->content.value);
  for (unsigned i = 0; i < region->parts.entries.count; i++)
    reach_place(m, region->parts.entries.items[i].value, reach);
  return NULL;
}

static void reach_value(Machine *m, Reach *reach, Value *value) {
  value = choice_narrow(m, value);
  if (value->kind == VALUE_CHOICE) {
    for (unsigned i = 0; i < value->items.count; i++) reach_value(m, reach, value->items.items[i].value);
  } else if (value->pointer && reach->depth < DEEPEST_REACH) {
    reach->depth++;
    for_each_place(m, value, reach_place, reach);
    reach->depth--;
  } else {
    inputs_add(m, &reach->inputs, value);
    if (!reach->is_library) escape(m, value, NULL);
    if (value->thing.depends & DEPENDS_WORLD)
      reach->may_share |= !reach->is_library || weight_of(m, value, false).world_divisions;
  }
}

static Value *unknown_change(Machine *m, Value *number, Region *to, void *origins) {
  (void)number;
  return to->is_array ? data_from(m, memory_symbol(m, 0, origins), NULL) : memory_symbol(m, DEPENDS_UNSEEN, origins);
}

static void overwrite(Machine *m, Value *pointer, Origin *origins, bool is_library) {
  memory_transfer(m, pointer, NULL, unknown_change, origins);
  if (is_library) return;
  Reach behind = {.is_library = true};
  reach_value(m, &behind, pointer);
  for (unsigned i = 0; i < behind.places.count; i++) {
    Region *region = behind.places.items[i]->pointer->region;
    if (region->is_array) memory_fill(m, region, unknown_change(m, NULL, region, origins));
  }
}

static void may_wait(Machine *m) {
  if (m->trace->of_kind[EVENT_LAUNCH].count) record(m, (Event){.kind = EVENT_WAIT});
  record_unseen_call(m);
}

Value *linking_unseen(Machine *m, const Arguments *arguments, unsigned first, uint64_t writable, bool is_library) {
  Reach reach = {.is_library = is_library};
  // It may hand its buffers to a kernel on the very stream that fills them.
  if (!is_library && memory_of(m)->has_streams) may_wait(m);
  for (unsigned i = first; i < arguments->positional.count; i++) reach_value(m, &reach, arguments->positional.items[i]);
  Origin *origins = reach.inputs.origins;
  if (reach.may_share) origins = origin_join(m, origins, clue_new(m, CLUE_SHARE, NULL, NULL));
  if (!is_library) origins = origin_join(m, origins, clue_new(m, CLUE_AGREED, NULL, NULL));
  for (unsigned i = first; i < arguments->positional.count && writable; i++, writable >>= 1)
    if (writable & 1) overwrite(m, arguments->positional.items[i], origins, is_library);
  if (!is_library && !m->memory->has_streams) may_wait(m);
  reach.inputs.origins = origins;
  reach.inputs.depends &= ~(unsigned)(DEPENDS_RANK | (is_library && !reach.places.count ? 0 : DEPENDS_SHARD));
  if (!is_library || reach.places.count || !reach.inputs.depends) reach.inputs.depends |= DEPENDS_UNSEEN;
  Value *result = value_derive(m, reach.inputs);
  result->harmless = true;
  result->open = !value_is_tensor(result);
  return result->thing.depends & DEPENDS_MEMORY ? data_from(m, result, NULL) : result;
}

static const Module *calling_module(const Machine *m) {
  const Frame *frame = machine_user_frame(m);
  return frame->scope->module;
}

// The function of this link name, or None.
static Value *find_linked(Machine *m, Name link) {
  Memory *memory = memory_of(m);
  Value *function = map_get(&memory->linked, link);
  if (function) return function;
  Program *program = m->options->program;
  const Module *module = program->import(program, m->entry, calling_module(m), link, 0);
  function = module ? module_member(m, module_value(m, module), link) : NULL;
  map_put(m->arena, &memory->linked, link, function ? function : m->none);
  return function ? function : m->none;
}

NATIVE(linked) { return find_linked(m, text_of(m, arguments, 0)); }

NATIVE(virtual_method) {
  Value *links = memory_read(m, memory_field(m, arguments->positional.items[0], text_of(m, arguments, 1)), READ_ANY);
  Split split = split_begin(m, links);
  while (split_next(&split))
    split_give(&split, split.value->kind == VALUE_STRING ? find_linked(m, split.value->text) : m->none);
  return split_end(&split);
}

NATIVE(global) {
  Memory *memory = memory_of(m);
  Name link = text_of(m, arguments, 0);
  Value *storage = map_get(&memory->globals, link);
  if (storage) return storage;
  Guard path = m->path;
  const Pass *pass = m->pass;
  m->path = GUARD_ALWAYS;
  m->pass = NULL;
  storage = region_new(m, text_of(m, arguments, 1));
  map_put(m->arena, &memory->globals, link, storage);
  Value *initialiser = find_linked(m, link);
  // What we run on its own finds the globals as some caller has left them.
  storage->pointer->region->zeroed = initialiser != m->none && !m->run;
  if (initialiser != m->none) call_with(m, initialiser, storage, NULL);
  if (m->run && storage->pointer->region->content.value &&
      storage->pointer->region->content.value->kind == VALUE_NUMBER &&
      storage->pointer->region->content.value->thing.constant <= 1)
    storage->pointer->region->content.value = NULL;
  m->path = path;
  m->pass = pass;
  return storage;
}

FOR_EACH_ALTERNATIVE(call_function) {
  Arguments rest = arguments_from(arguments, 2);
  const char *refusal =
      first->kind == VALUE_FUNCTION ? budget_refusal(m, first, NULL, PURPOSE_TRAINING) : "its code is not in sight";
  if (!refusal) return call(m, first, &rest);
  lose_sight(m, refusal, first->kind == VALUE_FUNCTION);
  return linking_unseen(m, arguments, 2, bits_of(arguments), false);
}

NATIVE(run_alone) {
  Value *unknown = value_opaque(m, DEPENDS_CONFIG | DEPENDS_UNSEEN), *function = native_argument(m, arguments, 0, NULL);
  m->run++;
  m->memory->globals = (Map){0};
  if (function->kind == VALUE_FUNCTION) call(m, function, &(Arguments){.spread = unknown});
  m->path = GUARD_ALWAYS;
  m->ended = GUARD_NEVER;
  return m->none;
}

// Looks in the modules that frameworks/_c/__init__.py lists under the name `table`. Gives None where none has it.
static Value *model_of(Machine *m, const char *table, Name name) {
  Value *modules = module_member(m, memory_of(m)->library, name_of(table));
  // Once a run is stopped, by its budget or by a new edit, the table and its members come back unknown.
  for (unsigned i = 0; modules && modules->kind == VALUE_LIST && i < modules->items.count; i++) {
    const Value *module = modules->items.items[i].value;
    if (module->kind != VALUE_MODULE) continue;
    Scope *scope = module->scope;
    Slot *slot = scope_find(m, scope, name);
    if (slot && slot->value && slot->value->kind != VALUE_IMPORT) return scope_read(m, scope, slot);
  }
  return m->none;
}

static bool returns_status(Machine *m, Name name) {
  Value *prefixes = module_member(m, memory_of(m)->library, name_of("RETURN_STATUS"));
  for (unsigned i = 0; prefixes && prefixes->kind == VALUE_LIST && i < prefixes->items.count; i++)
    if (starts_with(name, prefixes->items.items[i].value->text)) return !(conventions_of(name) & NAMES_QUERY);
  return false;
}

// A model that gives None has nothing to say of the result. For some libraries that is a status, and all went well.
static Value *result_or_success(Machine *m, Value *result, Name name) {
  if (result == m->none && returns_status(m, name)) return value_number(m, 0);
  return result == m->none || (result == m->absent && m->path != GUARD_NEVER) ? memory_symbol(m, DEPENDS_UNSEEN, NULL)
                                                                              : result;
}

NATIVE(call_library) {
  Name name = text_of(m, arguments, 0);
  Value *model = model_of(m, "FUNCTIONS", name);
  Arguments rest = arguments_from(arguments, 2);
  if (model != m->none) return result_or_success(m, call(m, model, &rest), name);
  Value *result = linking_unseen(m, arguments, 2, bits_of(arguments), true),
        *status = result_or_success(m, m->none, name);
  return status->kind == VALUE_NUMBER ? status : result;
}

static Value *call_method_of_one(Machine *m, Value *object, Name name, const Arguments *arguments) {
  Arguments rest = arguments_from(arguments, 3), all = arguments_after(m, object, &rest);
  bool is_pointer = memory_is_pointer(object);
  if (!is_pointer && object->kind == VALUE_INSTANCE && class_member(m, object->class_, name, NULL))
    return call_method(m, object, name, &rest, false);
  Value *model = model_of(m, is_pointer ? "CONTAINER_METHODS" : "METHODS", name);
  if (model != m->none) return call(m, model, &all);
  if (value_is_tensor(object) && !value_is_data(object)) return call_method(m, object, name, &rest, false);
  return linking_unseen(m, &all, 0, bits_of(arguments), true);
}

NATIVE(call_library_method) {
  Value *object = native_argument(m, arguments, 2, NULL);
  Split split = split_begin(m, memory_model(m, object));
  while (split_next(&split))
    split_give(&split,
               result_or_success(m, call_method_of_one(m, split.value, text_of(m, arguments, 0), arguments), ""));
  return split_end(&split);
}

NATIVE(constant) {
  Value *model = model_of(m, "FUNCTIONS", text_of(m, arguments, 0));
  if (model != m->none) return model;
  if (arguments->positional.count > 1) return arguments->positional.items[1];
  Value *symbol = map_get(&m->memory->constants, text_of(m, arguments, 0));
  if (symbol) return symbol;
  symbol = memory_symbol(m, DEPENDS_UNSEEN, NULL);
  map_put(m->arena, &m->memory->constants, text_of(m, arguments, 0), symbol);
  return symbol;
}

// A statement that libclang did not understand may have done anything.
NATIVE(lost) {
  lose_sight(m, "libclang did not understand this code", false);
  memory_of(m)->lost_in = pass_outermost(m->pass, NULL);
  record(m, (Event){.kind = EVENT_ESCAPE, .how = HOW_ANYTHING});
  may_wait(m);
  return m->none;
}

NATIVE(unknown) { return linking_unseen(m, arguments, 0, 0, true); }

// Its first argument is written, from all the others.
NATIVE(compute) { return linking_unseen(m, arguments, 0, 1, true); }

const Native linking_natives[] = {
    {"c_linked", linked, 0},
    {"c_virtual", virtual_method, 0},
    {"c_global", global, 0},
    {"c_call", call_function, 0},
    {"c_run_alone", run_alone, 0},
    {"c_library", call_library, 0},
    {"c_method", call_library_method, 0},
    {"c_constant", constant, 0},
    {"c_lost", lost, 0},
    {"c_unknown", unknown, 0},
    {"c_compute", compute, 0},
    {NULL, NULL, 0},
};
