// The grammars' archives lack their headers. This one lends them the runtime's.
#pragma once

#include <array.h>
