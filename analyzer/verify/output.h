// The formats of `ranklint verify`.
#pragma once

#include "verify/verdict.h"

#include <stdio.h>

void verification_write_text(Arena *arena, const Verification *verification, FILE *out);
// Its fields are a contract.
void verification_write_json(const Verification *verification, FILE *out);
// One page that loads nothing else and runs no script.
void verification_write_html(Arena *arena, const Verification *verification, FILE *out);

// The wording that the text and the page share.

enum { TABLE_ROWS = 3 };

// A cell with nothing to say is "".
typedef struct {
  const char *label, *claimed, *measured[VARIANT_COUNT];
} TableRow;

void verdict_table(Arena *arena, const Verdict *verdict, TableRow rows[TABLE_ROWS]);
// "4 ranks", or "4 ranks as a 2 x 2 mesh".
const char *mesh_text(Arena *arena, MeshShape mesh);
const char *verification_summary(Arena *arena, const Verification *verification);
