#include "python/shape.h"

#include "python/parser_heap.h"

#include <pthread.h>
#include <string.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_python(void);

enum { MOST_SYMBOLS = 512, LONGEST_RECOVERY = 2048 };

static const struct {
  const char *name;
  SyntaxKind kind;
} kinds[] = {
    {"identifier", SYNTAX_NAME},
    {"integer", SYNTAX_NUMBER},
    {"float", SYNTAX_NUMBER},
    {"true", SYNTAX_TRUE},
    {"false", SYNTAX_FALSE},
    {"none", SYNTAX_NONE},
    {"ellipsis", SYNTAX_ELLIPSIS},
    {"string", SYNTAX_STRING},
    {"string_start", SYNTAX_STRING_START},
    {"string_content", SYNTAX_STRING_CONTENT},
    {"string_end", SYNTAX_STRING_END},
    {"interpolation", SYNTAX_INTERPOLATION},
    {"concatenated_string", SYNTAX_STRINGS},
    {"attribute", SYNTAX_ATTRIBUTE},
    {"subscript", SYNTAX_SUBSCRIPT},
    {"slice", SYNTAX_SLICE},
    {"call", SYNTAX_CALL},
    {"argument_list", SYNTAX_ARGUMENTS},
    {"keyword_argument", SYNTAX_KEYWORD},
    {"list_splat", SYNTAX_STAR},
    {"list_splat_pattern", SYNTAX_STAR},
    {"dictionary_splat", SYNTAX_DOUBLE_STAR},
    {"dictionary_splat_pattern", SYNTAX_DOUBLE_STAR},
    {"unary_operator", SYNTAX_UNARY},
    {"not_operator", SYNTAX_UNARY},
    {"binary_operator", SYNTAX_BINARY},
    {"boolean_operator", SYNTAX_BINARY},
    {"comparison_operator", SYNTAX_COMPARISON},
    {"conditional_expression", SYNTAX_CONDITIONAL},
    {"named_expression", SYNTAX_NAMED},
    {"lambda", SYNTAX_LAMBDA},
    {"parenthesized_expression", SYNTAX_GROUP},
    {"parenthesized_list_splat", SYNTAX_GROUP},
    {"await", SYNTAX_GROUP},
    {"as_pattern_target", SYNTAX_GROUP},
    {"case_pattern", SYNTAX_GROUP},
    {"with_item", SYNTAX_GROUP},
    {"tuple", SYNTAX_TUPLE},
    {"expression_list", SYNTAX_SEQUENCE},
    {"pattern_list", SYNTAX_SEQUENCE},
    {"tuple_pattern", SYNTAX_SEQUENCE},
    {"list", SYNTAX_LIST},
    {"set", SYNTAX_LIST},
    {"list_pattern", SYNTAX_LIST},
    {"dictionary", SYNTAX_DICT},
    {"pair", SYNTAX_PAIR},
    {"list_comprehension", SYNTAX_COMPREHENSION},
    {"set_comprehension", SYNTAX_COMPREHENSION},
    {"generator_expression", SYNTAX_COMPREHENSION},
    {"dictionary_comprehension", SYNTAX_DICT_COMPREHENSION},
    {"for_in_clause", SYNTAX_FOR_CLAUSE},
    {"if_clause", SYNTAX_IF_CLAUSE},
    {"yield", SYNTAX_YIELD},
    {"as_pattern", SYNTAX_AS},
    {"type", SYNTAX_TYPE},
    {"parameters", SYNTAX_PARAMETERS},
    {"lambda_parameters", SYNTAX_PARAMETERS},
    {"typed_parameter", SYNTAX_TYPED_PARAMETER},
    {"default_parameter", SYNTAX_DEFAULT_PARAMETER},
    {"typed_default_parameter", SYNTAX_DEFAULT_PARAMETER},
    {"keyword_separator", SYNTAX_KEYWORD_SEPARATOR},
    {"positional_separator", SYNTAX_POSITIONAL_SEPARATOR},
    {"union_pattern", SYNTAX_UNION_PATTERN},
    {"class_pattern", SYNTAX_CLASS_PATTERN},
    {"splat_pattern", SYNTAX_SPLAT_PATTERN},
    {"dotted_name", SYNTAX_DOTTED_NAME},
    {"aliased_import", SYNTAX_ALIASED_IMPORT},
    {"relative_import", SYNTAX_RELATIVE_IMPORT},
    {"wildcard_import", SYNTAX_WILDCARD},
    {"expression_statement", SYNTAX_EXPRESSION_STATEMENT},
    {"assignment", SYNTAX_ASSIGNMENT},
    {"augmented_assignment", SYNTAX_UPDATE},
    {"return_statement", SYNTAX_RETURN},
    {"raise_statement", SYNTAX_RAISE},
    {"break_statement", SYNTAX_BREAK},
    {"continue_statement", SYNTAX_CONTINUE},
    {"global_statement", SYNTAX_GLOBAL},
    {"nonlocal_statement", SYNTAX_NONLOCAL},
    {"import_statement", SYNTAX_IMPORT},
    {"import_from_statement", SYNTAX_IMPORT_FROM},
    {"print_statement", SYNTAX_PRINT},
    {"exec_statement", SYNTAX_EXEC},
    {"pass_statement", SYNTAX_INERT},
    {"delete_statement", SYNTAX_DELETE},
    {"assert_statement", SYNTAX_INERT},
    {"block", SYNTAX_BLOCK},
};

