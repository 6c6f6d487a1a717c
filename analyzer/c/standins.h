// Declarations that stand in for those of a missing header. Without one, libclang drops the statement that uses a name.
#pragma once

#include "base/map.h"
#include "c/parse.h"

typedef struct {
  Map declarations;     // the text for each qualified name
  bool may_be_standard; // the real standard headers might have declared one of them
} Standins;

// Adds a declaration that would cure this error, whose place in the source is `at`. Returns whether it is a new one.
bool standins_learn(Standins *standins, const Parse *parse, const char *message, const char *at);
// Declares, before any parse, the names that nothing defines and that are plainly LibTorch's or NVIDIA's.
void standins_guess(Standins *standins, const Parse *parse);
// The header that comes before the file's own text.
const char *standins_header(const Standins *standins, const Parse *parse);
