#include "report/baseline.h"

#include "base/name.h"
#include "base/text.h"
#include "python/lexical.h"
#include "report/fingerprint.h"
#include "report/json_text.h"
#include "source/discover.h"
#include "source/path.h"
#include "source/write.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_VERSION = 1, LONGEST_CODE = 120 };

// The name that the line defines, or NULL.
static const char *defined_name(Arena *arena, const Source *source, uint32_t start, bool is_outermost) {
  const char *text = source->text;
  if (is_c_path(source->path)) {
    uint32_t end = start + (uint32_t)strcspn(text + start, "(\n"), first = end;
    while (first > start && lexical_is_word(text[first - 1])) first--;
    return is_outermost && text[end] == '(' ? arena_string(arena, text + first, end - first) : NULL;
  }
  static const char *const keywords[] = {"def ", "async def ", "class "};
  for (size_t i = 0; i < COUNT_OF(keywords); i++) {
    if (!starts_with(text + start, keywords[i])) continue;
    start += (uint32_t)strlen(keywords[i]);
    return arena_string(arena, text + start, lexical_word_end(text, start) - start);
  }
  return NULL;
}

static const char *scope_of(Arena *arena, Place place) {
  const char *text = place.source->text, *scope = "";
  Span line = source_line(place.source, place.span.start);
  for (size_t depth = strspn(text + line.start, " \t"); depth && line.start;) {
    line = source_line(place.source, line.start - 1);
    uint32_t indent = (uint32_t)strspn(text + line.start, " \t");
    if (indent >= depth || !lexical_is_word(text[line.start + indent])) continue;
    depth = indent;
    const char *name = defined_name(arena, place.source, line.start + indent, !indent);
    if (name) scope = *scope ? arena_format(arena, "%s.%s", name, scope) : name;
  }
  return scope;
}

KnownFinding known_finding(Arena *arena, const Finding *finding) {
  Place place = finding->place;
  const char *code = place.source->text + place.span.start, *path = source_file(place.source);
  size_t length = strcspn(code, "\n");
  if (length > place.span.end - place.span.start) length = place.span.end - place.span.start;
  return (KnownFinding){
      .path = well_formed(arena, arena_string(arena, path, strlen(path))),
      .rule = finding->rule,
      .hash = fingerprint_of_code(arena, place),
      .scope = scope_of(arena, place),
      .code = well_formed(arena, arena_string(arena, code, length < LONGEST_CODE ? length : LONGEST_CODE))};
}

// The ways in which a finding may be a known one, the surest first.
typedef enum { SAME_SCOPE, SAME_FILE, MOVED, MATCH_COUNT } Match;

static Name key_of(Arena *arena, const KnownFinding *known, Match match) {
  return name_of(arena_format(arena, "%s %s %s %s", known->rule, known->hash, match == SAME_FILE ? "" : known->scope,
                              match == MOVED ? "" : known->path));
}

// Pairs findings with entries, and takes each pair's rules away to mark them.
static void pair_up(Arena *arena, Baseline entries, Baseline findings, Match match) {
  typedef VECTOR(KnownFinding *) Candidates;
  Map by_key = {0};
  for (unsigned i = 0; i < entries.count; i++) {
    KnownFinding *entry = &entries.items[i];
    if (!entry->rule || (match == MOVED && !entry->may_have_moved)) continue;
    Name key = key_of(arena, entry, match);
    Candidates *candidates = map_get(&by_key, key);
    if (!candidates) {
      candidates = NEW(arena, Candidates);
      map_put(arena, &by_key, key, candidates);
    }
    PUSH(arena, *candidates, entry);
  }
  for (unsigned i = 0; i < findings.count; i++) {
    KnownFinding *finding = &findings.items[i];
    Candidates *candidates = finding->rule ? map_get(&by_key, key_of(arena, finding, match)) : NULL;
    if (candidates && candidates->count) finding->rule = candidates->items[--candidates->count]->rule = NULL;
  }
}

// An entry may be for a place that is now a note of a finding with the same cause.
static bool is_known_by_a_note(Arena *arena, Baseline entries, const Finding *finding) {
  Baseline merged = {0};
  for (unsigned i = 0; i < finding->notes.count; i++) {
    if (strcmp(finding->notes.items[i].message, SAME_CAUSE) != 0) continue;
    PUSH(arena, merged,
         known_finding(arena, &(Finding){.rule = finding->rule, .place = finding->notes.items[i].place}));
  }
  for (Match match = 0; match < MATCH_COUNT && merged.count; match++) pair_up(arena, entries, merged, match);
  for (unsigned i = 0; i < merged.count; i++)
    if (!merged.items[i].rule) return true;
  return false;
}

