// Texts that we know in part, such as `f"cuda:{rank}"`.
#include "base/text.h"
#include "interp/python/python.h"

#include <string.h>

enum {
  TEXT_DEPENDS =
      DEPENDS_CONFIG | DEPENDS_UNSEEN | DEPENDS_RANK | DEPENDS_LOOP | DEPENDS_ENTROPY | DEPENDS_CLOCK | DEPENDS_SHARD
};

// A step or an epoch is the same on all ranks, wherever it was read from.
static bool is_a_count(const Value *piece) {
  for (unsigned i = 0; piece->kind == VALUE_CHOICE && i < piece->items.count; i++)
    if (is_a_count(piece->items.items[i].value)) return true;
  const Thing *count = piece->thing.arithmetic == '+' ? piece->thing.operands[0] : &piece->thing;
  return piece->kind == VALUE_OPAQUE && !value_is_tensor(piece) && means_progress(conventions_of(count->label));
}

// As a folder that the user names, and that is made up only where none is given.
static bool may_be_a_setting(Machine *m, const Value *piece) {
  for (unsigned i = 0; piece->kind == VALUE_CHOICE && i < piece->items.count; i++) {
    unsigned depends = piece->items.items[i].value->thing.depends;
    if ((depends & (DEPENDS_CONFIG | DEPENDS_UNSEEN)) == DEPENDS_CONFIG &&
        !(guard_depends(m->guards, piece->items.items[i].guard) & DEPENDS_UNSEEN) &&
        guard_meets(m->guards, piece->items.items[i].guard, m->path))
      return true;
  }
  return false;
}

static unsigned depends_of_piece(Machine *m, Value *piece) {
  Inputs inputs = {0};
  inputs_add(m, &inputs, piece);
  for (unsigned i = 0; piece->kind == VALUE_CHOICE && i < piece->items.count; i++)
    inputs.depends |= guard_depends(m->guards, piece->items.items[i].guard) & DEPENDS_RANK;
  // The name of an item that only this rank has is its own.
  if (inputs.depends & DEPENDS_RANK_SLICE) inputs.depends |= DEPENDS_RANK;
  return inputs.depends & TEXT_DEPENDS &
         ~(unsigned)(is_a_count(piece) || may_be_a_setting(m, piece) ? DEPENDS_UNSEEN : 0);
}

static const char *constant_part(const Value *value) {
  return value->kind == VALUE_STRING ? value->text : value->pattern;
}

Value *text_of_pieces(Machine *m, Values pieces) {
  const char *pattern = "";
  const Thing *filling = NULL;
  unsigned holes = 0, depends = 0;
  for (unsigned i = 0; i < pieces.count; i++) {
    Value *piece = pieces.items[i];
    if (constant_part(piece) && strlen(pattern) < IR_LONGEST_STRING)
      pattern = arena_format(m->arena, "%s%s", pattern, constant_part(piece));
    if (piece->kind == VALUE_STRING) continue;
    depends |= depends_of_piece(m, piece);
    filling = piece->pattern ? piece->thing.operands[1] : &piece->thing;
    holes++;
  }
  if (!holes) return value_string(m, name_of(pattern));
  Value *text = value_opaque(m, depends);
  text->harmless = true;
  text->pattern = pattern;
  text->thing.preset = preset_of_pieces(m, pieces, false);
  if (holes == 1) text->thing.operands[1] = filling;
  return text;
}

NATIVE(text) {
  Value *joined = text_of_pieces(m, arguments->positional);
  return arguments->spread ? value_derive_from(m, joined, arguments->spread) : joined;
}

FOR_EACH_ALTERNATIVE(holds_text) {
  const Value *words = native_argument(m, arguments, 1, NULL);
  return value_bool(m, words->kind == VALUE_STRING && text_holds_any(constant_part(first), words->text));
}

FOR_EACH_ALTERNATIVE(filling) {
  if (!first->pattern) return first;
  return first->thing.operands[1] ? (Value *)first->thing.operands[1] : m->none;
}

const Native text_natives[] = {
    {"text", text, 0},
    {"holds_text", holds_text, 0},
    {"filling", filling, 0},
    {NULL, NULL, 0},
};
