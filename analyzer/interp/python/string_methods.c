// The methods of texts that we know.
#include "base/text.h"
#include "interp/python/python.h"

#include <ctype.h>
#include <string.h>

static bool is(Name name, const char *text) { return strcmp(name, text) == 0; }

Value *text_split(Machine *m, Name text, const char *separator, const char *blanks) {
  Value *parts = list_new(m);
  for (const char *at = text;;) {
    const char *found = separator ? strstr(at, separator) : strpbrk(at, blanks);
    size_t length = found ? (size_t)(found - at) : strlen(at);
    if (separator || length) list_append(m, parts, value_string(m, name_intern(at, length)));
    if (!found) return parts;
    at = found + (separator ? strlen(separator) : 1);
  }
}

// The IR keeps escapes as they are written, and cuts long texts.
static bool is_exact(const Value *value) {
  return value && value->kind == VALUE_STRING && strlen(value->text) < IR_LONGEST_STRING && !strchr(value->text, '\\');
}

static Value *if_short(Machine *m, const char *text) {
  return strlen(text) < IR_LONGEST_STRING ? value_string(m, name_of(text)) : NULL;
}

// Returns NULL unless all the parts are texts.
static Value *joined(Machine *m, const Value *parts, const char *separator) {
  const char *text = "";
  for (unsigned i = 0; i < parts->items.count; i++) {
    const Value *part = choice_narrow(m, parts->items.items[i].value);
    if (!is_exact(part) || strlen(text) >= IR_LONGEST_STRING) return NULL;
    text = arena_format(m->arena, "%s%s%s", text, i ? separator : "", part->text);
  }
  return if_short(m, text);
}

Value *string_filled(Machine *m, const Value *string, const char *mark, Values constants) {
  for (unsigned i = 0; i < constants.count; i++)
    if (!is_exact(constants.items[i])) return NULL;
  if (!is_exact(string)) return NULL;
  const Value *pieces = text_split(m, string->text, mark, NULL);
  if (pieces->items.count != constants.count + 1) return NULL;
  const char *text = "";
  for (unsigned i = 0; i < pieces->items.count; i++) {
    Name piece = pieces->items.items[i].value->text;
    if (strchr(piece, *mark)) return NULL;
    text = arena_format(m->arena, "%s%s%s", text, piece, i < constants.count ? constants.items[i]->text : "");
  }
  return if_short(m, text);
}

// For `startswith` and `endswith`, which also take several texts.
static Value *has_at_an_end(Machine *m, Name text, Value *wanted, bool (*has)(const char *, const char *)) {
  if (wanted->kind == VALUE_STRING) return value_bool(m, has(text, wanted->text));
  if (wanted->kind != VALUE_LIST || !list_is_exact(m, wanted)) return NULL;
  for (unsigned i = 0; i < wanted->items.count; i++) {
    const Value *one = wanted->items.items[i].value;
    if (one->kind != VALUE_STRING) return NULL;
    if (has(text, one->text)) return m->yes;
  }
  return m->no;
}

// The methods with which a program puts the name of a class or of a field together.
static Value *new_name(Machine *m, Value *string, Name name, const Arguments *arguments) {
  Value *first = argument(arguments, 0, NULL), *second = argument(arguments, 1, NULL);
  if (!first || !is_exact(string) || arguments->keywords.count || arguments->spread) return NULL;
  if (is(name, "format")) return string_filled(m, string, "{}", arguments->positional);
  if (is(name, "join"))
    return first->kind == VALUE_LIST && list_is_exact(m, first) ? joined(m, first, string->text) : NULL;
  if (!is_exact(first) || !*first->text) return NULL;
  if (is(name, "replace") && is_exact(second) && arguments->positional.count == 2)
    return joined(m, text_split(m, string->text, first->text, NULL), second->text);
  size_t part = strlen(first->text);
  if (is(name, "removeprefix"))
    return starts_with(string->text, first->text) ? if_short(m, string->text + part) : string;
  if (!is(name, "removesuffix")) return NULL;
  return ends_with(string->text, first->text) ? value_string(m, name_intern(string->text, strlen(string->text) - part))
                                              : string;
}

Value *string_method(Machine *m, Value *string, Name name, const Arguments *arguments) {
  Value *first = argument(arguments, 0, NULL);
  size_t length = strlen(string->text);
  if (is(name, "lower") || is(name, "upper")) {
    char *text = arena_string(m->arena, string->text, length);
    for (char *at = text; *at; at++)
      *at = (char)(name[0] == 'l' ? tolower((unsigned char)*at) : toupper((unsigned char)*at));
    return value_string(m, name_of(text));
  }
  if (first && (is(name, "startswith") || is(name, "endswith")))
    return has_at_an_end(m, string->text, first, name[0] == 's' ? starts_with : ends_with);
  Value *made = new_name(m, string, name, arguments);
  if (made) return made;
  if (is(name, "split") && is_exact(string) && arguments->positional.count < 2 && !arguments->keywords.count &&
      (!first || (first->kind == VALUE_STRING && *first->text)))
    return text_split(m, string->text, first ? first->text : NULL, " \n");
  Value *most = argument(arguments, 1, "maxsplit");
  bool cuts_once =
      is(name, "rpartition") || (is(name, "rsplit") && most && most->kind == VALUE_NUMBER && most->thing.constant == 1);
  const char *cut = cuts_once && first && first->kind == VALUE_STRING && strlen(first->text) == 1
                        ? strrchr(string->text, *first->text)
                        : NULL;
  if (cut && is_exact(string)) {
    Value *parts = list_new(m);
    list_append(m, parts, value_string(m, name_intern(string->text, (size_t)(cut - string->text))));
    if (is(name, "rpartition")) list_append(m, parts, first);
    list_append(m, parts, value_string(m, name_of(cut + 1)));
    return parts;
  }
  if (is(name, "strip") && !first && !strpbrk(string->text, " \n\t\\")) return string;
  if (is(name, "replace") && first && first->kind == VALUE_STRING && length < IR_LONGEST_STRING &&
      !strchr(first->text, '\\') && !strstr(string->text, first->text))
    return string;
  if (!is(name, "format")) return NULL;
  Values pieces = arguments_after(m, string, arguments).positional;
  for (unsigned i = 0; i < arguments->keywords.count; i++) PUSH(m->arena, pieces, arguments->keywords.items[i].value);
  if (arguments->spread) PUSH(m->arena, pieces, arguments->spread);
  for (unsigned i = 1; i < pieces.count; i++) record_shown(m, pieces.items[i]);
  Value *text = text_of_pieces(m, pieces);
  text->thing.preset = NULL; // the pieces are not in their places
  return text->kind == VALUE_STRING ? NULL : text;
}