Baseline baseline_apply(const Baseline *baseline, Report *report) {
  Arena *arena = report->arena;
  Baseline entries = *baseline, findings = {0}, left = {0};
  if (!entries.count) return left;
  entries.items = arena_copy(arena, entries.items, entries.count * sizeof(KnownFinding));
  for (unsigned i = 0; i < report->findings.count; i++)
    PUSH(arena, findings, known_finding(arena, report->findings.items[i]));
  for (Match match = 0; match < MATCH_COUNT; match++) pair_up(arena, entries, findings, match);
  for (unsigned i = 0; i < findings.count; i++)
    if (is_known_by_a_note(arena, entries, report->findings.items[i])) findings.items[i].rule = NULL;

  const Finding **all = report->findings.items;
  memset(&report->findings, 0, sizeof report->findings); // a copy of the report keeps its own list
  for (unsigned i = 0; i < findings.count; i++)
    if (findings.items[i].rule) PUSH(arena, report->findings, all[i]);
  report->known_count += findings.count - report->findings.count;
  for (unsigned i = 0; i < entries.count; i++)
    if (entries.items[i].rule) PUSH(arena, left, entries.items[i]);
  return left;
}

static const char *field(Arena *arena, const json_t *entry, const char *key, const char *otherwise) {
  const char *text = json_string_value(json_object_get(entry, key));
  return text ? arena_string(arena, text, strlen(text)) : otherwise;
}

static const char *read_entries(Arena *arena, const json_t *document, const char *folder, Baseline *baseline) {
  const json_t *version = json_object_get(document, "version"), *entries = json_object_get(document, "entries");
  if (json_integer_value(version) > FILE_VERSION)
    return arena_format(arena, "this baseline has version %lld, which needs a newer ranklint",
                        (long long)json_integer_value(version));
  if (json_integer_value(version) < 1 || !json_is_array(entries))
    return "not a baseline: it needs \"version\" and \"entries\"";
  for (size_t i = 0; i < json_array_size(entries); i++) {
    const json_t *entry = json_array_get(entries, i);
    KnownFinding known = {.path = field(arena, entry, "path", NULL),
                          .rule = field(arena, entry, "rule", NULL),
                          .hash = field(arena, entry, "hash", NULL),
                          .scope = field(arena, entry, "scope", ""),
                          .code = field(arena, entry, "code", "")};
    if (!known.path || !known.rule || !known.hash)
      return arena_format(arena, "entry %zu lacks \"path\", \"rule\" or \"hash\"", i + 1);
    known.path = path_join(arena, folder, known.path);
    known.may_have_moved = access(known.path, F_OK) != 0;
    PUSH(arena, *baseline, known);
  }
  return NULL;
}

const char *baseline_read(Arena *arena, const char *path, Baseline *baseline) {
  FileContents contents = file_read_up_to(arena, path, 16 * SOURCE_SIZE_LIMIT);
  if (!contents.data) return contents.problem;
  json_error_t error;
  json_t *document = json_loadb(contents.data, contents.size, 0, &error);
  if (!document) return arena_format(arena, "not a baseline: line %d: %s", error.line, error.text);
  const char *problem = read_entries(arena, document, well_formed(arena, path_parent(arena, path)), baseline);
  json_decref(document);
  return problem;
}

static int compare_entries(const void *a, const void *b) {
  const KnownFinding *left = a, *right = b;
  int order = strcmp(left->path, right->path);
  if (!order) order = strcmp(left->rule, right->rule);
  if (!order) order = strcmp(left->scope, right->scope);
  if (!order) order = strcmp(left->hash, right->hash);
  return order ? order : strcmp(left->code, right->code);
}

const char *baseline_write(Arena *arena, const char *path, Baseline *baseline) {
  if (baseline->count) qsort(baseline->items, baseline->count, sizeof(KnownFinding), compare_entries);
  const char *folder = well_formed(arena, path_parent(arena, path));
  json_t *entries = json_array();
  for (unsigned i = 0; i < baseline->count; i++) {
    const KnownFinding *known = &baseline->items[i];
    json_array_append_new(entries,
                          json_pack("{ss ss ss ss ss}", "path", path_relative(arena, folder, known->path), "rule",
                                    known->rule, "scope", known->scope, "code", known->code, "hash", known->hash));
  }
  FileContents contents = {0};
  FILE *memory = open_memstream(&contents.data, &contents.size);
  if (!memory) return "out of memory";
  write_document(json_pack("{si so}", "version", FILE_VERSION, "entries", entries), memory);
  fclose(memory);
  const char *problem = file_store(arena, path, contents);
  free(contents.data);
  return problem;
}
