// Lowers blocks and the statements that have them, by walking the outline.
// A header that did not parse leaves unknown parts, and its block is lowered all the same.
#include "python/lexical.h"
#include "python/lower.h"
#include "python/snippet.h"

// The lines of one block that are still to be lowered.
typedef struct {
  uint32_t at, end;
} Lines;

static const Node *lower_lines(Lowering *lowering, Lines lines, Span span, NodeList statements);

static const Line *line_at(const Lowering *lowering, uint32_t index) { return &lowering->module->outline.lines[index]; }

static bool is_next(const Lowering *lowering, const Lines *lines, LineKind kind) {
  return lines->at < lines->end && line_at(lowering, lines->at)->kind == kind;
}

// Steps over a line and its block, and returns its index.
static uint32_t take(const Lowering *lowering, Lines *lines) {
  uint32_t index = lines->at;
  lines->at = line_at(lowering, index)->next;
  return index;
}

// From the start of a line to the end of the last one taken.
static Span taken_since(const Lowering *lowering, uint32_t first, const Lines *lines) {
  return (Span){line_at(lowering, first)->span.start, line_at(lowering, lines->at - 1)->span.end};
}

static const Node *unknown_line(Lowering *lowering, uint32_t index) {
  return node_new(lowering, NODE_UNKNOWN, line_at(lowering, index)->span);
}

static void note_misplaced(Lowering *lowering, uint32_t index) {
  python_module_note_error(lowering->module, line_at(lowering, index)->span.start);
}

// The block under `header`, after the statements of `prologue`.
static const Node *lower_block_after(Lowering *lowering, uint32_t header, NodeList prologue) {
  Span span = outline_extent(&lowering->module->outline, header);
  Lines lines = {header + 1, line_at(lowering, header)->next};
  if (lines.at < lines.end) span.start = line_at(lowering, lines.at)->span.start;
  return lower_lines(lowering, lines, span, prologue);
}

static const Node *lower_block(Lowering *lowering, uint32_t header) {
  return lower_block_after(lowering, header, (NodeList){0});
}

static const Node *lower_clause(Lowering *lowering, Lines *lines, LineKind kind) {
  return is_next(lowering, lines, kind) ? lower_block(lowering, take(lowering, lines)) : NULL;
}

// The one expression of an `if`, an `elif`, a `while` or a decorator.
static const Node *lower_test(Lowering *lowering, uint32_t index) {
  const Syntax *header = syntax_statement(lowering->scope, index);
  return header ? lower_expression(lowering, header->first) : unknown_line(lowering, index);
}

static const Node *lower_if(Lowering *lowering, Lines *lines) {
  uint32_t header = take(lowering, lines);
  if (lower_is_too_deep(lowering)) {
    while (is_next(lowering, lines, LINE_ELIF)) take(lowering, lines);
    if (is_next(lowering, lines, LINE_ELSE)) take(lowering, lines);
    return node_too_deep(lowering, taken_since(lowering, header, lines));
  }
  Node *node = node_new(lowering, NODE_IF, (Span){0});
  node->branch.test = lower_test(lowering, header);
  node->branch.then = lower_block(lowering, header);
  lowering->depth++;
  node->branch.otherwise =
      is_next(lowering, lines, LINE_ELIF) ? lower_if(lowering, lines) : lower_clause(lowering, lines, LINE_ELSE);
  lowering->depth--;
  node->span = taken_since(lowering, header, lines);
  return node;
}

static const Node *lower_loop(Lowering *lowering, Lines *lines, NodeKind kind) {
  uint32_t header = take(lowering, lines);
  const Syntax *syntax = syntax_statement(lowering->scope, header);
  Node *node = node_new(lowering, kind, (Span){0});
  if (kind == NODE_WHILE) {
    node->loop.source = lower_test(lowering, header);
  } else {
    node->loop.target = syntax ? lower_expression(lowering, syntax->first) : unknown_line(lowering, header);
    node->loop.source = syntax ? lower_expression(lowering, syntax->first->next) : unknown_line(lowering, header);
  }
  node->loop.body = lower_block(lowering, header);
  node->loop.otherwise = lower_clause(lowering, lines, LINE_ELSE);
  node->span = taken_since(lowering, header, lines);
  return node;
}

