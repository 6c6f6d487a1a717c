// The grammars' archives lack their headers. This one lends them the runtime's, under the names of ABI 14.
#pragma once

#include <parser.h>

typedef TSMapSlice TSFieldMapSlice;
#define version abi_version
