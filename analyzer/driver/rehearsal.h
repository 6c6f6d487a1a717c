// Runs each entry point that uses an edited file, before and after some fixes, and compares the two. Neither the disk
// nor the analysis's own sources change.
#pragma once

#include "driver/stage.h"
#include "fix/comparison.h"

// What stands against each of the fixes, which must not clash. Each is for the finding with its index.
// One that gets no objection is cleared only if no other is wrong. Returns NULL if it was stopped.
Objection *rehearse(Stage *stage, FindingList findings, Fixes fixes);
