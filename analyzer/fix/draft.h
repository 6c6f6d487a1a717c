// Drafting a fix. A step that cannot be taken spoils the draft, and a spoilt draft is never offered.
#pragma once

#include "fix/intent.h"
#include "fix/text.h"
#include "report/finding.h"

typedef struct {
  Arena *arena;
  Fix fix;
  Intent intent;
  bool spoilt, in_any_language;
} Draft;

// A fix in Python's words, which an edit of any other file spoils. With `safe`, it is safe if it holds.
Draft draft_new(Findings *findings, bool safe, Intent intent, const char *message);
Draft draft_in_any_language(Findings *findings, bool safe, Intent intent, const char *message);
// A finding's drafts are tried in the order in which they were offered. A draft may grow and be offered again.
void draft_offer(Draft *draft, Finding *finding);

void draft_replace(Draft *draft, Place place, const char *text);
// Adds lines, which "\n" separates, at the statement's indentation. A leading "\t" is one level more.
void draft_before(Draft *draft, Place statement, const char *lines);
void draft_after(Draft *draft, Place statement, const char *lines);
// Its comment stays. A loop or a test that holds nothing else goes with it.
void draft_delete(Draft *draft, Place statement);
// Puts the statement, with its comment, before or after another.
void draft_move(Draft *draft, Place statement, void (*put)(Draft *, Place, const char *), Place other);
// Makes `expression op amount`, with brackets where they are needed.
void draft_scale(Draft *draft, Place expression, char op, const char *amount);
// Leaves only a part of the expression, without brackets that it no longer needs. `x = x` is deleted.
void draft_cut(Draft *draft, Place expression, Span kept);

// The first of the two names that the file does not use.
const char *draft_new_name(Draft *draft, const Source *source, const char *plain, const char *rare);
// The name under which a Python file knows `module`. If there is none, it is imported as `alias`, which may be NULL.
const char *draft_import(Draft *draft, Place near, const char *module, const char *alias);
