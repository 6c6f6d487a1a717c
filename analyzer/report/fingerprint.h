// Names for findings that survive moved lines and reformatting.
#pragma once

#include "base/map.h"
#include "report/finding.h"

// Sixteen hexadecimal digits, from the rule, `shown_path` and the code at the place. Findings that agree in all three
// are told apart by their order, which `seen` keeps track of: pass one map, empty at first, for a whole report.
const char *fingerprint_of(Arena *arena, Map *seen, const Finding *finding, const char *shown_path);
// The same from the code at the place alone.
const char *fingerprint_of_code(Arena *arena, Place place);
