#include "base/suggest.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum { LONGEST_COMPARED = 63, SHORTEST_FRAGMENT = 4 };

static unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }
static int folded(char letter) { return letter == '_' ? '-' : tolower((unsigned char)letter); }

// Counts insertions, deletions, replacements and swaps of neighbours.
static unsigned edit_distance(const char *a, const char *b) {
  unsigned rows = (unsigned)strnlen(a, LONGEST_COMPARED), columns = (unsigned)strnlen(b, LONGEST_COMPARED);
  unsigned cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
  for (unsigned i = 0; i <= rows; i++)
    for (unsigned j = 0; j <= columns; j++) {
      if (!i || !j) {
        cost[i][j] = i + j;
        continue;
      }
      unsigned replace = cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1]));
      cost[i][j] = smaller(replace, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  return cost[rows][columns];
}

const char *suggest_nearest(const char *word, const char *const *names, unsigned count) {
  const char *nearest = NULL, *fragment = word + strspn(word, "-");
  unsigned least = UINT_MAX;
  for (unsigned i = 0; i < count; i++) {
    unsigned distance = edit_distance(word, names[i]);
    // People leave out whole words: "set-epoch", "--format".
    if (strlen(fragment) >= SHORTEST_FRAGMENT && strstr(names[i], fragment)) distance = smaller(distance, 2);
    if (distance >= least) continue;
    least = distance;
    nearest = names[i];
  }
  return nearest;
}

const char *suggest_unknown(Arena *arena, const char *kind, const char *word, const char *const *names,
                            unsigned count) {
  const char *nearest = suggest_nearest(word, names, count);
  if (!nearest) return arena_format(arena, "unknown %s \"%s\"", kind, word);
  return arena_format(arena, "unknown %s \"%s\"; did you mean \"%s\"?", kind, word, nearest);
}
