#include "verify/elsewhere.h"

static const char FRAMEWORK_TEST[] = "tests/frameworks/test_proofs.py";
static const char HARM_TEST[] = "tests/frameworks/test_harm.py";

static const OtherProof PROOFS[] = {
    {"autocast-unsafe-loss", "CUDA's autocast refuses the loss", "PyTorch", FRAMEWORK_TEST},
    {"zero-weight-loss", "a term of weight zero turns the weights into NaN", "PyTorch", FRAMEWORK_TEST},
    {"unguarded-checkpoint", "a late rank truncates the finished file", "PyTorch", FRAMEWORK_TEST},
    {"variable-outside-scope", "the first step raises", "TensorFlow", FRAMEWORK_TEST},
    {"forward-outside-tape", "the weights get no gradients", "TensorFlow", FRAMEWORK_TEST},
    {"loss-broadcast", "the model learns to predict the targets' mean", "PyTorch", FRAMEWORK_TEST},
    {"misplaced-clip", "a step is longer than the limit allows", "PyTorch", HARM_TEST},
    {"duplicated-worker-data", "each worker yields every sample", "PyTorch", HARM_TEST},
    {"model-parallel-data-mismatch", "the output is not that of the same model on one rank", "PyTorch", HARM_TEST},
    {"unsynced-buffer-update", "the buffer holds only one rank's share", "PyTorch", HARM_TEST},
    {"optimizer-before-sharding", "no weight moves", "PyTorch", HARM_TEST},
    {"uninitialized-after-to-empty", "a load does not fill the buffer", "PyTorch", HARM_TEST},
    {"low-precision-update", "small updates round away", "PyTorch", HARM_TEST},
    {"inconsistent-checkpoint", "the file holds only a part of the weights", "PyTorch", HARM_TEST},
    {"prng-key-reuse", "every step has the same noise", "JAX", HARM_TEST},
    {"unused-ignore", "removing the comment changes no other finding", "ranklint",
     "tests/report/test_ignore_comments.py"},
};

OtherProofs other_proofs(Arena *arena) {
  OtherProofs proofs = {0};
  for (size_t i = 0; i < COUNT_OF(PROOFS); i++) PUSH(arena, proofs, PROOFS[i]);
  return proofs;
}
