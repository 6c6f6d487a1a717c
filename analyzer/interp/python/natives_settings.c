// Where the defaults of settings come from: files, parsers of options, and the program's own classes.
#include "base/text.h"
#include "interp/python/python.h"
#include "source/compose.h"
#include "source/path.h"

#include <string.h>

enum { DEEPEST_SECTION = 8, MOST_VISITS = 4000 };

static const Datum *datum_within(Machine *m, Value *value, unsigned depth, unsigned *visits);

static void put_slots(Machine *m, Datum *table, const Value *holder, unsigned depth, unsigned *visits) {
  for (unsigned i = 0; i < holder->fields.entries.count; i++) {
    const Slot *slot = holder->fields.entries.items[i].value;
    if (!slot->value || slot->guessed || (slot->key && slot->key->kind != VALUE_STRING)) continue;
    datum_put(m->arena, table, holder->fields.entries.items[i].key, datum_within(m, slot->value, depth + 1, visits));
  }
}

// A parser may get more options after it has parsed some.
static const Datum *snapshot_of(Machine *m, const Datum *table) {
  return datum_merge(m->arena, datum_new(m->arena, DATUM_TABLE, table->place), table);
}

static void put_declared(Machine *m, Datum *table, Value *class_, unsigned depth, unsigned *visits) {
  Values names = class_field_names(m, class_);
  for (unsigned i = 0; i < names.count; i++) {
    Value *member = class_member(m, class_, names.items[i]->text, NULL);
    if (member) datum_put(m->arena, table, names.items[i]->text, datum_within(m, member, depth + 1, visits));
  }
}

static const Datum *datum_within(Machine *m, Value *value, unsigned depth, unsigned *visits) {
  value = choice_narrow(m, value);
  const Datum *own = preset_of(m, value);
  if (own) return value->kind == VALUE_INSTANCE ? snapshot_of(m, own) : own;
  Datum *datum = datum_new(m->arena, DATUM_UNKNOWN, m->place);
  if (depth > DEEPEST_SECTION || ++*visits > MOST_VISITS) return datum;
  if (value->kind == VALUE_LIST && !value->open) {
    datum->kind = DATUM_LIST;
    for (unsigned i = 0; i < value->items.count; i++)
      datum_append(m->arena, datum, datum_within(m, value->items.items[i].value, depth + 1, visits));
    return datum;
  }
  Value *class_ = value->kind == VALUE_INSTANCE ? value->class_ : value->kind == VALUE_CLASS ? value : NULL;
  if (class_ && class_is_model(class_)) {
    // What `dataclasses.field` has made.
    const Slot *slot = map_get(&value->fields, name_of("_preset"));
    return slot && slot->value ? datum_within(m, slot->value, depth + 1, visits) : datum;
  }
  if (!class_ && value->kind != VALUE_DICT) return datum;
  datum->kind = DATUM_TABLE;
  if (class_) put_declared(m, datum, class_, depth, visits);
  if (value->kind != VALUE_CLASS) put_slots(m, datum, value, depth, visits);
  return value->kind == VALUE_DICT && value->inner ? datum_merge(m->arena, datum, value->inner->thing.preset) : datum;
}

const Datum *preset_of_tree(Machine *m, Value *value) {
  const Datum *datum = datum_within(m, value, 0, &(unsigned){0});
  return datum->kind == DATUM_UNKNOWN ? NULL : datum;
}

Value *field_from_settings(Machine *m, Value *class_, Name name, Value *settings) {
  bool is_new = settings->kind == VALUE_OPAQUE && !map_get(&settings->fields, name);
  Value *field = opaque_member(m, settings, name, name);
  Value *declared = is_new && settings->thing.depends == DEPENDS_CONFIG ? class_member(m, class_, name, NULL) : NULL;
  if (declared) field->thing.preset = datum_merge(m->arena, preset_of_tree(m, declared), field->thing.preset);
  return field;
}

// With the variant, `${...}` is replaced.
NATIVE(with_defaults) {
  const Datum *merged = NULL;
  for (unsigned i = 0; i < arguments->positional.count; i++)
    merged = datum_merge(m->arena, merged, preset_of_tree(m, arguments->positional.items[i]));
  return setting_new(m, variant ? datum_interpolate(m->arena, merged) : merged);
}

