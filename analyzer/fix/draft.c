#include "fix/draft.h"

#include "base/text.h"
#include "python/lexical.h"
#include "report/token.h"

#include <ctype.h>
#include <string.h>

Draft draft_new(Findings *findings, bool safe, const char *message) {
  return (Draft){.arena = findings->arena, .fix = {.safe = safe, .message = message}};
}

Draft draft_in_any_language(Findings *findings, bool safe, const char *message) {
  Draft draft = draft_new(findings, safe, message);
  draft.in_any_language = true;
  return draft;
}

void draft_offer(Draft *draft, Finding *finding) {
  if (!draft->spoilt && draft->fix.edits.count) finding->fix = arena_copy(draft->arena, &draft->fix, sizeof draft->fix);
}

void draft_replace(Draft *draft, Place place, const char *text) {
  for (unsigned i = 0; text && i < draft->fix.edits.count; i++)
    if (place_compare(draft->fix.edits.items[i].place, place) == 0 && strcmp(draft->fix.edits.items[i].text, text) == 0)
      return;
  if (!place.source || place.source->is_model || !text || !(draft->in_any_language || source_is_python(place.source)))
    draft->spoilt = true;
  else
    PUSH(draft->arena, draft->fix.edits, ((Edit){place, text}));
}

// The file's own step of indentation.
static const char *one_level(Arena *arena, const Source *source) {
  const char *opener = source_is_python(source) ? ":\n" : "{\n";
  for (const char *at = source->text; (at = strstr(at, opener)); at++) {
    const char *header = source->text + source_line(source, (uint32_t)(at - source->text)).start;
    size_t outer = strspn(header, " \t"), inner = strspn(at + 2, " \t");
    if (inner > outer && at[2 + inner] != '\n') return arena_string(arena, at + 2 + outer, inner - outer);
  }
  return "    ";
}

// Each line gets `before` and `after`.
static const char *indented(Draft *draft, Place statement, const char *lines, const char *before, const char *after) {
  const char *indentation = statement.source && lines ? text_indentation(draft->arena, statement) : NULL;
  const char *text = indentation ? "" : NULL;
  for (size_t length; text && *lines; lines += length + (lines[length] == '\n')) {
    const char *deeper = *lines == '\t' ? one_level(draft->arena, statement.source) : "";
    lines += *lines == '\t';
    length = strcspn(lines, "\n");
    text = arena_format(draft->arena, "%s%s%s%s%.*s%s", text, before, indentation, deeper, (int)length, lines, after);
  }
  return text;
}

// The last character of code on the lines before that of `offset`. C's directives do not count.
static char code_before(const Source *source, uint32_t offset) {
  char last = '\0';
  bool in_directive = false;
  for (uint32_t at = 0, next, end = source_line(source, offset).start; at < end; at = next) {
    next = token_end(source, at);
    if (token_is_comment(source, at)) continue;
    in_directive = source->text[at] == '#' || (in_directive && source->text[at] != '\n');
    if (!in_directive && !isspace((unsigned char)source->text[next - 1])) last = source->text[next - 1];
  }
  return last;
}

// In C, a statement may be the whole body of an `if` or a loop, which a neighbour would not join.
static bool has_room(Place statement) {
  return statement.source &&
         (source_is_python(statement.source) || strchr(";{}", code_before(statement.source, statement.span.start)));
}

void draft_before(Draft *draft, Place statement, const char *lines) {
  if (!has_room(statement)) {
    draft->spoilt = true;
    return;
  }
  const Source *source = statement.source;
  uint32_t start = source_line(source, statement.span.start).start;
  // The comments above a statement stay with it.
  while (start) {
    Span above = source_line(source, start - 1);
    const char *first = source->text + above.start + strspn(source->text + above.start, " \t");
    if (!starts_with(first, source_is_python(source) ? "#" : "//") || !above.start) break;
    start = above.start;
  }
  draft_replace(draft, (Place){source, {start, start}}, indented(draft, statement, lines, "", "\n"));
}

static uint32_t end_of_last_line(Place statement) {
  uint32_t end = statement.span.end;
  while (end > statement.span.start && isspace((unsigned char)statement.source->text[end - 1])) end--;
  return source_line(statement.source, end).end;
}

// In C, a line may end in the middle of its statement.
static bool is_complete(Place statement) {
  const char *end = statement.source->text + statement.span.end;
  return source_is_python(statement.source) || *end == ';' || end[-1] == ';' || end[-1] == '}';
}

void draft_after(Draft *draft, Place statement, const char *lines) {
  if (!has_room(statement) || !text_ends_line(statement) || !is_complete(statement)) {
    draft->spoilt = true;
    return;
  }
  uint32_t end = end_of_last_line(statement);
  draft_replace(draft, (Place){statement.source, {end, end}}, indented(draft, statement, lines, "\n", ""));
}

static bool has_sibling_after(Place statement, size_t indentation) {
  const char *next = statement.source->text + end_of_last_line(statement);
  for (; *next; next += 1 + strcspn(next + 1, "\n")) {
    size_t depth = strspn(next + 1, " \t");
    if (next[1 + depth] != '\n' && next[1 + depth] != '#') return next[1 + depth] && depth == indentation;
  }
  return false;
}