static const struct {
  const char *token;
  Operator op;
} operators[] = {
    {"+", OP_ADD},
    {"-", OP_SUBTRACT},
    {"*", OP_MULTIPLY},
    {"/", OP_DIVIDE},
    {"//", OP_FLOOR_DIVIDE},
    {"%", OP_MODULO},
    {"**", OP_POWER},
    {"@", OP_MATMUL},
    {"^", OP_BIT_AND}, // see shape_spelling
    {"|", OP_BIT_OR},
    {"&", OP_BIT_XOR},
    {"<<", OP_SHIFT_LEFT},
    {">>", OP_SHIFT_RIGHT},
    {"+=", OP_ADD},
    {"-=", OP_SUBTRACT},
    {"*=", OP_MULTIPLY},
    {"/=", OP_DIVIDE},
    {"//=", OP_FLOOR_DIVIDE},
    {"%=", OP_MODULO},
    {"**=", OP_POWER},
    {"@=", OP_MATMUL},
    {"^=", OP_BIT_AND},
    {"|=", OP_BIT_OR},
    {"&=", OP_BIT_XOR},
    {"<<=", OP_SHIFT_LEFT},
    {">>=", OP_SHIFT_RIGHT},
    {"and", OP_AND},
    {"or", OP_OR},
    {"==", OP_EQUAL},
    {"!=", OP_NOT_EQUAL},
    {"<>", OP_NOT_EQUAL},
    {"<", OP_LESS},
    {"<=", OP_LESS_EQUAL},
    {">", OP_GREATER},
    {">=", OP_GREATER_EQUAL},
    {"is", OP_IS},
    {"is not", OP_IS_NOT},
    {"in", OP_IN},
    {"not in", OP_NOT_IN},
    {"not", OP_NOT},
    {"~", OP_INVERT},
};

// What each of the grammar's symbols means to us.
typedef struct {
  SyntaxKind kind;
  Operator op;
  bool is_named, is_comma, is_colon, is_from;
} Meaning;

static Meaning meanings[MOST_SYMBOLS];

static void prepare(void) {
  parser_heap_install();
  const TSLanguage *language = tree_sitter_python();
  for (TSSymbol symbol = 0; symbol < ts_language_symbol_count(language) && symbol < MOST_SYMBOLS; symbol++) {
    const char *name = ts_language_symbol_name(language, symbol);
    Meaning *meaning = &meanings[symbol];
    meaning->is_named = ts_language_symbol_type(language, symbol) == TSSymbolTypeRegular;
    if (meaning->is_named) {
      for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0) meaning->kind = kinds[i].kind;
      continue;
    }
    for (size_t i = 0; i < COUNT_OF(operators); i++)
      if (strcmp(name, operators[i].token) == 0) meaning->op = operators[i].op;
    meaning->is_comma = strcmp(name, ",") == 0;
    meaning->is_colon = strcmp(name, ":") == 0;
    meaning->is_from = strcmp(name, "from") == 0;
  }
}

