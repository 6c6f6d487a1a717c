#include "interp/core/core.h"

static const Keyword *keyword_named(const Arguments *arguments, Name name) {
  for (unsigned i = arguments->keywords.count; i--;)
    if (arguments->keywords.items[i].name == name) return &arguments->keywords.items[i];
  return NULL;
}

static Value *default_of(Machine *m, Value *function, const Parameter *parameter) {
  Slot *slot = slot_in(m, &function->fields, parameter);
  if (!slot->value) slot->value = evaluate_earlier(m, function->closure.scope, parameter->fallback);
  return choice_narrow(m, slot->value);
}

// Where the settings that fill a call are known and lack a parameter, its own default holds.
static Value *from_settings(Machine *m, const Value *function, const Parameter *parameter, Value *settings) {
  static const DatumKind kinds[] = {[NODE_NONE] = DATUM_NONE, [NODE_BOOL] = DATUM_BOOL, [NODE_NUMBER] = DATUM_NUMBER};
  bool is_new = settings->kind == VALUE_OPAQUE && !map_get(&settings->fields, parameter->name);
  Value *setting = opaque_member(m, settings, parameter->name, parameter->name);
  const Node *fallback = parameter->fallback;
  const Datum *table = settings->thing.preset;
  if (!is_new || setting->thing.preset || !table || table->kind != DATUM_TABLE || !fallback ||
      fallback->kind >= COUNT_OF(kinds) || fallback->kind == NODE_UNKNOWN)
    return setting;
  const Source *source = function->closure.scope->module->source;
  Datum *preset =
      datum_new(m->arena, kinds[fallback->kind], source->is_model ? table->place : (Place){source, fallback->span});
  if (fallback->kind != NODE_NONE) preset->number = fallback->number;
  setting->thing.preset = preset;
  return setting;
}

Value *value_from_outside(Machine *m) {
  Value *unknown = value_opaque(m, DEPENDS_CONFIG | DEPENDS_UNSEEN);
  unknown->may_be_model = true;
  return unknown;
}

// Whoever calls a library gives such a parameter a plain number, and nothing that unseen code has worked out.
static bool is_an_option(const Parameter *parameter) {
  if (parameter->fallback && (parameter->fallback->kind == NODE_NUMBER || parameter->fallback->kind == NODE_BOOL))
    return true;
  Name type = parameter->annotation;
  return type == name_of("int") || type == name_of("float") || type == name_of("bool");
}

// A parameter that the call leaves unfilled is given by a launcher, a decorator or a caller that we cannot see.
static Value *unfilled(Machine *m, Value *function, const Parameter *parameter, const Arguments *arguments) {
  // Whoever calls a library's function is taken to leave its defaults, as a parser of command lines does.
  if (arguments->spread && parameter->fallback && m->options->takes_defaults && m->run && !m->frame->function) {
    Value *fallback = default_of(m, function, parameter);
    if (fallback->kind == VALUE_INSTANCE) return fallback;
    Value *setting = value_is_constant(fallback) ? from_settings(m, function, parameter, arguments->spread) : NULL;
    if (setting && !setting->thing.preset) setting->thing.preset = preset_of(m, fallback);
  }
  if (arguments->spread) {
    Value *setting = from_settings(m, function, parameter, arguments->spread);
    if (m->run && !m->frame->function && is_an_option(parameter)) setting->thing.depends &= ~(unsigned)DEPENDS_UNSEEN;
    return setting;
  }
  if (parameter->fallback) return default_of(m, function, parameter);
  return value_from_outside(m);
}

static Value *rest_of(Machine *m, const Arguments *arguments, unsigned from) {
  Value *rest = list_new(m);
  for (unsigned i = from; i < arguments->positional.count; i++)
    PUSH(m->arena, rest->items, ((Guarded){GUARD_ALWAYS, arguments->positional.items[i]}));
  if (arguments->spread && !rest->items.count && value_is_tensor(arguments->spread)) return arguments->spread;
  if (arguments->spread) rest->thing.depends |= arguments->spread->thing.depends & DEPENDS_RANK;
  for (unsigned i = 0; i < rest->items.count; i++) value_hold(m, rest, rest->items.items[i].value, true);
  return rest;
}

static Value *other_keywords(Machine *m, const Code *code, const Arguments *arguments) {
  Value *dict = value_new(m, VALUE_DICT);
  dict->inner = arguments->spread;
  for (unsigned i = 0; i < arguments->keywords.count; i++) {
    const Keyword *keyword = &arguments->keywords.items[i];
    bool named = false;
    for (unsigned j = 0; j < code->parameter_count && !named; j++)
      named = code->parameters[j].name == keyword->name && code->parameters[j].kind <= PARAMETER_KEYWORD_ONLY;
    if (named) continue;
    *slot_in(m, &dict->fields, keyword->name) =
        (Slot){.value = keyword->value, .defined = guard_not(keyword->missing), .key = value_string(m, keyword->name)};
  }
  return dict;
}

Scope *arguments_bind(Machine *m, Value *function, const Code *code, const Arguments *arguments) {
  Scope *parent = function->closure.scope;
  Scope *scope = scope_new(m, SCOPE_FUNCTION, parent, parent->module);
  unsigned position = 0;
  for (unsigned i = 0; i < code->parameter_count; i++) {
    const Parameter *parameter = &code->parameters[i];
    Value *value = NULL;
    if (parameter->kind == PARAMETER_REST) {
      value = rest_of(m, arguments, position);
      position = arguments->positional.count;
    } else if (parameter->kind == PARAMETER_KEYWORDS) {
      value = other_keywords(m, code, arguments);
    } else {
      // No keyword takes the receiver's place: the object would stay without its fields.
      bool is_receiver = i == 0 && arguments->keywords.count && arguments->positional.count &&
                         arguments->positional.items[0]->kind == VALUE_INSTANCE && parameter->name == name_of("self");
      const Keyword *keyword = is_receiver ? NULL : keyword_named(arguments, parameter->name);
      if (!keyword && parameter->kind == PARAMETER_PLAIN && position < arguments->positional.count)
        value = arguments->positional.items[position++];
      else if (!keyword)
        value = unfilled(m, function, parameter, arguments);
      else if (keyword->missing == GUARD_NEVER)
        value = keyword->value;
      else
        value = choice_between(m, keyword->missing, unfilled(m, function, parameter, arguments), keyword->value);
    }
    if (!scope->module->source->is_model) value_label(m, value, parameter->name);
    if (parameter->kind <= PARAMETER_KEYWORD_ONLY) declare(m, value, parent, parameter->annotation);
    *slot_in(m, &scope->slots, parameter->name) = (Slot){.value = value, .defined = m->path};
  }
  return scope;
}

Arguments arguments_after(Machine *m, Value *first, const Arguments *rest) {
  Arguments all = *rest;
  unsigned count = rest->positional.count + 1;
  all.positional = (Values){NEW_ARRAY(m->arena, Value *, count), count, count};
  all.positional.items[0] = first;
  for (unsigned i = 1; i < count; i++) all.positional.items[i] = rest->positional.items[i - 1];
  return all;
}
