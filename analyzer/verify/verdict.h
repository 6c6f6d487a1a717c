// Judging a rule's claim by its three runs.
#pragma once

#include "verify/elsewhere.h"
#include "verify/scenario.h"

typedef enum { VARIANT_ORACLE, VARIANT_BUG, VARIANT_FIX, VARIANT_COUNT } Variant;
extern const char *const variant_names[VARIANT_COUNT];

typedef struct {
  const Scenario *scenario;
  Run runs[VARIANT_COUNT];
  const char *failure; // NULL if the claim holds
} Verdict;

// All that one `ranklint verify` found.
typedef struct {
  const char *backend, *device; // NULL if there are no verdicts, since nothing ran
  MeshShape mesh;
  VECTOR(Verdict) verdicts;
  OtherProofs elsewhere;
} Verification;

// Why the runs do not bear the claim out, or NULL.
const char *verdict_failure(Arena *arena, const Verdict *verdict);
double verdict_measured(const Verdict *verdict, Variant variant);
double verdict_distance(const Verdict *verdict, Variant variant);

unsigned verification_failures(const Verification *verification);
