// Lowers expressions, targets and parameters.
#include "python/annotation.h"
#include "python/lexical.h"
#include "python/lower.h"

typedef struct {
  Function function;
  Code code;
} Lambda;

Nodes lower_expressions(Lowering *lowering, const Syntax *first) {
  Nodes nodes = {NEW_ARRAY(lowering->arena, const Node *, syntax_count(first)), 0};
  for (; first; first = first->next) nodes.items[nodes.count++] = lower_expression(lowering, first);
  return nodes;
}

static const Node *lower_items(Lowering *lowering, NodeKind kind, Span span, const Syntax *first) {
  Node *node = node_new(lowering, kind, span);
  node->items = lower_expressions(lowering, first);
  return node;
}

// The children of `parent` from `first` on: a tuple if there is a comma or a star among them.
static const Node *lower_bare_tuple(Lowering *lowering, const Syntax *parent, const Syntax *first) {
  if (!parent->has_comma && lowering->text[first->span.start] != '*') return lower_expression(lowering, first);
  lowering->depth++;
  const Node *tuple = lower_items(lowering, NODE_TUPLE, (Span){first->span.start, parent->last->span.end}, first);
  lowering->depth--;
  return tuple;
}

static const Node *lower_operand(Lowering *lowering, NodeKind kind, const Syntax *syntax) {
  const Node *operand =
      syntax->first ? lower_expression(lowering, syntax->first) : node_new(lowering, NODE_NONE, syntax->span);
  return node_with_operand(lowering, kind, syntax->span, operand);
}

static Node *lower_pair(Lowering *lowering, NodeKind kind, const Syntax *syntax) {
  const Node *left = lower_expression(lowering, syntax->first);
  return node_with_pair(lowering, kind, syntax->span, left, lower_expression(lowering, syntax->last));
}

static const Node *lower_member(Lowering *lowering, NodeKind kind, Span span, const Syntax *object,
                                const Syntax *name) {
  Node *node = node_new(lowering, kind, span);
  node->attribute.object = lower_expression(lowering, object);
  node->attribute.name = lower_name(lowering, name->span);
  return node;
}

// The parser saw the whole of `a.b.c` as one name.
static const Node *lower_dotted_name(Lowering *lowering, Span span) {
  Node *node = NULL;
  for (Span part = {span.start, span.start}; !node || part.end < span.end; part.start = part.end + 1) {
    part.end = lexical_word_end(lowering->text, part.start);
    const Node *object = node;
    node = node_new(lowering, object ? NODE_ATTRIBUTE : NODE_NAME, (Span){span.start, part.end});
    if (object) node->attribute.object = object;
    *(object ? &node->attribute.name : &node->name) = lower_name(lowering, part);
  }
  return node;
}

static const Node *lower_subscript(Lowering *lowering, const Syntax *syntax) {
  const Node *object = lower_expression(lowering, syntax->first);
  return node_with_pair(lowering, NODE_INDEX, syntax->span, object,
                        lower_bare_tuple(lowering, syntax, syntax->first->next));
}

static const Node *lower_slice(Lowering *lowering, const Syntax *syntax) {
  Node *node = node_new(lowering, NODE_SLICE, syntax->span);
  node->items = (Nodes){NEW_ARRAY(lowering->arena, const Node *, 3), 3};
  const Syntax *part = syntax->first;
  for (unsigned i = 0; i < 3; i++) {
    bool is_given = part && part->colons_before == i;
    node->items.items[i] = is_given ? lower_expression(lowering, part) : node_new(lowering, NODE_NONE, syntax->span);
    if (is_given) part = part->next;
  }
  return node;
}

static const Node *lower_call(Lowering *lowering, const Syntax *syntax) {
  Node *node = node_new(lowering, NODE_CALL, syntax->span);
  node->call.callee = lower_expression(lowering, syntax->first);
  const Syntax *arguments = syntax->last; // or a lone generator
  node->call.arguments =
      lower_expressions(lowering, arguments->kind == SYNTAX_ARGUMENTS ? arguments->first : arguments);
  return node;
}

