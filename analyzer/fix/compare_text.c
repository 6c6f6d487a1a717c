#include "fix/compare_text.h"

#include "fix/text.h"
#include "python/grammar.h"
#include "report/token.h"

#include <ctype.h>
#include <string.h>

static void refuse(const Change *change, Review *reviews, const char *reason) {
  for (unsigned i = 0; i < change->fixes.count; i++)
    objection_raise(&reviews[change->fixes.items[i]].objection, GRADE_WRONG, reason);
}

static uint64_t position_of(const Revision *revision, const RevisedFile *file, Version version, uint32_t offset) {
  return revision_position(revision, version, (Place){file->sources[version], {offset, offset}});
}

// A file may have had faults already, as one in Python 2 does.
static void compare_grammar(Arena *arena, const Revision *revision, const RevisedFile *file, Review *reviews) {
  Offsets new = python_grammar_faults(arena, file->sources[AFTER]);
  Offsets old = new.count ? python_grammar_faults(arena, file->sources[BEFORE]) : (Offsets){0};
  for (unsigned i = 0; i < new.count; i++) {
    uint64_t position = position_of(revision, file, AFTER, new.items[i]);
    unsigned j = 0;
    while (j < old.count && position_of(revision, file, BEFORE, old.items[j]) != position) j++;
    if (j == old.count)
      refuse(revision_change_near(file, AFTER, new.items[i]), reviews, "the edited file would not parse");
  }
}

static bool is_written_by(const Fix *fix, const char *comment) {
  for (unsigned i = 0; i < fix->edits.count; i++)
    if (strstr(fix->edits.items[i].text, comment)) return true;
  return false;
}

static bool loses_comment(Arena *arena, const Source *source, const Change *change, const Fix *fix) {
  bool has_code = false, is_lost = false;
  for (uint32_t at = change->spans[BEFORE].start, next; at < change->spans[BEFORE].end; at = next) {
    next = token_end(source, at);
    if (token_is_comment(source, at))
      is_lost |= !is_written_by(fix, place_text(arena, (Place){source, {at, next}}));
    else
      has_code |= !isspace((unsigned char)source->text[at]);
  }
  return has_code && is_lost;
}

void compare_texts(Arena *arena, const Revision *revision, Review *reviews) {
  for (unsigned i = 0; i < revision->files.count; i++) {
    const RevisedFile *file = &revision->files.items[i];
    if (source_is_python(file->sources[BEFORE])) compare_grammar(arena, revision, file, reviews);
    for (unsigned j = 0; j < file->changes.count; j++) {
      const Change *change = &file->changes.items[j];
      if (loses_comment(arena, file->sources[BEFORE], change, revision->fixes.items[change->fixes.items[0]]))
        refuse(change, reviews, "it would drop a comment");
    }
  }
}
