#include "fix/draft.h"

#include "base/text.h"
#include "python/lexical.h"
#include "report/token.h"

#include <ctype.h>
#include <string.h>

Draft draft_new(Findings *findings, bool safe, Intent intent, const char *message) {
  return (Draft){.arena = findings->arena, .fix = {.safe = safe, .message = message}, .intent = intent};
}

Draft draft_in_any_language(Findings *findings, bool safe, Intent intent, const char *message) {
  Draft draft = draft_new(findings, safe, intent, message);
  draft.in_any_language = true;
  return draft;
}

static bool has_same_edits(const Fix *a, const Fix *b) {
  unsigned same = 0;
  while (same < a->edits.count && same < b->edits.count &&
         place_compare(a->edits.items[same].place, b->edits.items[same].place) == 0 &&
         strcmp(a->edits.items[same].text, b->edits.items[same].text) == 0)
    same++;
  return same == a->edits.count && same == b->edits.count;
}

void draft_offer(Draft *draft, Finding *finding) {
  if (draft->spoilt || !draft->fix.edits.count) return;
  const Fix **last = &finding->fix;
  for (; *last; last = &((Fix *)*last)->otherwise)
    if (has_same_edits(*last, &draft->fix)) return;
  draft->fix.intent = arena_copy(draft->arena, &draft->intent, sizeof draft->intent);
  *last = arena_copy(draft->arena, &draft->fix, sizeof draft->fix);
}

void draft_replace(Draft *draft, Place place, const char *text) {
  for (unsigned i = 0; text && i < draft->fix.edits.count; i++)
    if (place_compare(draft->fix.edits.items[i].place, place) == 0 && strcmp(draft->fix.edits.items[i].text, text) == 0)
      return;
  if (!place.source || place.source->is_model || !text || !(draft->in_any_language || source_is_python(place.source)))
    draft->spoilt = true;
  else
    PUSH(draft->arena, draft->fix.edits, ((Edit){place, arena_string(draft->arena, text, strlen(text))}));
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

// In C, a loop whose whole body is the statement, on one line, goes with it.
static Place with_its_loop(Place statement) {
  if (!statement.source || source_is_python(statement.source)) return statement;
  Place line = text_statement_of_line(statement);
  const char *text = statement.source->text;
  bool is_body = starts_with(text + line.span.start, "for (") && line.span.end == statement.span.end &&
                 starts_with(text + statement.span.start - 2, ") ");
  return is_body ? line : statement;
}

// The comments among the lines of `place` that lie outside `moved`, each on a line of its own.
static const char *comments_in(Arena *arena, Place place, Place moved) {
  const char *indentation = text_indentation(arena, place), *lines = "";
  for (uint32_t at = place.span.start, next, end = end_of_last_line(place); at < end; at = next) {
    next = token_end(place.source, at);
    if (token_is_comment(place.source, at) && (at < moved.span.start || at >= moved.span.end))
      lines = arena_format(arena, "%s%s%s%.*s", lines, *lines ? "\n" : "", indentation, (int)(next - at),
                           place.source->text + at);
  }
  return lines;
}

static bool is_blank_line(const Source *source, uint32_t offset) {
  Span line = source_line(source, offset);
  return offset < source->length && line.start == line.end;
}

static void delete_lines(Draft *draft, Place statement, Place moved) {
  const Source *source = statement.source;
  Span lines = {source_line(source, statement.span.start).start, end_of_last_line(statement)};
  const char *comments = comments_in(draft->arena, statement, moved);
  if (*comments) {
    draft_replace(draft, (Place){source, lines}, comments);
    return;
  }
  // One line end goes too: the one before, unless nothing of the file or the cell comes before.
  uint32_t line = source_position(source, lines.start).line;
  bool has_next = source_position(source, lines.end + 1).line > line;
  if (line > 1 && has_next && is_blank_line(source, lines.start - 1) && is_blank_line(source, lines.end + 1))
    lines.end++;
  if (line > 1)
    lines.start--;
  else if (has_next)
    lines.end++;
  draft_replace(draft, (Place){source, lines}, "");
}

static bool is_only_for_its_block(Place header, Place statement) {
  const char *text = header.source->text + header.span.start;
  return (starts_with(text, "for ") || starts_with(text, "if ") || starts_with(text, "elif ") ||
          starts_with(text, "else:")) &&
         !place_find(header, ":=").source && !text_block_goes_on(header, statement);
}

static void delete_statement(Draft *draft, Place statement, Place moved) {
  statement = with_its_loop(statement);
  if (!has_room(statement) || !text_indentation(draft->arena, statement) || !text_ends_line(statement)) {
    draft->spoilt = true;
    return;
  }
  for (Place header; source_is_python(statement.source) && (header = text_header_of_lone(statement)).source;) {
    if (!is_only_for_its_block(header, statement)) {
      // No reviewer wants a `pass`, and turning the test around is for the author.
      draft->spoilt = true;
      return;
    }
    statement.span.start = header.span.start;
  }
  delete_lines(draft, statement, moved);
}

void draft_delete(Draft *draft, Place statement) { delete_statement(draft, statement, (Place){0}); }

void draft_move(Draft *draft, Place statement, void (*put)(Draft *, Place, const char *), Place other) {
  Place moved = statement, comment = text_trailing_comment(statement);
  if (comment.source) moved.span.end = comment.span.end;
  delete_statement(draft, statement, moved);
  put(draft, other, place_text(draft->arena, moved));
}

void draft_scale(Draft *draft, Place expression, char op, const char *amount) {
  if (!expression.source || !amount) {
    draft->spoilt = true;
    return;
  }
  bool inner = !text_is_product(expression), outer = !text_takes_product(expression);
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
  // `tensorflow.compat.v2` is TensorFlow itself.
  if (rest && form == plain && starts_with(rest, ".compat.v2 as ")) rest += strlen(".compat.v2");
  if (!rest || !strchr(" ,\n", *rest)) return NULL;
  if (starts_with(rest, " as ")) return word_at(arena, rest + strlen(" as "));
  return form == plain ? module : dot + 1;
}

// A function that assigns `dist` anywhere has no module of that name, even before the assignment.
static bool is_ever_assigned(const Source *source, const char *name) {
  for (Place rest = {source, {0, source->length}}, found; (found = place_find(rest, name)).source;) {
    rest.span.start = found.span.end;
    if (starts_with(source->text + found.span.end, " = ") &&
        (!found.span.start || source->text[found.span.start - 1] == ' '))
      return true;
  }
  return false;
}

const char *draft_import(Draft *draft, Place near, const char *module, const char *alias) {
  const Source *source = near.source;
  Place anchor = {0};
  for (uint32_t at = 0, end; source && at < near.span.start; at = end + 1) {
    end = text_logical_line_end(source, at);
    const char *line = source->text + at;
    const char *name = name_bound_by(draft->arena, line, module);
    if (name && (!alias || !is_ever_assigned(source, name))) return name;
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
  Place rest = {source, kept};
  const char *text = place_text(draft->arena, rest);
  if (text_is_factor(rest) && !isdigit((unsigned char)*text)) expression = text_with_brackets(expression);
  Span line = source_line(source, expression.span.start);
  line.start += (uint32_t)strspn(source->text + line.start, " \t");
  if (place_is((Place){source, {line.start, expression.span.start}}, arena_format(draft->arena, "%s = ", text)) &&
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