static const Node *lower_unary(Lowering *lowering, const Syntax *syntax) {
  Operator op = syntax->first->op_before;
  const Node *operand = lower_expression(lowering, syntax->first);
  if (op == OP_ADD) return operand;
  Node *node = node_with_operand(lowering, NODE_UNARY, syntax->span, operand);
  node->op = op == OP_SUBTRACT ? OP_NEGATE : op;
  return node;
}

static const Node *lower_binary(Lowering *lowering, const Syntax *syntax) {
  Node *node = lower_pair(lowering, NODE_BINARY, syntax);
  node->op = syntax->last->op_before;
  return node;
}

// Compares `left`, which starts at `start`, with `operand` and so on down the chain.
static const Node *lower_chain(Lowering *lowering, const Node *left, uint32_t start, const Syntax *operand,
                               uint32_t end) {
  if (lower_is_too_deep(lowering)) return node_too_deep(lowering, (Span){start, end});
  unsigned chains = lowering->chains;
  const Node *right = lower_expression(lowering, operand);
  const Node *first = node_binary(lowering, operand->op_before, (Span){start, operand->span.end}, left, right);
  if (!operand->next) return first;
  // Sharing an operand that shares one itself would make a walk of the tree exponential.
  if (lowering->chains != chains) right = node_new(lowering, NODE_UNKNOWN, operand->span);
  lowering->chains++;
  lowering->depth++;
  const Node *rest = lower_chain(lowering, right, operand->span.start, operand->next, end);
  lowering->depth--;
  return node_binary(lowering, OP_AND, (Span){start, end}, first, rest);
}

static const Node *lower_comparison(Lowering *lowering, const Syntax *syntax) {
  lowering->depth += 2; // a shared operand stands below two `and`s
  const Node *left = lower_expression(lowering, syntax->first);
  const Node *node = lower_chain(lowering, left, syntax->span.start, syntax->first->next, syntax->span.end);
  lowering->depth -= 2;
  return node;
}

// Cuts off an `as` that the grammar hung on the last operand, once that is lowered.
static Span before_alias(const Lowering *lowering, Span span) {
  const Syntax *alias = lowering->alias;
  if (alias && alias->span.end == span.end) span.end = alias->first->span.end;
  return span;
}

static const Node *lower_conditional(Lowering *lowering, const Syntax *syntax) {
  Node *node = node_new(lowering, NODE_CONDITIONAL, syntax->span);
  const Syntax *then = syntax->first;
  // The grammar reads `x := a if b else c` as `(x := a) if b else c`.
  bool is_named = then->kind == SYNTAX_NAMED;
  lowering->depth += is_named;
  node->branch.then = lower_expression(lowering, is_named ? then->last : then);
  node->branch.test = lower_expression(lowering, then->next);
  node->branch.otherwise = lower_expression(lowering, syntax->last);
  lowering->depth -= is_named;
  node->span = before_alias(lowering, node->span);
  if (!is_named) return node;
  node->span.start = then->last->span.start;
  return node_with_pair(lowering, NODE_NAMED, syntax->span, lower_expression(lowering, then->first), node);
}

Name lower_annotation(const Lowering *lowering, const Syntax *annotated) {
  for (const Syntax *part = annotated->first; part; part = part->next)
    if (part->kind == SYNTAX_TYPE) return annotation_class(lowering->text, part->span);
  return NULL;
}

void lower_parameters(Lowering *lowering, const Syntax *parameters, Code *code) {
  Parameter *list = NEW_ARRAY(lowering->arena, Parameter, syntax_count(parameters->first));
  code->parameters = list;
  ParameterKind plain = PARAMETER_PLAIN;
  for (const Syntax *syntax = parameters->first; syntax; syntax = syntax->next) {
    if (syntax->kind == SYNTAX_KEYWORD_SEPARATOR) plain = PARAMETER_KEYWORD_ONLY;
    if (syntax->kind == SYNTAX_KEYWORD_SEPARATOR || syntax->kind == SYNTAX_POSITIONAL_SEPARATOR) continue;
    Parameter *parameter = &list[code->parameter_count++];
    bool has_default = syntax->kind == SYNTAX_DEFAULT_PARAMETER;
    if (has_default) parameter->fallback = lower_expression(lowering, syntax->last);
    const Syntax *name = has_default || syntax->kind == SYNTAX_TYPED_PARAMETER ? syntax->first : syntax;
    parameter->kind = plain;
    parameter->annotation = lower_annotation(lowering, syntax);
    if (name->kind == SYNTAX_STAR || name->kind == SYNTAX_DOUBLE_STAR) {
      parameter->kind = name->kind == SYNTAX_STAR ? PARAMETER_REST : PARAMETER_KEYWORDS;
      plain = PARAMETER_KEYWORD_ONLY;
      name = name->first;
    }
    parameter->name = lower_name(lowering, name->span);
  }
}

