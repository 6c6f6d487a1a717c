#include "python/grammar.h"

#include "base/text.h"
#include "python/lexical.h"
#include "python/module.h"
#include "python/project.h"
#include "python/syntax.h"

#include <string.h>

typedef struct {
  Arena *arena;
  const Outline *outline;
  const char *text;
  Offsets faults;
} Checker;

// What stands around a statement.
typedef struct {
  bool in_function, in_loop;
} Context;

static void refuse_if(Checker *checker, bool is_fault, const Syntax *syntax) {
  if (is_fault) PUSH(checker->arena, checker->faults, syntax->span.start);
}

// The parser saw a dotted name as one.
static bool is_plain_name(const Checker *checker, const Syntax *syntax) {
  return syntax->kind == SYNTAX_NAME && lexical_word_end(checker->text, syntax->span.start) == syntax->span.end;
}

static bool is_same_text(const Checker *checker, Span a, Span b) {
  return a.end - a.start == b.end - b.start &&
         !memcmp(checker->text + a.start, checker->text + b.start, a.end - a.start);
}

// The grammar may read `*a.b()` as `(*a).b()`.
static bool is_starred(const Checker *checker, const Syntax *syntax) {
  return checker->text[syntax->span.start] == '*';
}

static void check_arguments(Checker *checker, const Syntax *arguments) {
  bool has_keyword = false, has_mapping = false;
  for (const Syntax *argument = arguments->first; argument; argument = argument->next) {
    if (argument->kind == SYNTAX_KEYWORD) {
      has_keyword = true;
      refuse_if(checker, !is_plain_name(checker, argument->first), argument);
      for (const Syntax *other = arguments->first; other != argument; other = other->next)
        if (other->kind == SYNTAX_KEYWORD)
          refuse_if(checker, is_same_text(checker, other->first->span, argument->first->span), argument);
    } else if (starts_with(checker->text + argument->span.start, "**")) {
      has_mapping = true;
    } else {
      refuse_if(checker, has_mapping || (has_keyword && !is_starred(checker, argument)), argument);
    }
  }
}

// NULL for a bare `*` or `/`.
static const Syntax *name_of_parameter(const Syntax *parameter) {
  while (parameter && parameter->kind != SYNTAX_NAME) parameter = parameter->first;
  return parameter;
}

static void check_parameters(Checker *checker, const Syntax *parameters) {
  bool has_default = false, has_star = false;
  for (const Syntax *parameter = parameters->first; parameter; parameter = parameter->next) {
    const Syntax *name = name_of_parameter(parameter);
    if (starts_with(checker->text + parameter->span.start, "**")) {
      refuse_if(checker, parameter->next, parameter);
    } else if (is_starred(checker, parameter)) {
      refuse_if(checker, has_star || (!name && (!parameter->next || is_starred(checker, parameter->next))), parameter);
      has_star = true;
    } else if (parameter->kind == SYNTAX_DEFAULT_PARAMETER) {
      has_default = true;
    } else {
      refuse_if(checker, name ? has_default && !has_star : has_star || parameter == parameters->first, parameter);
    }
    if (!name) continue;
    refuse_if(checker, !is_plain_name(checker, name), parameter);
    for (const Syntax *other = parameters->first; other != parameter; other = other->next)
      if (name_of_parameter(other))
        refuse_if(checker, is_same_text(checker, name_of_parameter(other)->span, name->span), parameter);
  }
}

static bool is_assignment(const Syntax *syntax) {
  return syntax->kind == SYNTAX_ASSIGNMENT || syntax->kind == SYNTAX_UPDATE;
}

static bool is_several(const Syntax *target) {
  return target->kind == SYNTAX_LIST || (target->kind == SYNTAX_SEQUENCE && target->has_comma);
}

