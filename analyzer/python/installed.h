// Which installed packages are worth reading: those that hold training code. To follow any other, such as a parser of
// options, would cost time and show nothing. Safe to call from any thread.
#pragma once

#include "base/name.h"
#include "base/text.h"
#include "source/prefilter.h"

typedef struct Installed Installed;

// Both must outlive the result. `folders` are absolute and normalised.
Installed *installed_new(const Strings *folders, const Prefilter *prefilter);
void installed_free(Installed *installed);

// The folder that holds the top-level package or module `top`, if that is worth reading; or NULL.
const char *installed_home(Installed *installed, Name top);