static const Code *lambda_code(Function *function) { return &((Lambda *)function)->code; }

static const Node *lower_lambda(Lowering *lowering, const Syntax *syntax) {
  Lambda *lambda = NEW(lowering->arena, Lambda);
  if (syntax->first->kind == SYNTAX_PARAMETERS) lower_parameters(lowering, syntax->first, &lambda->code);
  bool outer_has_yield = lowering->has_yield;
  lowering->has_yield = false;
  lowering->depth++;
  const Node *result = lower_expression(lowering, syntax->last);
  lambda->code.body = node_with_operand(lowering, NODE_RETURN, before_alias(lowering, syntax->last->span), result);
  lowering->depth--;
  lambda->code.is_generator = lowering->has_yield;
  lowering->has_yield = outer_has_yield;

  Node *node = node_new(lowering, NODE_LAMBDA, before_alias(lowering, syntax->span));
  lambda->function = (Function){.name = name_of("<lambda>"), .span = node->span, .code = lambda_code};
  node->function = &lambda->function;
  return node;
}

static const Node *lower_clauses(Lowering *lowering, const Syntax *clause, const Syntax *element) {
  if (lower_is_too_deep(lowering)) return node_too_deep(lowering, element->span);
  lowering->depth++;
  Node *node;
  if (!clause) {
    node = node_with_operand(lowering, NODE_COLLECT, element->span, lower_expression(lowering, element));
  } else if (clause->kind == SYNTAX_FOR_CLAUSE) {
    node = node_new(lowering, NODE_FOR, clause->span);
    node->loop.target = lower_expression(lowering, clause->first);
    node->loop.source = lower_bare_tuple(lowering, clause, clause->first->next);
    node->loop.body = lower_clauses(lowering, clause->next, element);
  } else {
    node = node_new(lowering, NODE_IF, clause->span);
    node->branch.test = lower_expression(lowering, clause->first);
    node->branch.then = lower_clauses(lowering, clause->next, element);
  }
  lowering->depth--;
  return node;
}

static const Node *lower_comprehension(Lowering *lowering, NodeKind kind, const Syntax *syntax) {
  return node_with_operand(lowering, kind, syntax->span, lower_clauses(lowering, syntax->first->next, syntax->first));
}

static const Node *lower_bool(Lowering *lowering, const Syntax *syntax) {
  Node *node = node_new(lowering, NODE_BOOL, syntax->span);
  node->number = syntax->kind == SYNTAX_TRUE;
  return node;
}

static const Node *lower_group(Lowering *lowering, const Syntax *group) {
  if (!group->first) return node_new(lowering, NODE_UNKNOWN, group->span);
  if (group->first->kind != SYNTAX_BINARY || group->first->span.end != group->span.end)
    return lower_expression(lowering, group->first);
  Syntax whole = *group->first; // the grammar reads `await a ** b` as `await (a ** b)`
  whole.span = group->span;
  return lower_expression(lowering, &whole);
}

