// The one policy for reporting. A rule states what it has found, on which paths, and what it had to assume:
//   Claim claim = claim_on(paths);
//   if (!claim_lacks(trace, &claim, (Question){EFFECT_CLEAR, optimizer, ...})) return;
//   Finding *finding = claim_report(trace, out, &claim, place, "what will happen");
//   if (finding) ...
#pragma once

#include "rules/rules.h"
#include "trace/absence.h"

typedef struct {
  Guard paths;
  Severity at_most;
  Guard left_out;           // of a hang: the ranks that never come. If they raise, the job ends, and that is no hang.
  bool needs_several_ranks; // it does no harm in a program that may well be written for one
  bool needs_several_machines; // it does no harm on one
  bool is_presumed;            // it rests on how a function that nothing here calls is launched
  Place cause;                 // findings of one rule with the same cause are one
  VECTOR(Note) assumptions;
  Guard unknown_on; // where code that we cannot see may mend it
  Place unseen;     // that code
} Claim;

Claim claim_on(Guard paths);
// A claim that scales the gradients of this step, which an adaptive optimizer mostly divides out again.
Claim claim_on_step(Guard paths, const Event *step);

// Returns false if the effect happened, and else enters the answer. The question's paths default to the claim's.
bool claim_lacks(Trace *trace, Claim *claim, Question question);
// `note` is a literal that starts with "assuming".
void claim_assume(Trace *trace, Claim *claim, Place place, const char *note);
// Assumes that a number of passes or epochs, which may be NULL, is more than 1, if its default is not.
void claim_assume_several(Trace *trace, Claim *claim, const Thing *passes);

// Returns NULL where no path is feasible, where unseen code silences the rule, and where an earlier finding has the
// same cause and gets a note. A finding that assumes something says so, and is no error.
Finding *claim_report(Trace *trace, Findings *out, const Claim *claim, Place place, const char *message);
// The same for a claim that has nothing but its paths.
Finding *report_on(Trace *trace, Findings *out, Guard paths, Place place, const char *message);
