// What `check --fix` and `check --diff` do with the fixes that held.
#pragma once

#include "driver/fixer.h"

// Writes the files, but prints the one from standard input. Returns false if a write failed, which it has reported;
// that file's overlay and records are then as if it had no fixes.
bool fixes_write(const Workspace *workspace, FixResult *result);
void fixes_print_diff(const Workspace *workspace, const FixResult *result, bool has_color);
// One line for each fix that was made or refused.
void fixes_list(const Workspace *workspace, const FixResult *result, const char *verb, FILE *out);