// In C, a loop whose whole body is the statement, on one line, goes with it.
static Place with_its_loop(Place statement) {
  if (!statement.source || source_is_python(statement.source)) return statement;
  Place line = text_statement_of_line(statement);
  const char *text = statement.source->text;
  bool is_body = starts_with(text + line.span.start, "for (") && line.span.end == statement.span.end &&
                 starts_with(text + statement.span.start - 2, ") ");
  return is_body ? line : statement;
}

void draft_delete(Draft *draft, Place statement) {
  statement = with_its_loop(statement);
  const char *indentation = statement.source ? text_indentation(draft->arena, statement) : NULL;
  if (!indentation || !has_room(statement) || !text_ends_line(statement)) {
    draft->spoilt = true;
    return;
  }
  const Source *source = statement.source;
  if (source_is_python(source) && code_before(source, statement.span.start) == ':' &&
      !has_sibling_after(statement, strlen(indentation))) {
    draft_replace(draft, statement, "pass");
    return;
  }
  Span lines = {source_line(source, statement.span.start).start, end_of_last_line(statement)};
  // One line end goes too: the one before, unless nothing of the file or the cell comes before.
  if (source_position(source, lines.start).line > 1)
    lines.start--;
  else if (source_position(source, lines.end + 1).line > 1)
    lines.end++;
  draft_replace(draft, (Place){source, lines}, "");
}

void draft_scale(Draft *draft, Place expression, char op, const char *amount) {
  if (!expression.source || !amount) {
    draft->spoilt = true;
    return;
  }
  bool inner = !text_is_factor(expression), outer = !text_takes_product(expression);
  if (inner || outer) draft_replace(draft, place_start(expression), inner && outer ? "((" : "(");
  draft_replace(draft, place_end(expression),
                arena_format(draft->arena, "%s %c %s%s", inner ? ")" : "", op, amount, outer ? ")" : ""));
}

static const char *word_at(Arena *arena, const char *text) {
  return arena_string(arena, text, lexical_word_end(text, 0));
}

// The name that a line at the top level binds to the module, or NULL.
static const char *name_bound_by(Arena *arena, const char *line, const char *module) {
  const char *dot = strrchr(module, '.');
  const char *plain = arena_format(arena, "import %s", module);
  const char *from = dot ? arena_format(arena, "from %.*s import %s", (int)(dot - module), module, dot + 1) : plain;
  const char *form = starts_with(line, plain) ? plain : starts_with(line, from) ? from : NULL;
  const char *rest = form ? line + strlen(form) : NULL;
  if (!rest || !strchr(" ,\n", *rest)) return NULL;
  if (starts_with(rest, " as ")) return word_at(arena, rest + strlen(" as "));
  return form == plain ? module : dot + 1;
}

const char *draft_import(Draft *draft, Place near, const char *module, const char *alias) {
  const Source *source = near.source;
  Place anchor = {0};
  for (uint32_t at = 0, end; source && at < near.span.start; at = end + 1) {
    end = text_logical_line_end(source, at);
    const char *line = source->text + at;
    const char *name = name_bound_by(draft->arena, line, module);
    if (name) return name;
    Place whole = {source, {at, end}};
    if (end > near.span.start || !(starts_with(line, "import ") || starts_with(line, "from "))) continue;
    // Python wants `__future__` first. The standard library comes next, and a framework's module after its kin.
    if (!anchor.source || place_find(whole, "__future__").source ||
        (alias && place_find(whole, word_at(draft->arena, module)).source))
      anchor = whole;
  }
  bool is_taken = alias && source && place_find((Place){source, {0, source->length}}, alias).source;
  const char *statement = alias && !is_taken ? arena_format(draft->arena, "import %s as %s", module, alias)
                                             : arena_format(draft->arena, "import %s", module);
  draft_replace(draft, place_end(anchor), arena_format(draft->arena, "\n%s", statement));
  return alias && !is_taken ? alias : module;
}

void draft_cut(Draft *draft, Place expression, Span kept) {
  const Source *source = expression.source;
  if (!source) {
    draft->spoilt = true;
    return;
  }
  Span line = source_line(source, expression.span.start);
  line.start += (uint32_t)strspn(source->text + line.start, " \t");
  const char *assignment = arena_format(draft->arena, "%s = ", place_text(draft->arena, (Place){source, kept}));
  // `x = x / n` would leave `x = x`.
  if (line.start + strlen(assignment) == expression.span.start && starts_with(source->text + line.start, assignment) &&
      text_ends_line(expression)) {
    draft_delete(draft, (Place){source, {line.start, expression.span.end}});
    return;
  }
  if (kept.start > expression.span.start)
    draft_replace(draft, (Place){source, {expression.span.start, kept.start}}, "");
  if (kept.end < expression.span.end) draft_replace(draft, (Place){source, {kept.end, expression.span.end}}, "");
}

const char *draft_new_name(Draft *draft, const Source *source, const char *plain, const char *rare) {
  Place whole = {source, {0, source->length}};
  if (!place_find(whole, plain).source) return plain;
  draft->spoilt |= place_find(whole, rare).source != NULL;
  return rare;
}
