// The rules whose harm the reference runtime cannot show, and where it is shown instead.
#pragma once

#include "base/text.h"

typedef struct {
  const char *rule;
  const char *claim;
  const char *proved_in; // what the proof runs on
  const char *test;      // its path in ranklint's source
} OtherProof;

typedef VECTOR(OtherProof) OtherProofs;

OtherProofs other_proofs(Arena *arena);