static bool breaks_grammar(const Checker *checker, const Syntax *syntax, Context context) {
  switch (syntax->kind) {
  case SYNTAX_PRINT: return checker->text[lexical_skip_blanks(checker->text, syntax->span.start + 5)] != '>';
  case SYNTAX_EXEC: return true;
  case SYNTAX_RETURN:
  case SYNTAX_YIELD: return !context.in_function;
  case SYNTAX_BREAK:
  case SYNTAX_CONTINUE: return !context.in_loop;
  case SYNTAX_FOR_CLAUSE: return syntax->has_comma;
  case SYNTAX_NAMED: return !is_plain_name(checker, syntax->first);
  case SYNTAX_GROUP: return syntax->first && syntax->first->kind == SYNTAX_STAR;
  case SYNTAX_UPDATE: return is_several(syntax->first) || is_assignment(syntax->last);
  case SYNTAX_ASSIGNMENT:
    return syntax->last->kind == SYNTAX_UPDATE || syntax->last->kind == SYNTAX_NAMED ||
           syntax->last->kind == SYNTAX_STAR || syntax->last->kind == SYNTAX_AS || syntax->first->kind == SYNTAX_STAR ||
           (syntax->first->next->kind == SYNTAX_TYPE && is_several(syntax->first));
  case SYNTAX_EXPRESSION_STATEMENT:
    return !syntax->has_comma && (syntax->first->kind == SYNTAX_NAMED || syntax->first->kind == SYNTAX_STAR ||
                                  syntax->first->kind == SYNTAX_AS);
  default: return false;
  }
}

// A tree may be of any depth, so this does not recurse.
static void check_statement(Checker *checker, Arena *scratch, const Syntax *statement, Context context) {
  typedef struct {
    const Syntax *syntax;
    Context context;
  } Pending;
  VECTOR(Pending) pending = {0};
  PUSH(scratch, pending, ((Pending){statement, context}));
  while (pending.count) {
    Pending next = pending.items[--pending.count];
    refuse_if(checker, breaks_grammar(checker, next.syntax, next.context), next.syntax);
    if (next.syntax->kind == SYNTAX_ARGUMENTS) check_arguments(checker, next.syntax);
    if (next.syntax->kind == SYNTAX_PARAMETERS) check_parameters(checker, next.syntax);
    next.context.in_function |= next.syntax->kind == SYNTAX_LAMBDA;
    for (const Syntax *child = next.syntax->first; child; child = child->next)
      PUSH(scratch, pending, ((Pending){child, next.context}));
  }
}

// The outline's limit on nesting bounds the recursion.
static void check_block(Checker *checker, const ParsedScope *scope, uint32_t first, uint32_t end, Context context) {
  for (uint32_t index = first; index < end; index = checker->outline->lines[index].next) {
    const Line *line = &checker->outline->lines[index];
    ParsedScope own = line->kind == LINE_DEF ? syntax_parse_function(checker->outline, index) : *scope;
    if (syntax_statement(&own, index)) check_statement(checker, own.arena, syntax_statement(&own, index), context);
    Context inner = context;
    if (line->kind == LINE_DEF || line->kind == LINE_CLASS) inner = (Context){.in_function = line->kind == LINE_DEF};
    inner.in_loop |= line->kind == LINE_FOR || line->kind == LINE_WHILE;
    check_block(checker, &own, index + 1, line->next, inner);
    if (line->kind == LINE_DEF) syntax_free(&own);
  }
}

static void check_future_imports(Checker *checker) {
  bool is_late = false;
  for (uint32_t index = 0; index < checker->outline->count; index++) {
    const Line *line = &checker->outline->lines[index];
    bool is_future = starts_with(checker->text + line->span.start, "from __future__ ");
    if (is_future && is_late) PUSH(checker->arena, checker->faults, line->span.start);
    is_late |= !is_future && line->kind != LINE_EMPTY;
  }
}

Offsets python_grammar_faults(Arena *arena, const Source *source) {
  shape_prepare();
  PythonModule *module = python_module_new(source);
  Checker checker = {arena, &module->outline, source->text, {0}};
  uint32_t first_error;
  if (python_syntax_error(&module->module, &first_error)) PUSH(arena, checker.faults, first_error);
  ParsedScope scope = syntax_parse_module(&module->outline);
  check_block(&checker, &scope, 0, module->outline.count, (Context){0});
  syntax_free(&scope);
  // Each cell of a notebook is compiled by itself.
  if (!source->notebook) check_future_imports(&checker);
  python_module_free(module);
  return checker.faults;
}