static const Node *lower_with_items(Lowering *lowering, uint32_t header, const Syntax *item) {
  if (!item) return lower_block(lowering, header);
  Span span = outline_extent(&lowering->module->outline, header);
  if (lower_is_too_deep(lowering)) return node_too_deep(lowering, span);
  Node *node = node_new(lowering, NODE_WITH, span);
  lowering->alias = NULL;
  node->loop.source = lower_expression(lowering, item);
  if (lowering->alias) node->loop.target = lower_expression(lowering, lowering->alias->last);
  lowering->depth++;
  node->loop.body = lower_with_items(lowering, header, item->next);
  lowering->depth--;
  return node;
}

static const Node *lower_with(Lowering *lowering, uint32_t header) {
  const Syntax *syntax = syntax_statement(lowering->scope, header);
  if (!syntax) {
    Syntax unparsed = {.span = line_at(lowering, header)->span};
    return lower_with_items(lowering, header, &unparsed);
  }
  const Syntax *item = syntax->first->first;
  if (!item->next && item->first->kind == SYNTAX_TUPLE) item = item->first->first; // items in parentheses
  return lower_with_items(lowering, header, item);
}

static const Node *lower_handler(Lowering *lowering, uint32_t header) {
  const Syntax *syntax = syntax_statement(lowering->scope, header);
  const Syntax *caught = syntax ? syntax->last->first : NULL;
  // The grammar may hang the `as` on the last operand.
  while (caught && (caught->kind == SYNTAX_CONDITIONAL || caught->kind == SYNTAX_LAMBDA)) caught = caught->last;
  NodeList prologue = {0};
  if (caught && caught->kind == SYNTAX_AS) {
    lowering->depth += 2;
    const Node *name = lower_expression(lowering, caught->last);
    lowering->depth -= 2;
    PUSH(lowering->arena, prologue, node_assign(lowering, caught->span, name, unknown_line(lowering, header)));
  }
  return lower_block_after(lowering, header, prologue);
}

static bool catches_only_a_failed_import(const Lowering *lowering, const Syntax *caught) {
  if (caught && caught->kind == SYNTAX_AS) caught = caught->first;
  if (!caught) return false;
  for (const Syntax *one = caught->kind == SYNTAX_TUPLE ? caught->first : NULL; one; one = one->next) {
    if (!catches_only_a_failed_import(lowering, one)) return false;
    if (!one->next) return true;
  }
  return lexical_equals(lowering->text, caught->span, "ImportError") ||
         lexical_equals(lowering->text, caught->span, "ModuleNotFoundError");
}

static const Node *lower_try(Lowering *lowering, Lines *lines) {
  uint32_t header = take(lowering, lines);
  Node *node = node_new(lowering, NODE_TRY, (Span){0});
  node->attempt.body = lower_block(lowering, header);
  NodeList handlers = {0};
  node->attempt.only_for_imports = true;
  while (is_next(lowering, lines, LINE_EXCEPT)) {
    uint32_t handler = take(lowering, lines);
    const Syntax *syntax = syntax_statement(lowering->scope, handler);
    node->attempt.only_for_imports &= syntax && catches_only_a_failed_import(lowering, syntax->last->first);
    PUSH(lowering->arena, handlers, lower_handler(lowering, handler));
  }
  node->attempt.handlers = (Nodes){handlers.items, handlers.count};
  node->attempt.otherwise = lower_clause(lowering, lines, LINE_ELSE);
  node->attempt.finally = lower_clause(lowering, lines, LINE_FINALLY);
  if (!handlers.count && !node->attempt.finally) note_misplaced(lowering, header);
  node->span = taken_since(lowering, header, lines);
  return node;
}

