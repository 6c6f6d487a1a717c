// Our own headers, which stand in for those of libraries. They exist only in memory.
#pragma once

#include "c/parse.h"

#define OWN_FOLDER "/ranklint-headers"
// Stands in for all of the standard C++ library, in a unit that `has_own_library`.
#define STANDARD_HEADER "ranklint/standard.h"
#define LIBTORCH_HEADER "torch/torch.h"

typedef VECTOR(struct CXUnsavedFile) UnsavedFiles;

// The text of the header of ours that is included by this name, or NULL.
const char *headers_own_text(Arena *arena, const char *include);
// Adds all of ours, and one that leads to them for each other header of those libraries that the unit includes.
void headers_add_own(const Parse *parse, UnsavedFiles *files);

bool headers_include_libtorch(const Parse *parse);
// The headers of the standard C++ library that the unit's LibTorch brings; and `with_users`, those that its files name.
Strings headers_standard(const Parse *parse, bool with_users);
// Whether each `std::name` of the unit may be found in STANDARD_HEADER.
bool headers_cover_library(const Parse *parse);
