// Where and how `check` prints its report.
#pragma once

#include "report/report.h"

#include <stdio.h>

typedef enum {
  FORMAT_FULL,
  FORMAT_CONCISE,
  FORMAT_JSON,
  FORMAT_SARIF,
  FORMAT_GITHUB,
  FORMAT_GITLAB,
  FORMAT_JUNIT,
  FORMAT_COUNT
} Format;
extern const char *const format_names[FORMAT_COUNT];

typedef enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER, COLOR_COUNT } ColorChoice;
extern const char *const color_names[COLOR_COUNT];

typedef struct {
  int format, color; // a Format and a ColorChoice
  const char *file;  // as typed; may be NULL
  bool statistics, quiet, verbose;
  bool offers_fixes; // whether to say how many findings have one
} OutputFlags;

// A complaint about flags that do not go together, or NULL.
const char *output_conflict(const OutputFlags *flags);
bool output_has_color(const OutputFlags *flags, FILE *out);

// Prints to the output file, or else to `usual`. Returns the problem, or NULL.
const char *output_print(const OutputFlags *flags, Report *report, FILE *usual);
