#include "source/prefilter.h"

#include "base/arena.h"
#include "base/embedded.h"
#include "base/regex.h"

#include <stdint.h>
#include <string.h>

// One pass serves all the patterns that start with a literal of KEY bytes. Wherever such a key stands, it covers a
// whole gram at a multiple of STRIDE, so only those grams are looked up. A pattern runs once its key has been seen.
enum { GRAM = 4, STRIDE = 6, KEY = GRAM + STRIDE - 1, SLOT_BITS = 14, MOST_KEYS = 64 };

typedef struct {
  Regex *regex;
  Regex *in_code; // the same outside strings and comments, which is slower; may be NULL
  char key[KEY];
} Trigger;

struct Prefilter {
  Arena *arena;
  VECTOR(Trigger) keyed;
  VECTOR(Trigger) others;
  VECTOR(uint64_t) sets;          // of the keyed triggers that have some gram
  uint16_t slots[1 << SLOT_BITS]; // the index of each gram's set; 0 for the empty one
};

static unsigned slot_of(const char *gram) {
  uint32_t word;
  memcpy(&word, gram, GRAM);
  return word * 0x9E3779B1U >> (32 - SLOT_BITS);
}

static bool has_outer_alternative(const char *pattern) {
  for (int depth = 0; *pattern; pattern += *pattern == '\\' && pattern[1] ? 2 : 1) {
    depth += (*pattern == '(') - (*pattern == ')');
    if (*pattern == '|' && depth <= 0) return true;
  }
  return false;
}

// Returns whether every match starts with the same KEY bytes.
static bool read_key(const char *pattern, char *key) {
  static const char special[] = "\\^$.|?*+()[]{}";
  if (has_outer_alternative(pattern)) return false;
  for (unsigned i = 0; i < KEY; i++) {
    bool is_escaped = *pattern == '\\' && pattern[1] && strchr(special, pattern[1]);
    if (!is_escaped && strchr(special, *pattern)) return false;
    key[i] = pattern[is_escaped];
    pattern += 1 + is_escaped;
  }
  return !*pattern || !strchr("?*{", *pattern);
}

static void add_trigger(Prefilter *prefilter, const char *pattern, const char *skipped) {
  Trigger trigger = {.regex = regex_new(pattern)};
  if (skipped) trigger.in_code = regex_new(arena_format(prefilter->arena, "(?:%s)(*SKIP)(*FAIL)|%s", skipped, pattern));
  if (prefilter->keyed.count == MOST_KEYS || !read_key(pattern, trigger.key)) {
    PUSH(prefilter->arena, prefilter->others, trigger);
    return;
  }
  for (unsigned at = 0; at < STRIDE; at++) {
    uint16_t *slot = &prefilter->slots[slot_of(trigger.key + at)];
    uint64_t set = prefilter->sets.items[*slot] | (uint64_t)1 << prefilter->keyed.count;
    *slot = (uint16_t)prefilter->sets.count;
    PUSH(prefilter->arena, prefilter->sets, set);
  }
  PUSH(prefilter->arena, prefilter->keyed, trigger);
}

Prefilter *prefilter_new(const char *path) {
  Arena *arena = arena_new();
  Prefilter *prefilter = NEW(arena, Prefilter);
  prefilter->arena = arena;
  PUSH(arena, prefilter->sets, 0);
  const char *line = embedded_find(path)->text, *skipped = NULL;
  while (*(line += strspn(line, "\r\n"))) {
    size_t length = strcspn(line, "\r\n");
    if (*line == '!')
      skipped = arena_string(arena, line + 1, length - 1);
    else if (*line != '#')
      add_trigger(prefilter, arena_string(arena, line, length), skipped);
    line += length;
  }
  return prefilter;
}

void prefilter_add_pattern(Prefilter *prefilter, const char *pattern) { add_trigger(prefilter, pattern, NULL); }

void prefilter_add_import(Prefilter *prefilter, const char *package) {
  const char *pattern = arena_format(prefilter->arena, "(?:import|from) +%s\\b", package);
  PUSH(prefilter->arena, prefilter->others, (Trigger){.regex = regex_new(pattern)});
}

static void trigger_free(const Trigger *trigger) {
  regex_free(trigger->regex);
  if (trigger->in_code) regex_free(trigger->in_code);
}

static bool trigger_matches(const Trigger *trigger, const char *text, size_t length) {
  return regex_search(trigger->regex, text, length) &&
         (!trigger->in_code || regex_search(trigger->in_code, text, length));
}

void prefilter_free(Prefilter *prefilter) {
  for (unsigned i = 0; i < prefilter->keyed.count; i++) trigger_free(&prefilter->keyed.items[i]);
  for (unsigned i = 0; i < prefilter->others.count; i++) trigger_free(&prefilter->others.items[i]);
  arena_free(prefilter->arena);
}

static bool key_covers(const Trigger *trigger, const char *text, size_t length, size_t gram) {
  for (size_t start = gram < STRIDE ? 0 : gram - STRIDE + 1; start <= gram && start + KEY <= length; start++)
    if (memcmp(text + start, trigger->key, KEY) == 0) return true;
  return false;
}

bool prefilter_matches(const void *prefilter, const char *text, size_t length) {
  const Prefilter *filter = prefilter;
  uint64_t untried = UINT64_MAX;
  for (size_t gram = 0; gram + GRAM <= length; gram += STRIDE) {
    unsigned slot = filter->slots[slot_of(text + gram)];
    if (!slot) continue;
    for (uint64_t set = filter->sets.items[slot] & untried; set; set &= set - 1) {
      int index = __builtin_ctzll(set);
      const Trigger *trigger = &filter->keyed.items[index];
      if (!key_covers(trigger, text, length, gram)) continue;
      if (trigger_matches(trigger, text, length)) return true;
      untried &= ~((uint64_t)1 << index);
    }
  }
  for (unsigned i = 0; i < filter->others.count; i++)
    if (trigger_matches(&filter->others.items[i], text, length)) return true;
  return false;
}
