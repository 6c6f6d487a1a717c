#include "report/terminal.h"
#include "verify/output.h"

#include <math.h>

static const char *cell(Arena *arena, const Run *run, double value, int digits) {
  if (isfinite(value)) return arena_format(arena, "%.*g", digits, value);
  return run->hung ? "hung" : "diverged";
}

// A loss scale reads better whole than with an exponent.
static int digits_for(double value) { return value >= 1e4 ? 5 : 4; }

void verdict_table(Arena *arena, const Verdict *verdict, TableRow rows[TABLE_ROWS]) {
  const Scenario *scenario = verdict->scenario;
  const char *qualifier = scenario->is_minimum ? ">= " : scenario->spread > 0 ? "~" : "";
  rows[0] =
      (TableRow){scenario->measure->description,
                 .claimed = arena_format(arena, "%s%.*g", qualifier, digits_for(scenario->claimed), scenario->claimed)};
  rows[1] = (TableRow){"distance from the oracle's model", .claimed = scenario->hangs ? "hangs" : ""};
  rows[2] = (TableRow){"final validation loss", .claimed = ""};
  for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
    const Run *run = &verdict->runs[variant];
    double measured = verdict_measured(verdict, variant);
    rows[0].measured[variant] = cell(arena, run, measured, digits_for(measured));
    rows[1].measured[variant] =
        variant == VARIANT_ORACLE ? "" : cell(arena, run, verdict_distance(verdict, variant), 2);
    rows[2].measured[variant] = cell(arena, run, run_validation_loss(run), 4);
  }
}

const char *mesh_text(Arena *arena, MeshShape mesh) {
  if (mesh.tensor == 1) return arena_format(arena, "%d ranks", mesh.data);
  return arena_format(arena, "%d ranks as a %d x %d mesh", mesh.data * mesh.tensor, mesh.data, mesh.tensor);
}

const char *verification_summary(Arena *arena, const Verification *verification) {
  unsigned count = verification->verdicts.count;
  if (!count) return "Nothing ran on the reference runtime";
  return arena_format(arena, "%u of %u %s verified on %s with the %s back end (%s)",
                      count - verification_failures(verification), count, count == 1 ? "rule" : "rules",
                      mesh_text(arena, verification->mesh), verification->backend, verification->device);
}

static void write_row(const TableRow *row, FILE *out) {
  terminal_line(out, "  %-32s %9s %9s %9s %9s", row->label, row->claimed, row->measured[VARIANT_BUG],
                row->measured[VARIANT_FIX], row->measured[VARIANT_ORACLE]);
}

static void write_other_proofs(OtherProofs proofs, FILE *out) {
  for (unsigned i = 0; i < proofs.count; i++) {
    terminal_line(out, "%s: not run here; proved in %s itself", proofs.items[i].rule, proofs.items[i].proved_in);
    terminal_line(out, "  %s shows that %s.", proofs.items[i].test, proofs.items[i].claim);
  }
  if (proofs.count) fputc('\n', out);
}

void verification_write_text(Arena *arena, const Verification *verification, FILE *out) {
  const TableRow heading = {"", "claimed", {variant_names[0], variant_names[1], variant_names[2]}};
  for (unsigned i = 0; i < verification->verdicts.count; i++) {
    const Verdict *verdict = &verification->verdicts.items[i];
    terminal_line(out, "%s: %s%s", verdict->scenario->rule, verdict->failure ? "FAILED: " : "verified",
                  verdict->failure ? verdict->failure : "");
    terminal_line(out, "  If %s, %s.", verdict->scenario->mistake, verdict->scenario->claim);
    TableRow rows[TABLE_ROWS];
    verdict_table(arena, verdict, rows);
    write_row(&heading, out);
    for (int row = 0; row < TABLE_ROWS; row++) write_row(&rows[row], out);
    fputc('\n', out);
  }
  write_other_proofs(verification->elsewhere, out);
  terminal_line(out, "%s", verification_summary(arena, verification));
}
