#include "source/toml.h"

#include "base/utf8.h"
#include "source/toml_newer.h"

#include <stdlib.h>
#include <string.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_toml(void);

enum { DEEPEST_NESTING = 32 }; // what lies deeper is no setting, and is not read

typedef struct {
  Arena *arena;
  const char *text;
  TomlEntries *entries;
} Reader;

typedef VECTOR(TSNode) SyntaxNodes;

static bool is(TSNode node, const char *type) { return strcmp(ts_node_type(node), type) == 0; }

// The named children, without comments.
static SyntaxNodes parts_of(const Reader *reader, TSNode node) {
  SyntaxNodes parts = {0};
  TSTreeCursor cursor = ts_tree_cursor_new(node);
  for (bool more = ts_tree_cursor_goto_first_child(&cursor); more; more = ts_tree_cursor_goto_next_sibling(&cursor)) {
    TSNode part = ts_tree_cursor_current_node(&cursor);
    if (ts_node_is_named(part) && !is(part, "comment")) PUSH(reader->arena, parts, part);
  }
  ts_tree_cursor_delete(&cursor);
  return parts;
}

static char *text_of(const Reader *reader, TSNode node) {
  uint32_t start = ts_node_start_byte(node);
  return arena_string(reader->arena, reader->text + start, ts_node_end_byte(node) - start);
}

// Works in place, since no escape is shorter than what it stands for. The parser has checked their form.
static void replace_escapes(char *text) {
  static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
  char *out = text;
  for (const char *in = text, *letter; *in;) {
    if (*in != '\\' || !in[1]) {
      *out++ = *in++;
    } else if (in[1] == 'u' || in[1] == 'U' || in[1] == 'x') {
      char digits[9] = {0};
      size_t count = strnlen(in + 2, in[1] == 'x' ? 2 : in[1] == 'u' ? 4 : 8);
      out += utf8_encode((uint32_t)strtoul(memcpy(digits, in + 2, count), NULL, 16), out);
      in += 2 + count;
    } else if ((letter = strchr(letters, in[1]))) {
      *out++ = meanings[letter - letters];
      in += 2;
    } else {
      in += 1 + strspn(in + 1, " \t\n"); // a backslash that ends a line
    }
  }
  *out = '\0';
}

static const char *string_of(const Reader *reader, TSNode node) {
  char *text = text_of(reader, node), quote = text[0];
  size_t length = strlen(text), quotes = length >= 6 && text[1] == quote && text[2] == quote ? 3 : 1;
  text[length - quotes] = '\0';
  text += quotes;
  if (*text == '\n') text++;
  if (quote == '"') replace_escapes(text);
  return text;
}

static void append_key(const Reader *reader, Strings *key, TSNode node, unsigned depth) {
  if (!is(node, "dotted_key")) {
    PUSH(reader->arena, *key, is(node, "quoted_key") ? string_of(reader, node) : text_of(reader, node));
    return;
  }
  SyntaxNodes parts = parts_of(reader, node);
  for (unsigned i = 0; i < parts.count && depth < DEEPEST_NESTING; i++)
    append_key(reader, key, parts.items[i], depth + 1);
}

static TomlValue value_of(const Reader *reader, TSNode node, unsigned depth) {
  TomlValue value = {.kind = TOML_OTHER, .offset = ts_node_start_byte(node)};
  if (is(node, "string")) {
    value.kind = TOML_STRING;
    value.text = string_of(reader, node);
  } else if (is(node, "integer") || is(node, "float") || is(node, "boolean")) {
    value.kind = is(node, "boolean") ? TOML_BOOLEAN : TOML_NUMBER;
    value.text = text_of(reader, node);
  } else if (is(node, "table") || is(node, "inline_table")) {
    value.kind = TOML_TABLE;
  } else if (is(node, "array") && depth < DEEPEST_NESTING) {
    value.kind = TOML_ARRAY;
    SyntaxNodes parts = parts_of(reader, node);
    for (unsigned i = 0; i < parts.count; i++)
      PUSH(reader->arena, value.items, value_of(reader, parts.items[i], depth + 1));
  }
  return value;
}

// Reads the pairs and tables that stand directly in `holder`.
static void read_members(const Reader *reader, TSNode holder, Strings prefix) {
  SyntaxNodes members = parts_of(reader, holder);
  for (unsigned i = 0; i < members.count && prefix.count < DEEPEST_NESTING; i++) {
    TSNode member = members.items[i];
    if (!is(member, "pair") && !is(member, "table") && !is(member, "table_array_element")) continue;
    SyntaxNodes parts = parts_of(reader, member);
    if (!parts.count) continue;
    TSNode value = is(member, "pair") ? parts.items[parts.count - 1] : member;

    TomlEntry entry = {.value = value_of(reader, value, 0)};
    for (unsigned j = 0; j < prefix.count; j++) PUSH(reader->arena, entry.key, prefix.items[j]);
    append_key(reader, &entry.key, parts.items[0], 0);
    PUSH(reader->arena, *reader->entries, entry);
    if (entry.value.kind == TOML_TABLE) read_members(reader, value, entry.key);
  }
}

static uint32_t first_error(TSNode root) {
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  TSNode node = root;
  for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;) {
    TSNode child = ts_tree_cursor_current_node(&cursor);
    if (ts_node_has_error(child)) {
      node = child;
      more = !ts_node_is_error(node) && ts_tree_cursor_goto_first_child(&cursor);
    } else {
      more = ts_tree_cursor_goto_next_sibling(&cursor);
    }
  }
  ts_tree_cursor_delete(&cursor);
  return ts_node_start_byte(node);
}

bool toml_read(Arena *arena, const Source *source, TomlEntries *entries, uint32_t *error_offset) {
  TSParser *parser = ts_parser_new();
  ts_parser_set_language(parser, tree_sitter_toml());
  TSTree *tree = ts_parser_parse_string(parser, NULL, toml_as_older(arena, source), source->length);
  TSNode root = ts_tree_root_node(tree);
  bool is_valid = !ts_node_has_error(root);
  if (is_valid)
    read_members(&(Reader){arena, source->text, entries}, root, (Strings){0});
  else
    *error_offset = first_error(root);
  ts_tree_delete(tree);
  ts_parser_delete(parser);
  return is_valid;
}
