// libFuzzer's entry points. The variable RANKLINT_FUZZ_TARGET names the target.
#include "targets.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const FuzzTarget *chosen_target(void) {
  const char *name = getenv("RANKLINT_FUZZ_TARGET");
  for (const FuzzTarget *target = fuzz_targets; name && target->name; target++)
    if (strcmp(target->name, name) == 0) return target;
  fputs("RANKLINT_FUZZ_TARGET names no target of tests/fuzz/targets.c\n", stderr);
  exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) { // NOLINT(readability-identifier-naming)
  static const FuzzTarget *target;
  if (!target) target = chosen_target();
  target->run((const char *)bytes, size);
  return 0;
}
