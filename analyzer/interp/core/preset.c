// A setting's default rides on its symbol. No test ever looks at it, since the user may give any other value.
#include "interp/core/core.h"

const Datum *preset_of(Machine *m, const Value *value) {
  static const DatumKind kinds[] = {
      [VALUE_NONE] = DATUM_NONE, [VALUE_BOOL] = DATUM_BOOL, [VALUE_NUMBER] = DATUM_NUMBER, [VALUE_STRING] = DATUM_TEXT};
  if (!value_is_constant(value)) return value->thing.preset;
  // None, True and False are each one value, which has no place of its own.
  const Source *source = value->kind >= VALUE_NUMBER ? value->thing.made_at.source : NULL;
  Datum *datum = datum_new(m->arena, kinds[value->kind], source && !source->is_model ? value->thing.made_at : m->place);
  datum->number = value->kind == VALUE_BOOL ? value->truth == GUARD_ALWAYS : value->thing.constant;
  if (value->kind == VALUE_STRING) datum->text = value->text;
  return datum;
}

Name preset_text(const Value *value) {
  const Datum *preset = value->thing.preset;
  return value->kind == VALUE_STRING ? value->text : preset && preset->kind == DATUM_TEXT ? preset->text : NULL;
}

const Datum *preset_of_member(Machine *m, const Datum *whole, Name name) {
  if (!whole || whole->kind != DATUM_FILE) return datum_member(whole, name);
  return name == name_of("parent")
             ? datum_text(m->arena, DATUM_FILE, arena_format(m->arena, "%s/..", whole->text), whole->place)
             : NULL;
}

const Datum *preset_of_pieces(Machine *m, Values pieces, bool as_path) {
  for (unsigned i = 0; i < pieces.count; i++)
    if (!pieces.items[i]->thing.preset && !value_is_constant(pieces.items[i])) return NULL;
  const char *text = "";
  Place place = m->place;
  for (unsigned i = 0; i < pieces.count; i++) {
    const char *piece = datum_spelling(m->arena, preset_of(m, pieces.items[i]));
    if (!piece) return NULL;
    if (pieces.items[i]->thing.preset) place = pieces.items[i]->thing.preset->place;
    if (as_path && *piece == '/') text = "";
    text = arena_format(m->arena, "%s%s%s", text, as_path && *text ? "/" : "", piece);
  }
  return datum_text(m->arena, as_path ? DATUM_FILE : DATUM_TEXT, text, place);
}

Value *setting_new(Machine *m, const Datum *preset) {
  Value *setting = value_opaque(m, DEPENDS_CONFIG);
  setting->thing.preset = override_settings(m, preset);
  return setting;
}
