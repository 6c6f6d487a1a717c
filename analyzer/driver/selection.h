// Choosing rules by name.
#pragma once

#include "rules/rules.h"
#include "source/settings.h"

typedef VECTOR(const Rule *) Selection;

// The command line's lists of rule names.
typedef struct {
  Strings select, extend_select, ignore;
} SelectionFlags;

// Every rule's name, and last "ALL", which stands for them all.
Strings selectable_names(Arena *arena);

// Applies the settings, and then the flags. Returns a complaint about a name that is no rule's, or NULL.
const char *select_rules(Arena *arena, const Settings *settings, const SelectionFlags *flags, Selection *selection);

Selection selection_of_all(Arena *arena);
bool selection_has(Selection selection, const char *rule);

// Gives the finding the severity that the settings ask for. Returns false if they ignore its rule in its file.
bool selection_adjust(const Settings *settings, Finding *finding);
