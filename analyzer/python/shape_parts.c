#include "python/shape_parts.h"

#include <string.h>

// Each level of brackets copies all that it holds, so the work would be quadratic without these.
enum { LONGEST_STATEMENT = 8192, DEEPEST_BRACKET = 8 };

// What makes a statement of one item.
typedef struct {
  const char *before, *after;
} Frame;

typedef struct {
  Frame frame;
  uint32_t place; // of its opening bracket in the shell
  VECTOR(Span) items;
  bool has_comma;
} Bracket;

typedef struct {
  Arena *arena;
  ShapeText statement;
  Shape (*parse)(Arena *arena, ShapeText part);
  char *shell;       // the statement with those brackets empty
  uint32_t *origins; // for each offset in the shell, that in the statement
  uint32_t shell_length;
  VECTOR(Bracket) brackets;
  VECTOR(ShapeNode) nodes;
} Assembly;

static bool is_one_of(char c, const char *all) { return c && strchr(all, c); }

static bool starts_with_word(ShapeText statement, uint32_t at, const char *word) {
  return statement.length - at >= strlen(word) && memcmp(statement.text + at, word, strlen(word)) == 0;
}

// Has no `before` unless arguments, parameters, a list, a set or a dictionary open here.
static Frame frame_at(ShapeText statement, uint32_t at) {
  if (!at || at < statement.first_bracket) return (Frame){0};
  char opener = statement.text[at], previous = statement.text[at - 1];
  if (opener == '(' && at == strlen("def z") && starts_with_word(statement, 0, "def z"))
    return (Frame){"def z(", "):0\n"};
  if (opener == '(' && is_one_of(previous, "z)]")) return (Frame){"z(", ")\n"};
  if (opener == '[' && is_one_of(previous, "=(")) return (Frame){"[", "]\n"};
  if (opener == '{' && is_one_of(previous, "=(,:")) return (Frame){"{", "}\n"};
  return (Frame){0};
}

// Returns the offset of the closing bracket; or 0 unless the commas in it part its items.
static uint32_t find_items(Assembly *assembly, Bracket *bracket, uint32_t opener) {
  ShapeText statement = assembly->statement;
  for (uint32_t at = opener + 1, start = at, depth = 0; at < statement.length && depth < DEEPEST_BRACKET; at++) {
    char c = statement.text[at];
    bool closes = c == ')' || c == ']' || c == '}';
    if (depth || !(closes || c == ',')) {
      if (!depth && (starts_with_word(statement, at, "for") || starts_with_word(statement, at, "lambda"))) return 0;
      depth += (c == '(' || c == '[' || c == '{') - closes;
      continue;
    }
    if (at > start) PUSH(assembly->arena, bracket->items, ((Span){start, at}));
    if (closes) return bracket->items.count ? at : 0;
    if (at == start) return 0;
    bracket->has_comma = true;
    start = at + 1;
  }
  return 0;
}

static void take_apart(Assembly *assembly) {
  ShapeText statement = assembly->statement;
  assembly->shell = arena_reserve(assembly->arena, statement.length);
  assembly->origins = arena_reserve(assembly->arena, (statement.length + 1) * sizeof(uint32_t));
  for (uint32_t at = 0; at < statement.length;) {
    Bracket bracket = {.frame = frame_at(statement, at), .place = assembly->shell_length};
    assembly->origins[assembly->shell_length] = at;
    assembly->shell[assembly->shell_length++] = statement.text[at];
    uint32_t closer = bracket.frame.before ? find_items(assembly, &bracket, at) : 0;
    if (closer) PUSH(assembly->arena, assembly->brackets, bracket);
    at = closer ? closer : at + 1;
  }
  assembly->origins[assembly->shell_length] = statement.length;
}

static bool holds_items(const ShapeNode *node) {
  return node->kind == SYNTAX_ARGUMENTS || node->kind == SYNTAX_PARAMETERS || node->kind == SYNTAX_LIST ||
         node->kind == SYNTAX_DICT;
}

// Appends the item's nodes below the node `holder`. Returns the kind of bracket that it makes, or SYNTAX_OTHER.
static SyntaxKind add_item(Assembly *assembly, Frame frame, Span item, uint32_t holder) {
  uint32_t before = (uint32_t)strlen(frame.before), size = item.end - item.start, after = (uint32_t)strlen(frame.after);
  char *text = arena_reserve(assembly->arena, before + size + after);
  memcpy(text, frame.before, before);
  memcpy(text + before, assembly->statement.text + item.start, size);
  memcpy(text + before + size, frame.after, after);
  Shape part = assembly->parse(assembly->arena, (ShapeText){text, before + size + after, before});
  uint32_t own = 0;
  while (own < part.count && !(holds_items(&part.nodes[own]) && part.nodes[own].span.start == before - 1)) own++;
  if (own == part.count) return SYNTAX_OTHER;
  uint32_t first = assembly->nodes.count;
  for (uint32_t i = own + 1; i < part.count && part.nodes[i].parent >= own; i++) {
    ShapeNode node = part.nodes[i];
    node.parent = node.parent == own ? holder : first + node.parent - own - 1;
    node.span = (Span){node.span.start - before + item.start, node.span.end - before + item.start};
    PUSH(assembly->arena, assembly->nodes, node);
  }
  return part.nodes[own].kind;
}

// The bracket is the last node so far. Only its items tell a set from a dictionary.
static bool add_items(Assembly *assembly, const Bracket *bracket) {
  uint32_t holder = assembly->nodes.count - 1;
  assembly->nodes.items[holder].has_comma = bracket->has_comma;
  for (unsigned i = 0; i < bracket->items.count; i++) {
    SyntaxKind kind = add_item(assembly, bracket->frame, bracket->items.items[i], holder);
    if (kind == SYNTAX_OTHER || (i && kind != assembly->nodes.items[holder].kind)) return false;
    assembly->nodes.items[holder].kind = kind;
  }
  return true;
}

Shape shape_from_parts(Arena *arena, ShapeText statement, Shape (*parse)(Arena *arena, ShapeText part)) {
  if (statement.length > LONGEST_STATEMENT || starts_with_word(statement, 0, "match ")) return (Shape){0};
  Assembly assembly = {.arena = arena, .statement = statement, .parse = parse};
  take_apart(&assembly);
  if (!assembly.brackets.count) return (Shape){0};
  Shape shell = parse(arena, (ShapeText){assembly.shell, assembly.shell_length, assembly.shell_length});
  uint32_t *moved_to = NEW_ARRAY(arena, uint32_t, shell.count), filled = 0;
  for (uint32_t i = 0; i < shell.count; i++) {
    ShapeNode node = shell.nodes[i];
    const Bracket *next = filled < assembly.brackets.count ? &assembly.brackets.items[filled] : NULL;
    bool is_next = next && holds_items(&node) && node.span.start == next->place;
    moved_to[i] = assembly.nodes.count;
    node.parent = moved_to[node.parent];
    node.span = (Span){assembly.origins[node.span.start], assembly.origins[node.span.end]};
    PUSH(arena, assembly.nodes, node);
    if (is_next && !add_items(&assembly, next)) return (Shape){0};
    filled += is_next;
  }
  if (filled < assembly.brackets.count) return (Shape){0};
  return (Shape){.nodes = assembly.nodes.items, .count = assembly.nodes.count};
}
