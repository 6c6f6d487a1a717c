#include "source/shell.h"

#include "base/map.h"
#include "base/name.h"

#include <string.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_bash(void);

enum { DEEPEST_NESTING = 32, LONGEST_TEXT = 16 * 1024 };
static const char UNKNOWN[] = "$?";

typedef struct {
  Arena *arena;
  const Source *source;
  Map variables; // of their texts, by name
  ShellCommands commands;
} Reader;

typedef VECTOR(TSNode) SyntaxNodes;

static bool is(TSNode node, const char *type) { return !ts_node_is_null(node) && !strcmp(ts_node_type(node), type); }

static TSNode field(TSNode node, const char *name) {
  return ts_node_child_by_field_name(node, name, (uint32_t)strlen(name));
}

static SyntaxNodes parts_of(const Reader *reader, TSNode node) {
  SyntaxNodes parts = {0};
  TSTreeCursor cursor = ts_tree_cursor_new(node);
  for (bool more = ts_tree_cursor_goto_first_child(&cursor); more; more = ts_tree_cursor_goto_next_sibling(&cursor)) {
    TSNode part = ts_tree_cursor_current_node(&cursor);
    if (ts_node_is_named(part)) PUSH(reader->arena, parts, part);
  }
  ts_tree_cursor_delete(&cursor);
  return parts;
}

static const char *text_between(const Reader *reader, uint32_t start, uint32_t end) {
  return arena_string(reader->arena, reader->source->text + start, end > start ? end - start : 0);
}

static const char *text_of(const Reader *reader, TSNode node) {
  return text_between(reader, ts_node_start_byte(node), ts_node_end_byte(node));
}

// Of `$NAME`, `${NAME}`, `${NAME[@]}` or `${NAME:-default}`. Whoever runs the script may override a default.
static const char *variable_text(const Reader *reader, TSNode node) {
  const char *name = text_of(reader, node);
  name += strspn(name, " \t\n${");
  size_t length = strcspn(name, "}[:-=#%/^,+?!@*");
  const char *rest = name + length;
  if (!length || (*rest && *rest != '}' && !starts_with(rest, "[@]}") && !starts_with(rest, ":-"))) return UNKNOWN;
  const char *known = map_get(&reader->variables, name_intern(name, length));
  return known ? known : arena_format(reader->arena, "$%.*s", (int)length, name);
}

// The node's text, with each expansion in it replaced.
static const char *expanded(const Reader *reader, TSNode node, unsigned depth) {
  if (is(node, "simple_expansion") || is(node, "expansion")) return variable_text(reader, node);
  if (is(node, "comment")) return "";
  if (depth > DEEPEST_NESTING || is(node, "command_substitution") || is(node, "arithmetic_expansion") ||
      ts_node_end_byte(node) - ts_node_start_byte(node) > LONGEST_TEXT)
    return UNKNOWN;
  uint32_t brackets = is(node, "array"), at = ts_node_start_byte(node) + brackets;
  const char *text = "";
  SyntaxNodes parts = parts_of(reader, node);
  for (unsigned i = 0; i < parts.count; i++) {
    uint32_t start = ts_node_start_byte(parts.items[i]);
    // Within quotes, the grammar counts the blanks before an expansion to it.
    start += (uint32_t)strspn(reader->source->text + start, " \t\n");
    text = arena_format(reader->arena, "%s%s%s", text, text_between(reader, at, start),
                        expanded(reader, parts.items[i], depth + 1));
    if (strlen(text) > LONGEST_TEXT) return UNKNOWN;
    at = ts_node_end_byte(parts.items[i]);
  }
  return arena_format(reader->arena, "%s%s", text, text_between(reader, at, ts_node_end_byte(node) - brackets));
}

static void add_command(Reader *reader, TSNode node, const char *text) {
  ShellCommand command = {.place = {reader->source, {ts_node_start_byte(node), ts_node_end_byte(node)}}};
  char *plain = arena_string(reader->arena, text, strlen(text)), *out = plain, *rest;
  for (; *text; text++)
    if (!strchr("\"'\\", *text)) *out++ = *text;
  *out = '\0';
  for (char *word = strtok_r(plain, " \t\n", &rest); word; word = strtok_r(NULL, " \t\n", &rest))
    PUSH(reader->arena, command.words, word);
  if (command.words.count) PUSH(reader->arena, reader->commands, command);
}

static void assign(Reader *reader, TSNode node, bool is_sure) {
  TSNode target = field(node, "name"), value = field(node, "value");
  if (!is(target, "variable_name")) return;
  Name name = name_of(text_of(reader, target));
  const char *text = !is_sure ? UNKNOWN : ts_node_is_null(value) ? "" : expanded(reader, value, 0);
  if (reader->source->text[ts_node_end_byte(target)] == '+') {
    const char *before = map_get(&reader->variables, name);
    text = arena_format(reader->arena, "%s%s%s", before ? before : UNKNOWN, is(value, "array") ? " " : "", text);
  }
  map_put(reader->arena, &reader->variables, name, (void *)(strlen(text) > LONGEST_TEXT ? UNKNOWN : text));
}

static void read_node(Reader *reader, TSNode node, bool is_sure, unsigned depth) {
  if (depth > DEEPEST_NESTING) return;
  if (is(node, "comment")) {
    if (starts_with(text_of(reader, node), "#SBATCH")) add_command(reader, node, text_of(reader, node));
  } else if (is(node, "variable_assignment")) {
    assign(reader, node, is_sure);
  } else if (is(node, "command")) {
    if (!ts_node_has_error(node)) add_command(reader, node, expanded(reader, node, 0));
  } else {
    if (is(node, "for_statement") && !ts_node_is_null(field(node, "variable")))
      map_put(reader->arena, &reader->variables, name_of(text_of(reader, field(node, "variable"))), (void *)UNKNOWN);
    is_sure &= is(node, "program") || is(node, "declaration_command") || is(node, "variable_assignments");
    SyntaxNodes parts = parts_of(reader, node);
    for (unsigned i = 0; i < parts.count; i++) read_node(reader, parts.items[i], is_sure, depth + 1);
  }
}

ShellCommands shell_commands(Arena *arena, const Source *source) {
  Reader reader = {.arena = arena, .source = source};
  TSParser *parser = ts_parser_new();
  ts_parser_set_language(parser, tree_sitter_bash());
  TSTree *tree = ts_parser_parse_string(parser, NULL, source->text, source->length);
  if (tree) read_node(&reader, ts_tree_root_node(tree), true, 0);
  ts_tree_delete(tree);
  ts_parser_delete(parser);
  return reader.commands;
}