void shape_prepare(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare);
}

// A node whose children are being copied.
typedef struct {
  uint32_t index;
  Operator op;
  uint8_t colons;
} Parent;

typedef VECTOR(ShapeNode) ShapeNodes;

// Returns whether the node was copied, and may have children.
static bool copy_node(Arena *arena, ShapeNodes *nodes, Parent *parent, TSNode node) {
  const Meaning *meaning = &meanings[ts_node_symbol(node) % MOST_SYMBOLS];
  if (meaning->is_named) {
    ShapeNode copy = {.kind = meaning->kind,
                      .op_before = parent->op,
                      .colons_before = parent->colons,
                      .parent = parent->index,
                      .span = {ts_node_start_byte(node), ts_node_end_byte(node)}};
    PUSH(arena, *nodes, copy);
  } else if (nodes->count) {
    parent->colons += meaning->is_colon;
    nodes->items[parent->index].has_comma |= meaning->is_comma;
    nodes->items[parent->index].has_from |= meaning->is_from;
  }
  parent->op = meaning->op;
  return meaning->is_named && meaning->kind != SYNTAX_NAME;
}

// The tree may be of any depth, so this does not recurse.
static Shape copy_tree(Arena *arena, TSNode statement) {
  ShapeNodes nodes = {0};
  Parent parent = {0};
  VECTOR(Parent) ancestors = {0};
  TSTreeCursor cursor = ts_tree_cursor_new(statement);
  for (;;) {
    if (copy_node(arena, &nodes, &parent, ts_tree_cursor_current_node(&cursor)) &&
        ts_tree_cursor_goto_first_child(&cursor)) {
      PUSH(arena, ancestors, parent);
      parent = (Parent){.index = nodes.count - 1};
      continue;
    }
    while (!ts_tree_cursor_goto_next_sibling(&cursor)) {
      if (!ancestors.count) return (Shape){.nodes = nodes.items, .count = nodes.count};
      ts_tree_cursor_goto_parent(&cursor);
      parent = ancestors.items[--ancestors.count];
    }
  }
}

static uint32_t first_error(TSNode root) {
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  TSNode found = root;
  for (bool moved = true; moved;) {
    TSNode node = ts_tree_cursor_current_node(&cursor);
    if (ts_node_has_error(node)) found = node;
    moved =
        ts_node_has_error(node) ? ts_tree_cursor_goto_first_child(&cursor) : ts_tree_cursor_goto_next_sibling(&cursor);
  }
  return ts_node_start_byte(found);
}

typedef struct {
  const char *text;
  uint32_t length, reached;
} Progress;

static const char *read_text(void *payload, uint32_t offset, TSPoint point, uint32_t *size) {
  (void)point;
  const Progress *progress = payload;
  *size = offset < progress->length ? progress->length - offset : 0;
  return *size ? progress->text + offset : "";
}

// Recovery serves only to place the error, and can take quadratic time.
static bool should_give_up(TSParseState *state) {
  Progress *progress = state->payload;
  progress->reached = state->current_byte_offset;
  return state->has_error && progress->length > LONGEST_RECOVERY;
}

static Shape shape_of(Arena *arena, TSNode root) {
  if (ts_node_has_error(root)) return (Shape){.error = first_error(root)};
  return ts_node_child_count(root) == 1 ? copy_tree(arena, ts_node_child(root, 0)) : (Shape){0};
}

Shape shape_parse(Arena *arena, const char *text, uint32_t length) {
  parser_heap_begin(); // it owns the parser, the tree and the cursors
  TSParser *parser = ts_parser_new();
  ts_parser_set_language(parser, tree_sitter_python());
  Progress progress = {.text = text, .length = length};
  TSInput input = {.payload = &progress, .read = read_text, .encoding = TSInputEncodingUTF8};
  TSParseOptions options = {.payload = &progress, .progress_callback = should_give_up};
  TSTree *tree = ts_parser_parse_with_options(parser, NULL, input, options);
  Shape shape = tree ? shape_of(arena, ts_tree_root_node(tree)) : (Shape){.error = progress.reached};
  if (!tree) ts_parser_reset(parser); // the grammar's scanner allocates for itself, and a whole parse frees it
  parser_heap_end();
  return shape;
}
