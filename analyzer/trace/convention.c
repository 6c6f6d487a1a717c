#include "trace/convention.h"

#include "base/embedded.h"
#include "base/hash.h"
#include "base/text.h"
#include "ir/walk.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

// In the order of their bits.
static const char *const HEADINGS[] = {
    "world-size",  "rank",          "rank-test",       "local",           "holds-rank", "holds-world-size",
    "switch",      "back-end",      "rank-count",      "per-rank",        "global",     "batch",
    "batch-size",  "rate",          "accumulation",    "micro-batch",     "optimizer",  "option-or-optimizer",
    "scaler",      "strategy",      "unlimited",       "input",           "loader",     "order",
    "seeder",      "training",      "trainer",         "training-script", "validation", "inference",
    "phase",       "training-flag", "validation-flag", "abstract-type",   "bystander",  "actor",
    "query",       "all-ranks",     "plain-decorator", "filler",          "data-axis",  "part-of-an-axis",
    "tensor-axis", "context-axis",  "pipeline-axis",   "expert-axis",     "progress",   "average",
    "schedule",    "token-mask",    "files",           "converter",       "settings",   "saving",
    "network",     "gradient",      "clears-nothing",  "restoring",       "servers",    "low-rank",
    "adjusts",     "loss-share",    "resets",          "noise",           "steps",      "epochs",
    "trial",       "recomputation", "criterion",       "reduction",       "counter",    "bound"};
_Static_assert(COUNT_OF(HEADINGS) <= 8 * sizeof(Conventions), "each heading needs a bit");

enum { SLOTS = 2048, LONGEST_NAME = 96, SHORTEST_HALF = 2 };

typedef struct {
  const char *text;
  size_t length;
  Conventions conventions;
} Word;

static Word table[SLOTS];

static Word *slot_of(const char *text, size_t length) {
  for (uint32_t at = hash_bytes(text, length);; at++) {
    Word *word = &table[at % SLOTS];
    if (!word->text || (word->length == length && memcmp(word->text, text, length) == 0)) return word;
  }
}

static Conventions with_heading(const char *text, size_t length) {
  for (unsigned i = 0; i < COUNT_OF(HEADINGS); i++)
    if (strlen(HEADINGS[i]) == length && memcmp(HEADINGS[i], text, length) == 0) return (Conventions)1 << i;
  return 0;
}

Conventions convention_named(const char *heading) { return with_heading(heading, strlen(heading)); }

static void read_table(void) {
  Conventions current = 0;
  for (const char *at = embedded_find("frameworks/conventions.txt")->text; *(at += strspn(at, " \n"));) {
    size_t length = strcspn(at, *at == '#' ? "\n" : " \n");
    if (*at != '#' && at[length - 1] == ':') {
      current = with_heading(at, length - 1);
    } else if (*at != '#') {
      Word *word = slot_of(at, length);
      *word = (Word){at, length, word->conventions | current};
    }
    at += length;
  }
}

static Conventions of_entry(const char *text, size_t length) {
  Conventions found = slot_of(text, length)->conventions;
  return length > 2 && text[length - 1] == 's' ? found | slot_of(text, length - 1)->conventions : found;
}

static Conventions of_word(const char *text, size_t length) {
  Conventions found = of_entry(text, length);
  for (size_t half = SHORTEST_HALF; half + SHORTEST_HALF <= length; half++) {
    Conventions first = slot_of(text, half)->conventions, second = first ? of_entry(text + half, length - half) : 0;
    if (second) found |= first | second;
  }
  // As in `ngpus`.
  return found || *text != 'n' ? found : of_entry(text + 1, length - 1);
}

// `HTTPServer` has a word of four letters, and then one of six.
static size_t word_length(const char *name) {
  size_t length = 1;
  while (isupper((unsigned char)name[0]) && isupper((unsigned char)name[length]) &&
         !islower((unsigned char)name[length + 1]))
    length++;
  while (islower((unsigned char)name[length])) length++;
  return length;
}

static Conventions of_name(const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  size_t size = strcspn(name, " ");
  if (!size || size > LONGEST_NAME) return 0;
  pthread_once(&once, read_table);
  char whole[LONGEST_NAME + 1] = "=", letters[LONGEST_NAME];
  for (size_t i = 0; i < size; i++) whole[i + 1] = (char)tolower((unsigned char)name[i]);
  Conventions found = slot_of(whole, size + 1)->conventions;
  for (size_t at = 0, used = 0, previous = 0, length; at < size; at += length) {
    length = 1;
    if (!isalpha((unsigned char)name[at])) continue;
    length = word_length(name + at);
    memcpy(letters + used, whole + 1 + at, length);
    found |= of_word(letters + used, length);
    if (previous) found |= of_entry(letters + used - previous, previous + length);
    used += previous = length;
  }
  return found;
}

// A run asks about the same few names over and over. Not all of them are interned, so their text is kept.
Conventions conventions_of(const char *name) {
  enum { RECENT = 4096, LONGEST_KEPT = 47 };
  static _Thread_local struct Recent {
    char name[LONGEST_KEPT + 1];
    Conventions conventions;
  } recent[RECENT];
  if (!name) return 0;
  size_t length = strlen(name);
  if (length > LONGEST_KEPT) return of_name(name);
  struct Recent *known = &recent[hash_bytes(name, length) % RECENT];
  if (memcmp(known->name, name, length + 1) != 0) {
    memcpy(known->name, name, length + 1);
    known->conventions = of_name(name);
  }
  return known->conventions;
}

static bool add_conventions(const Node *node, void *found) {
  *(Conventions *)found |= conventions_of(node->kind == NODE_STRING ? node->name : node_name(node));
  return node_any_child(node, add_conventions, found);
}

Conventions conventions_in(const Node *node) {
  Conventions found = 0;
  if (node && (node->kind == NODE_FOR || node->kind == NODE_WHILE))
    return conventions_in(node->loop.target) | conventions_in(node->loop.source);
  if (node) add_conventions(node, &found);
  return found;
}

Conventions conventions_of_callee(const Node *call) {
  return call && call->kind == NODE_CALL ? conventions_of(node_name(call->call.callee)) : 0;
}

Conventions conventions_of_iterator(const Node *call) {
  bool takes_one =
      call && call->kind == NODE_CALL && call->call.arguments.count && node_name(call->call.callee) == name_of("next");
  return takes_one ? conventions_of(node_name(call->call.arguments.items[0])) : 0;
}