// Returns NULL when no case is left.
static const Node *lower_cases(Lowering *lowering, Lines cases, const Node *subject) {
  while (cases.at < cases.end && !is_next(lowering, &cases, LINE_CASE))
    note_misplaced(lowering, take(lowering, &cases));
  if (cases.at == cases.end) return NULL;
  uint32_t header = take(lowering, &cases);
  Span span = taken_since(lowering, header, &(Lines){cases.end, cases.end});
  if (lower_is_too_deep(lowering)) return node_too_deep(lowering, span);

  lowering->depth += 3; // a block, the `if` and the guard's `and`
  const Syntax *syntax = syntax_statement(lowering->scope, header), *clause = syntax ? syntax->last->first : NULL;
  NodeList captures = {0};
  const Node *test = clause ? lower_case_pattern(lowering, clause, subject, &captures) : unknown_line(lowering, header);
  const Node *guard = NULL;
  for (const Syntax *part = clause ? clause->first : NULL; part; part = part->next)
    if (part->kind == SYNTAX_IF_CLAUSE) guard = lower_expression(lowering, part->first);
  if (guard) test = test ? node_binary(lowering, OP_AND, line_at(lowering, header)->span, test, guard) : guard;
  const Node *body = lower_block_after(lowering, header, guard ? (NodeList){0} : captures);
  const Node *otherwise = lower_cases(lowering, cases, subject);
  lowering->depth -= 3;
  if (!test) return body;

  Node *node = node_new(lowering, NODE_IF, span);
  node->branch.test = test;
  node->branch.then = body;
  node->branch.otherwise = otherwise;
  if (!guard || !captures.count) return node;
  PUSH(lowering->arena, captures, node); // the guard may read them
  return node_with_items(lowering, NODE_BLOCK, span, captures);
}

static bool is_short_path(const Node *node) {
  for (unsigned steps = 0; steps < 4 && node->kind == NODE_ATTRIBUTE; steps++) node = node->attribute.object;
  return node->kind == NODE_NAME;
}

static void lower_match(Lowering *lowering, uint32_t header, NodeList *out) {
  const Syntax *syntax = syntax_statement(lowering->scope, header);
  const Node *subject = syntax ? lower_expression(lowering, syntax->first->next) : unknown_line(lowering, header);
  if (!is_short_path(subject)) { // it must be evaluated once, so it gets a name that no program can spell
    const Node *name = node_named(lowering, NODE_NAME, subject->span, name_of("<subject>"));
    PUSH(lowering->arena, *out, node_assign(lowering, line_at(lowering, header)->span, name, subject));
    subject = name;
  }
  const Node *cases = lower_cases(lowering, (Lines){header + 1, line_at(lowering, header)->next}, subject);
  if (cases) PUSH(lowering->arena, *out, cases);
}

static Name defined_name(const Lowering *lowering, uint32_t header) {
  return lower_name(lowering, outline_name(&lowering->module->outline, line_at(lowering, header)));
}

static const Node *lower_def(Lowering *lowering, uint32_t header, Nodes decorators) {
  Node *node = node_new(lowering, NODE_FUNCTION, outline_extent(&lowering->module->outline, header));
  node->function = python_module_add_function(lowering->module, header);
  node->function->name = defined_name(lowering, header);
  node->function->span = node->span;
  node->function->decorators = decorators;
  return node;
}

static const Node *lower_class(Lowering *lowering, uint32_t header, Nodes decorators) {
  const Syntax *syntax = syntax_statement(lowering->scope, header);
  NodeList bases = {0};
  if (!syntax)
    PUSH(lowering->arena, bases, unknown_line(lowering, header));
  else if (syntax->first->next->kind == SYNTAX_ARGUMENTS)
    for (const Syntax *base = syntax->first->next->first; base; base = base->next)
      if (base->kind != SYNTAX_KEYWORD && base->kind != SYNTAX_DOUBLE_STAR)
        PUSH(lowering->arena, bases, lower_expression(lowering, base));

  Node *node = node_new(lowering, NODE_CLASS, outline_extent(&lowering->module->outline, header));
  node->class_.name = defined_name(lowering, header);
  node->class_.bases = (Nodes){bases.items, bases.count};
  node->class_.decorators = decorators;
  node->class_.body = lower_block(lowering, header);
  return node;
}

static const Node *lower_definition(Lowering *lowering, Lines *lines) {
  uint32_t first = lines->at;
  NodeList list = {0};
  while (is_next(lowering, lines, LINE_DECORATOR))
    PUSH(lowering->arena, list, lower_test(lowering, take(lowering, lines)));
  Nodes decorators = {list.items, list.count};
  if (is_next(lowering, lines, LINE_DEF)) return lower_def(lowering, take(lowering, lines), decorators);
  if (is_next(lowering, lines, LINE_CLASS)) return lower_class(lowering, take(lowering, lines), decorators);
  note_misplaced(lowering, first);
  return unknown_line(lowering, first);
}