FOR_EACH_ALTERNATIVE(default_of) {
  const Datum *preset = first->thing.preset;
  if (value_is_constant(first)) return first;
  switch (preset ? preset->kind : DATUM_UNKNOWN) {
  case DATUM_BOOL: return value_bool(m, preset->number != 0);
  case DATUM_NUMBER: return value_number(m, preset->number);
  case DATUM_TEXT: return value_string(m, preset->text);
  default: return m->none;
  }
}

static bool holds_key(const Datum *datum, Name key, unsigned depth) {
  for (unsigned i = 0; i < datum->members.entries.count && depth < DEEPEST_SECTION; i++)
    if (datum->members.entries.items[i].key == key || holds_key(datum->members.entries.items[i].value, key, depth + 1))
      return true;
  return false;
}

FOR_EACH_ALTERNATIVE(sections_with) {
  const Datum *preset = first->thing.preset;
  Name key = preset_text(native_argument(m, arguments, 1, NULL));
  Value *keys = list_new(m);
  if (!preset || !key || !holds_key(preset, key, 0)) return keys;
  for (unsigned i = 0; i < preset->members.entries.count; i++) {
    MapEntry entry = preset->members.entries.items[i];
    if (preset->kind == DATUM_LIST)
      list_append(m, keys, value_number(m, i));
    else if (holds_key(entry.value, key, 1))
      list_append(m, keys, value_string(m, entry.key));
  }
  return keys;
}

// A symbol that has no default tells no more than a new one would.
NATIVE(keep_arguments) {
  Value *settings = native_argument(m, arguments, 0, NULL);
  const Frame *frame = machine_user_frame(m);
  if (settings->kind != VALUE_OPAQUE || !frame->function) return m->none;
  const Code *code = frame->function->closure.function->code(frame->function->closure.function);
  for (unsigned i = 1; i < code->parameter_count; i++) {
    const Slot *slot = map_get(&frame->scope->slots, code->parameters[i].name);
    if (!slot || !slot->value || code->parameters[i].kind > PARAMETER_KEYWORD_ONLY) continue;
    Value *value = value_is_constant(slot->value) ? setting_new(m, preset_of(m, slot->value)) : slot->value;
    if (value->kind != VALUE_FUNCTION && value->kind != VALUE_CLASS && !value->thing.preset) continue;
    value_label(m, value, code->parameters[i].name);
    attribute_store(m, settings, code->parameters[i].name, value);
  }
  return m->none;
}

// With the variant, the result is a text and not a file.
NATIVE(path) {
  Values pieces = {0};
  for (unsigned i = 0; i < arguments->positional.count; i++)
    PUSH(m->arena, pieces, choice_narrow(m, arguments->positional.items[i]));
  Value *result = value_derive(m, inputs_of(m, arguments));
  result->harmless = true;
  const Datum *preset = arguments->spread ? NULL : preset_of_pieces(m, pieces, true);
  result->thing.preset =
      variant && preset && preset->text ? datum_text(m->arena, DATUM_TEXT, preset->text, preset->place) : preset;
  return result;
}

NATIVE(is_file) {
  const Datum *preset = native_argument(m, arguments, 0, NULL)->thing.preset;
  return value_bool(m, preset && preset->kind == DATUM_FILE);
}

NATIVE(calling_file) {
  return value_string(m, name_of(source_file(m->place.source ? m->place.source : m->entry->source)));
}

NATIVE(calling_module) {
  const Frame *frame = machine_user_frame(m);
  return module_value(m, frame->scope->module);
}

static bool is_in_the_project(const Machine *m, const char *path) {
  for (unsigned i = 0; i < m->options->roots.count; i++)
    if (path_below(m->options->roots.items[i], path)) return true;
  return false;
}

// We do not know the working folder, so a relative path may start at the script or at any folder above it.
static const Datum *load(Machine *m, const char *path, DataFormat format) {
  Program *program = m->options->program;
  const char *folder = program->data ? path_parent(m->arena, source_file(m->entry->source)) : NULL;
  for (; folder && is_in_the_project(m, folder); folder = path_parent(m->arena, folder)) {
    const char *whole = path_join(m->arena, folder, path);
    DataFile file = is_in_the_project(m, whole) ? program->data(program, whole, format) : (DataFile){0};
    if (file.root || file.problem || *path == '/') return file.root;
  }
  return NULL;
}

