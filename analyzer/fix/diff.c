#include "fix/diff.h"

#include "base/text.h"
#include "report/terminal.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { CONTEXT = 3, FARTHEST_MATCH = 64 };

typedef struct {
  const char *text;
  size_t length; // with its "\n", if it has one
  char sign;
} Line;

typedef VECTOR(Line) Lines;

static Lines lines_of(Arena *arena, FileContents contents) {
  Lines lines = {0};
  for (size_t at = 0, length; at < contents.size; at += length) {
    length = strcspn(contents.data + at, "\n");
    length += at + length < contents.size;
    PUSH(arena, lines, ((Line){contents.data + at, length, ' '}));
  }
  return lines;
}

static bool agree(Lines old, unsigned i, Lines new, unsigned j) {
  if (i >= old.count || j >= new.count) return i == old.count && j == new.count;
  return old.items[i].length == new.items[j].length &&
         !memcmp(old.items[i].text, new.items[j].text, old.items[i].length);
}

// Any blank line equals any other, so one alone does not show that the files have met again.
static bool meet(Lines old, unsigned i, Lines new, unsigned j) {
  bool is_blank = i < old.count && strspn(old.items[i].text, "\r\n") >= old.items[i].length;
  return agree(old, i, new, j) && (!is_blank || agree(old, i + 1, new, j + 1));
}

static void add_lines(Arena *arena, Lines *merged, Lines from, unsigned *at, unsigned count, char sign) {
  for (; count && *at < from.count; count--, ++*at)
    PUSH(arena, *merged, ((Line){from.items[*at].text, from.items[*at].length, sign}));
}

// Fixes change a few lines each, so the nearest pair of equal lines is where the files meet again.
static Lines merge(Arena *arena, Lines old, Lines new) {
  Lines merged = {0};
  for (unsigned i = 0, j = 0; i < old.count || j < new.count;) {
    unsigned removed = 0, added = 0;
    while (!(removed + added ? meet : agree)(old, i + removed, new, j + added) && removed + added < FARTHEST_MATCH) {
      if (added)
        removed++, added--;
      else
        added = removed + 1, removed = 0;
    }
    if (!removed && !added) add_lines(arena, &merged, old, &i, 1, ' '), j++;
    if (removed + added == FARTHEST_MATCH) removed = added = FARTHEST_MATCH;
    add_lines(arena, &merged, old, &i, removed, '-');
    add_lines(arena, &merged, new, &j, added, '+');
  }
  return merged;
}

static void write_line(FILE *out, Line line, bool has_color) {
  bool is_whole = line.text[line.length - 1] == '\n';
  size_t length = line.length - is_whole;
  has_color &= line.sign != ' ';
  terminal_style(out, has_color, line.sign == '+' ? STYLE_GREEN : STYLE_RED);
  fputc(line.sign, out);
  if (has_color || isatty(fileno(out)))
    terminal_write(out, line.text, length - (length && line.text[length - 1] == '\r'));
  else
    fwrite(line.text, 1, length, out);
  terminal_style(out, has_color, STYLE_PLAIN);
  fputs(is_whole ? "\n" : "\n\\ No newline at end of file\n", out);
}

static unsigned count_without(Lines lines, unsigned from, unsigned to, char sign) {
  unsigned count = 0;
  for (unsigned i = from; i < to; i++) count += lines.items[i].sign != sign;
  return count;
}

// As git does: `patch` ends a name at a blank unless a tab follows it, and reads odd characters only within quotes.
static void write_name(FILE *out, const char *prefix, char side, const char *path) {
  bool needs_quotes = ends_with(path, " ");
  for (const char *at = path; *at; at++) needs_quotes |= iscntrl((unsigned char)*at) || *at == '"' || *at == '\\';
  fprintf(out, needs_quotes ? "%s \"%c/" : "%s %c/", prefix, side);
  for (const char *at = path; needs_quotes && *at; at++) {
    if (*at == '"' || *at == '\\') fputc('\\', out);
    fprintf(out, isprint((unsigned char)*at) ? "%c" : "\\%03o", (unsigned char)*at);
  }
  if (!needs_quotes) terminal_write(out, path, strlen(path));
  fputs(needs_quotes ? "\"\n" : strchr(path, ' ') ? "\t\n" : "\n", out);
}

void diff_write(Arena *arena, FILE *out, const char *path, FileContents before, FileContents after, bool has_color) {
  Lines lines = merge(arena, lines_of(arena, before), lines_of(arena, after));
  write_name(out, "---", 'a', path);
  write_name(out, "+++", 'b', path);
  for (unsigned at = 0, counted = 0, old_line = 1, new_line = 1; at < lines.count; at++) {
    if (lines.items[at].sign == ' ') continue;
    unsigned from = at > CONTEXT ? at - CONTEXT : 0;
    for (unsigned next = at; next < lines.count && next <= at + 2 * CONTEXT + 1; next++)
      if (lines.items[next].sign != ' ') at = next;
    unsigned to = at + CONTEXT + 1 < lines.count ? at + CONTEXT + 1 : lines.count;
    old_line += count_without(lines, counted, from, '+');
    new_line += count_without(lines, counted, from, '-');
    counted = from;
    fprintf(out, "@@ -%u,%u +%u,%u @@\n", old_line, count_without(lines, from, to, '+'), new_line,
            count_without(lines, from, to, '-'));
    for (unsigned i = from; i < to; i++) write_line(out, lines.items[i], has_color);
  }
}