static const Node *lower_by_kind(Lowering *lowering, const Syntax *syntax) {
  Span span = syntax->span;
  switch (syntax->kind) {
  case SYNTAX_NAME: return lower_dotted_name(lowering, span);
  case SYNTAX_NUMBER: return lower_number(lowering, syntax);
  case SYNTAX_TRUE:
  case SYNTAX_FALSE: return lower_bool(lowering, syntax);
  case SYNTAX_NONE: return node_new(lowering, NODE_NONE, span);
  case SYNTAX_STRING:
  case SYNTAX_STRINGS: return lower_string(lowering, syntax);
  case SYNTAX_ATTRIBUTE: return lower_member(lowering, NODE_ATTRIBUTE, span, syntax->first, syntax->last);
  case SYNTAX_KEYWORD: return lower_member(lowering, NODE_KEYWORD, span, syntax->last, syntax->first);
  case SYNTAX_SUBSCRIPT: return lower_subscript(lowering, syntax);
  case SYNTAX_SLICE: return lower_slice(lowering, syntax);
  case SYNTAX_CALL: return lower_call(lowering, syntax);
  case SYNTAX_STAR: return lower_operand(lowering, NODE_STAR, syntax);
  case SYNTAX_DOUBLE_STAR: return lower_operand(lowering, NODE_DOUBLE_STAR, syntax);
  case SYNTAX_UNARY: return lower_unary(lowering, syntax);
  case SYNTAX_BINARY: return lower_binary(lowering, syntax);
  case SYNTAX_COMPARISON: return lower_comparison(lowering, syntax);
  case SYNTAX_CONDITIONAL: return lower_conditional(lowering, syntax);
  case SYNTAX_NAMED: return lower_pair(lowering, NODE_NAMED, syntax);
  case SYNTAX_PAIR: return lower_pair(lowering, NODE_ENTRY, syntax);
  case SYNTAX_LAMBDA: return lower_lambda(lowering, syntax);
  case SYNTAX_GROUP: return lower_group(lowering, syntax);
  case SYNTAX_SEQUENCE:
  case SYNTAX_EXPRESSION_STATEMENT:
    if (syntax->first && !syntax->has_comma) return lower_expression(lowering, syntax->first);
    return lower_items(lowering, NODE_TUPLE, span, syntax->first);
  case SYNTAX_TUPLE: return lower_items(lowering, NODE_TUPLE, span, syntax->first);
  case SYNTAX_LIST: return lower_items(lowering, NODE_LIST, span, syntax->first);
  case SYNTAX_DICT: return lower_items(lowering, NODE_DICT, span, syntax->first);
  case SYNTAX_COMPREHENSION: return lower_comprehension(lowering, NODE_COMPREHENSION, syntax);
  case SYNTAX_DICT_COMPREHENSION: return lower_comprehension(lowering, NODE_DICT_COMPREHENSION, syntax);
  case SYNTAX_YIELD:
    lowering->has_yield = true;
    return lower_operand(lowering, syntax->has_from ? NODE_YIELD_FROM : NODE_YIELD, syntax);
  case SYNTAX_AS: { // the grammar may hang it on the last operand of a `with` item
    const Node *value = lower_expression(lowering, syntax->first);
    lowering->alias = syntax;
    return value;
  }
  default: return node_new(lowering, NODE_UNKNOWN, span);
  }
}

// The grammar may read `*a.b()` as `(*a).b()`. Lifts such a star over `node`, which is new and so still ours to edit.
static const Node *hoist_star(Node *node) {
  const Node **leftmost;
  switch (node->kind) {
  case NODE_ATTRIBUTE: leftmost = &node->attribute.object; break;
  case NODE_CALL: leftmost = &node->call.callee; break;
  case NODE_CONDITIONAL: leftmost = &node->branch.then; break;
  case NODE_INDEX:
  case NODE_BINARY: leftmost = &node->pair.left; break;
  default: return node;
  }
  Node *star = (Node *)*leftmost;
  if (star->kind != NODE_STAR) return node;
  *leftmost = star->operand;
  star->span = node->span;
  node->span.start = star->operand->span.start;
  star->operand = node;
  return star;
}

const Node *lower_expression(Lowering *lowering, const Syntax *expression) {
  if (lower_is_too_deep(lowering)) return node_too_deep(lowering, expression->span);
  lowering->depth++;
  const Node *node = lower_by_kind(lowering, expression);
  lowering->depth--;
  return lowering->text[expression->span.start] == '*' ? hoist_star((Node *)node) : node;
}
