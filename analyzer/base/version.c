#include "base/version.h"

const char ranklint_version[] = RANKLINT_VERSION;
