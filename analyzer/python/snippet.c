#include "python/snippet.h"

#include "python/lexical.h"

#include <string.h>

bool snippet_is(const Outline *outline) {
  if (outline->source->is_model || outline->source->is_installed) return false;
  for (uint32_t i = 0; i < outline->count && !outline->starts_indented; i++)
    if (outline_is_import(outline, &outline->lines[i])) return false;
  return true;
}

// No program can spell these names. frameworks/_snippet.py says what they mean.
static const Node *own_name(Lowering *lowering, Span span, const char *name) {
  return node_named(lowering, NODE_NAME, span, name_of(name));
}

const Node *snippet_left_out(Lowering *lowering, Span span) {
  Node *call = node_new(lowering, NODE_CALL, span);
  call->call.callee = own_name(lowering, span, "<left out>");
  return call;
}

static bool is_method(const Lowering *lowering, const Node *node) {
  if (node->kind != NODE_FUNCTION) return false;
  const char *text = lowering->text, *open = memchr(text + node->span.start, '(', node->span.end - node->span.start);
  if (!open) return false;
  uint32_t at = (uint32_t)(open + 1 + strspn(open + 1, " \t\n") - text);
  return lexical_equals(text, (Span){at, lexical_word_end(text, at)}, "self");
}

const Node *snippet_with_class(Lowering *lowering, const Node *body) {
  enum { MOST_METHODS = 32 };
  NodeList methods = {0}, bases = {0}, statements = {0};
  for (unsigned i = 0; i < body->items.count && methods.count < MOST_METHODS; i++) {
    const Node *node = body->items.items[i];
    if (!is_method(lowering, node)) continue;
    PUSH(lowering->arena, methods, node);
    const char *base = arena_format(lowering->arena, "<class of %s>", node->function->name);
    PUSH(lowering->arena, bases, own_name(lowering, (Span){node->span.start, node->span.start}, base));
  }
  if (!methods.count) return body;
  Span span = {methods.items[0]->span.start, methods.items[methods.count - 1]->span.end};
  PUSH(lowering->arena, bases, node_new(lowering, NODE_UNKNOWN, span)); // for the members that were cut off
  Node *class_ = node_new(lowering, NODE_CLASS, span);
  class_->class_.name = name_of("<class>");
  class_->class_.bases = (Nodes){bases.items, bases.count};
  class_->class_.body = node_with_items(lowering, NODE_BLOCK, span, methods);
  PUSH(lowering->arena, statements, class_);
  for (unsigned i = 0; i < body->items.count; i++) PUSH(lowering->arena, statements, body->items.items[i]);
  return node_with_items(lowering, NODE_BLOCK, body->span, statements);
}