// A clause that belongs to no statement: its block may or may not run.
static const Node *lower_stray_clause(Lowering *lowering, uint32_t header) {
  note_misplaced(lowering, header);
  Node *node = node_new(lowering, NODE_IF, outline_extent(&lowering->module->outline, header));
  node->branch.test = unknown_line(lowering, header);
  node->branch.then = lower_block(lowering, header);
  return node;
}

static void lower_statement(Lowering *lowering, Lines *lines, NodeList *out) {
  const Node *node = NULL;
  switch (line_at(lowering, lines->at)->kind) {
  case LINE_EMPTY: take(lowering, lines); break;
  case LINE_SIMPLE:
  case LINE_TYPE_ALIAS: {
    uint32_t index = take(lowering, lines);
    const Syntax *statement = syntax_statement(lowering->scope, index);
    if (statement)
      lower_simple_statement(lowering, statement, out);
    else
      node = unknown_line(lowering, index);
    break;
  }
  case LINE_IF: node = lower_if(lowering, lines); break;
  case LINE_WHILE: node = lower_loop(lowering, lines, NODE_WHILE); break;
  case LINE_FOR: node = lower_loop(lowering, lines, NODE_FOR); break;
  case LINE_WITH: node = lower_with(lowering, take(lowering, lines)); break;
  case LINE_TRY: node = lower_try(lowering, lines); break;
  case LINE_MATCH: lower_match(lowering, take(lowering, lines), out); break;
  case LINE_DECORATOR:
  case LINE_DEF:
  case LINE_CLASS: node = lower_definition(lowering, lines); break;
  case LINE_ELIF:
  case LINE_ELSE:
  case LINE_EXCEPT:
  case LINE_FINALLY:
  case LINE_CASE: node = lower_stray_clause(lowering, take(lowering, lines)); break;
  }
  if (node) PUSH(lowering->arena, *out, node);
}

static const Node *lower_lines(Lowering *lowering, Lines lines, Span span, NodeList statements) {
  if (lower_is_too_deep(lowering)) {
    PUSH(lowering->arena, statements, node_too_deep(lowering, span));
  } else {
    lowering->depth += 2; // the block, and the statement in it
    while (lines.at < lines.end) lower_statement(lowering, &lines, &statements);
    lowering->depth -= 2;
  }
  return node_with_items(lowering, NODE_BLOCK, span, statements);
}

static Lowering begin(PythonModule *module, const ParsedScope *scope) {
  return (Lowering){.module = module, .scope = scope, .arena = module->arena, .text = module->outline.source->text};
}

const Node *lower_module(PythonModule *module, const ParsedScope *scope) {
  Lowering lowering = begin(module, scope);
  const Outline *outline = &module->outline;
  const Node *body =
      lower_lines(&lowering, (Lines){0, outline->count}, (Span){0, outline->source->length}, (NodeList){0});
  return module->module.is_snippet ? snippet_with_class(&lowering, body) : body;
}

void lower_lone_statement(PythonModule *module, const ParsedScope *scope, NodeList *out) {
  Lowering lowering = begin(module, scope);
  const Syntax *statement = syntax_statement(scope, scope->first);
  if (statement) lower_simple_statement(&lowering, statement, out);
}

const Code *lower_function(PythonModule *module, const ParsedScope *scope) {
  Lowering lowering = begin(module, scope);
  Code *code = NEW(lowering.arena, Code);
  const Syntax *header = syntax_statement(scope, scope->first);
  if (header) {
    lower_parameters(&lowering, header->first->next, code);
    code->annotation = lower_annotation(&lowering, header);
  } else { // accept any call
    Parameter any[] = {{name_of("<rest>"), .kind = PARAMETER_REST},
                       {name_of("<keywords>"), .kind = PARAMETER_KEYWORDS}};
    code->parameters = arena_copy(lowering.arena, any, sizeof any);
    code->parameter_count = COUNT_OF(any);
  }
  unsigned statements = 0;
  for (uint32_t i = scope->first + 1; module->module.is_snippet && i < line_at(&lowering, scope->first)->next; i++)
    statements += line_at(&lowering, i)->kind != LINE_EMPTY;
  lowering.is_stub = statements == 1;
  code->body = lower_block(&lowering, scope->first);
  code->is_generator = lowering.has_yield;
  return code;
}
