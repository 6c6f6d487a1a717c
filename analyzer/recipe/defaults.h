// The paths that a program takes with its defaults: each test that a default answers is taken out of the guards.
#pragma once

#include "recipe/number.h"
#include "trace/trace.h"

typedef struct {
  Trace *trace;
  Map answers;       // of Guard, by the number of an atom
  Map abbreviations; // likewise: the formula that one stands for
  Map narrowed;      // of Guard, by guard
  Strings changed;   // the names of the settings that cannot keep their defaults
} Defaults;

// One of the events is to happen, where the guard holds.
typedef struct {
  Events any;
  Guard always;
} Goal;

// A setting whose default would rule the goal out is left open.
Defaults defaults_of(Trace *trace, Sizes sizes, Goal goal);
// What is left of the guard.
Guard defaults_narrow(Defaults *defaults, Guard guard);
// The name of a setting with no default on which the guard depends, or NULL.
const char *defaults_open_setting(Defaults *defaults, Guard guard);