// It gives one symbol, even where the path has alternatives.
NATIVE(loaded) {
  static const char *const formats[] = {[DATA_YAML] = "yaml", [DATA_TOML] = "toml", [DATA_JSON] = "json"};
  const Datum *file = native_argument(m, arguments, 0, NULL)->thing.preset;
  Name name = preset_text(native_argument(m, arguments, 1, NULL));
  int format = name ? strings_find(formats, COUNT_OF(formats), name) : -1;
  return setting_new(m,
                     file && file->kind == DATUM_FILE && format >= 0 ? load(m, file->text, (DataFormat)format) : NULL);
}

typedef struct {
  Machine *machine;
  const char *folder; // may be NULL
  const Value *stored;
} Configs;

static const Datum *find_config(void *context, const char *name) {
  const Configs *configs = context;
  Machine *m = configs->machine;
  const char *ending = ends_with(name, ".yaml") || ends_with(name, ".yml") ? "" : ".yaml";
  const Datum *config =
      configs->folder ? load(m, arena_format(m->arena, "%s/%s%s", configs->folder, name, ending), DATA_YAML) : NULL;
  Value *stored = config ? NULL : dict_entry(configs->stored, name);
  return stored ? preset_of_tree(m, stored) : config;
}

static const Datum *chosen_option(void *context, const char *group) {
  Machine *m = ((const Configs *)context)->machine;
  for (unsigned i = m->overrides.count; i--;) {
    const Override *override = m->overrides.items[i];
    if (strcmp(override->typed, group) != 0) continue;
    const char *option = datum_spelling(m->arena, override->value);
    if (!option || !find_config(context, arena_format(m->arena, "%s/%s", group, option))) continue;
    override_note_use(m, override);
    return override->value;
  }
  return NULL;
}

static const char *first_option(void *context, const char *group) {
  const Configs *configs = context;
  Machine *m = configs->machine;
  const Datum *names =
      configs->folder ? load(m, arena_format(m->arena, "%s/%s", configs->folder, group), DATA_LISTING) : NULL;
  const char *first = NULL;
  for (unsigned i = 0; names && i < names->members.entries.count; i++) {
    const char *option = datum_spelling(m->arena, names->members.entries.items[i].value);
    if (!(conventions_of(option) & NAMES_TRIAL)) return option;
    if (!first) first = option;
  }
  return first;
}

// A path that starts at a package's resources, or at a root that the environment names, is not known to us.
static const char *usual_folder(Configs configs, Name name) {
  static const char *const usual[] = {"configs", "config", "conf"};
  for (unsigned i = 0; i < COUNT_OF(usual); i++) {
    configs.folder = usual[i];
    if (find_config(&configs, name)) return usual[i];
  }
  return NULL;
}

NATIVE(composed) {
  const Datum *folder = native_argument(m, arguments, 0, NULL)->thing.preset;
  Name name = preset_text(native_argument(m, arguments, 1, NULL));
  Configs configs = {m, folder ? folder->text : NULL, native_argument(m, arguments, 2, NULL)};
  if (name && !configs.folder && native_argument(m, arguments, 0, NULL) != m->none)
    configs.folder = usual_folder(configs, name);
  ConfigFinder finder = {find_config, &configs, chosen_option, first_option};
  return setting_new(m, name ? compose_config(m->arena, name, finder) : NULL);
}

const Native settings_natives[] = {
    {"with_defaults", with_defaults, false},
    {"interpolated", with_defaults, true},
    {"default_of", default_of, 0},
    {"sections_with", sections_with, 0},
    {"keep_arguments", keep_arguments, 0},
    {"file_at", path, false},
    {"path_text", path, true},
    {"is_file", is_file, 0},
    {"calling_file", calling_file, 0},
    {"calling_module", calling_module, 0},
    {"loaded", loaded, 0},
    {"composed", composed, 0},
    {NULL, NULL, 0},
};
