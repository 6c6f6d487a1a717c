// What rules report.
#pragma once

#include "source/source.h"

typedef enum { SEVERITY_ADVICE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct {
  Place place;
  const char *message;
} Note;

// The message of a note that stands for a finding of its own, which was merged into another.
#define SAME_CAUSE "this has the same cause"

typedef struct {
  Place place;
  const char *text; // replaces what stands there
} Edit;

// A rule drafts it, and driver/judge.h decides whether it is offered.
typedef struct Fix {
  bool safe; // it has one right form, changes no tuned number, and does nothing else to the program
  const char *message;
  VECTOR(Edit) edits;          // apart from each other
  const struct Intent *intent; // see fix/intent.h
  const struct Fix *otherwise; // the draft to try if this one does not hold, or NULL
} Fix;

typedef struct {
  const char *rule;
  Severity severity;
  Place place;
  const char *message; // what will happen
  const char *label;   // what stands at the place; may be NULL
  const char *help;    // what to type; may be NULL
  VECTOR(Note) notes;
  const Fix *fix;   // may be NULL
  Place cause;      // that it shares with the findings that are merged into it; may have no source
  bool is_presumed; // it rests on how a function is launched that its entry point does not call
} Finding;

// The findings of one entry point. Their text lives in `arena`.
typedef struct {
  Arena *arena;
  const char *rule; // the rule that is running, and its usual severity: what a new finding starts with
  Severity severity;
  VECTOR(Finding *) list;
  VECTOR(Finding) acquittals; // rules and places at which a whole program shows a presumed finding to be none
} Findings;

// Both keep the message's pointer: pass a literal, or text in `findings->arena`.
Finding *findings_add(Findings *findings, Place place, const char *message);
// Does nothing where there is no place, or where the finding or one of its notes already stands there.
void findings_note(Findings *findings, Finding *finding, Place place, const char *message);

void findings_acquit(Findings *findings, Place place);
// Moves a finding in an installed package to its first note in the user's code, or else drops it. No fix edits one.
void findings_leave_packages(Findings *findings);

// "advice", "warning" or "error".
const char *severity_name(Severity severity);
// The reverse.
Severity severity_named(const char *name);
