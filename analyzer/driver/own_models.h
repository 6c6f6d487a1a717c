// The models that a project brings, through `model-paths`.
#pragma once

#include "source/prefilter.h"
#include "source/settings.h"

// The first stub that cannot be read, has a syntax error or asks for an unknown intrinsic, as "PATH: cause"; or NULL.
const char *own_models_problem(Arena *arena, const Settings *settings, const char *working_folder);
// Makes each file that imports one of them an entry point.
void own_models_add_triggers(Arena *arena, const Settings *settings, Prefilter *prefilter);
