// The synthetic task: a sample's class is the best of a few fixed linear scores.
#include "library/random.h"
#include "ranklint_runtime.h"

int rt_sample(int number, float features[RT_FEATURES]) {
  for (int i = 0; i < RT_FEATURES; i++) features[i] = 2 * random_signed(STREAM_FEATURES, number, i);
  float scores[RT_CLASSES] = {0};
  int best = 0;
  for (int c = 0; c < RT_CLASSES; c++) {
    for (int i = 0; i < RT_FEATURES; i++) scores[c] += features[i] * random_signed(STREAM_TASK, c, i);
    if (scores[c] > scores[best]) best = c;
  }
  return best;
}
