// Unseen code that only looks on, such as a logger, a scheduler or a moving average. It is known by its name.
#include "interp/machine.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// The length of the word at the start of a name in snake case or in camel case.
static size_t word_length(const char *name) {
  size_t length = 1;
  while (isupper((unsigned char)name[0]) && isupper((unsigned char)name[length]) &&
         !islower((unsigned char)name[length + 1]))
    length++;
  while (isalpha((unsigned char)name[0]) && islower((unsigned char)name[length])) length++;
  return length;
}

static bool has_word_of(Machine *m, Name name, const char *list_name) {
  Slot *slot = name && m->builtins ? scope_find(m, m->builtins, name_of(list_name)) : NULL;
  if (!slot || slot->value->kind != VALUE_LIST) return false;
  for (size_t length; *name; name += length) {
    length = word_length(name);
    for (unsigned i = 0; i < slot->value->items.count; i++) {
      Name word = slot->value->items.items[i].value->text;
      if ((*name | ' ') == (*word | ' ') && strncasecmp(name, word, length) == 0 && !word[length]) return true;
    }
  }
  return false;
}

static bool is_named_as_one(Machine *m, const Value *callee, Name method) {
  Name label = callee->thing.label;
  if (callee->thing.is_network) return false;
  return (has_word_of(m, label, "_BYSTANDERS") || has_word_of(m, method, "_BYSTANDERS")) &&
         !has_word_of(m, label, "_ACTORS") && !has_word_of(m, method, "_ACTORS");
}

bool is_bystander(Machine *m, const Value *callee, Name method) {
  // What a logger in sight hands on is only looked at, too.
  const Frame *frame = m->frame;
  return is_named_as_one(m, callee, method) ||
         (frame->receiver && !machine_in_model(m) &&
          is_named_as_one(m, frame->receiver, frame->function->closure.function->name));
}
