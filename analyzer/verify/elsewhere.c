#include "verify/elsewhere.h"

static const char FRAMEWORK_TEST[] = "tests/frameworks/test_proofs.py";

static const OtherProof PROOFS[] = {
    {"autocast-unsafe-loss", "CUDA's autocast refuses the loss", "PyTorch", FRAMEWORK_TEST},
    {"zero-weight-loss", "a term of weight zero turns the weights into NaN", "PyTorch", FRAMEWORK_TEST},
    {"unguarded-checkpoint", "a late rank truncates the finished file", "PyTorch", FRAMEWORK_TEST},
    {"variable-outside-scope", "the first step raises", "TensorFlow", FRAMEWORK_TEST},
    {"forward-outside-tape", "the weights get no gradients", "TensorFlow", FRAMEWORK_TEST},
    {"loss-broadcast", "the model learns to predict the targets' mean", "PyTorch", FRAMEWORK_TEST},
    {"unused-ignore", "removing the comment changes no other finding", "ranklint",
     "tests/report/test_ignore_comments.py"},
};

OtherProofs other_proofs(Arena *arena) {
  OtherProofs proofs = {0};
  for (size_t i = 0; i < COUNT_OF(PROOFS); i++) PUSH(arena, proofs, PROOFS[i]);
  return proofs;
}
