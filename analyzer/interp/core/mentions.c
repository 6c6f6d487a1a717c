// Which words a definition holds. Only its IR counts, so a comment changes no answer.
#include "interp/core/core.h"
#include "ir/spelling.h"

#include <ctype.h>
#include <string.h>

static const char *function_spelling(Machine *m, Function *function) {
  const char *spelling = map_get(&m->spellings, function);
  if (!spelling)
    map_put(m->arena, &m->spellings, function, (void *)(spelling = spelling_of_function(m->arena, function)));
  return spelling;
}

// The longest name in the word. Where the source lacks that, the IR does too, and need not be made.
static bool may_hold(const Source *source, Span span, const char *word, size_t length) {
  size_t best = 0, best_length = 0;
  for (size_t at = 0, run = 0; at < length; at++) {
    run = isalnum((unsigned char)word[at]) || word[at] == '_' ? run + 1 : 0;
    if (run > best_length) best = at + 1 - run, best_length = run;
  }
  return span_holds(source, span, word + best, best_length);
}

static bool holds(Machine *m, const Source *source, const Node *node, const char *word, size_t length) {
  bool is_function = node->kind == NODE_FUNCTION;
  if (!may_hold(source, is_function ? node->function->span : node->span, word, length)) return false;
  const char *spelling = is_function ? function_spelling(m, node->function) : spelling_of_node(m->arena, node);
  return memmem(spelling, strlen(spelling), word, length) != NULL;
}

bool node_mentions(Machine *m, const Source *source, const Node *node, const char *words) {
  for (size_t length; *words; words += length + (words[length] == '|'))
    if (holds(m, source, node, words, length = strcspn(words, "|"))) return true;
  return false;
}

bool function_mentions(Machine *m, const Value *function, const char *words) {
  Node definition = {.kind = NODE_FUNCTION, .function = function->closure.function};
  return node_mentions(m, function->closure.scope->module->source, &definition, words);
}
