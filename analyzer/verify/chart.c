#include "verify/chart.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 230, LEFT = 46, RIGHT = WIDTH - 12, TOP = 24, BOTTOM = HEIGHT - 36 };
enum { STEPS = EPOCHS * STEPS_PER_EPOCH, MOST_GRID_LINES = 5 };

// The loss axis runs from 0 to `lines` times `spacing`.
typedef struct {
  double spacing;
  int lines;
} Axis;

static Axis loss_axis(const Verdict *verdict) {
  double highest = 1e-3;
  for (Variant variant = 0; variant < VARIANT_COUNT; variant++)
    for (unsigned i = 0; i < verdict->runs[variant].steps.count; i++)
      highest = fmax(highest, verdict->runs[variant].steps.items[i].loss);
  double least = highest / MOST_GRID_LINES, decade = pow(10, floor(log10(least)));
  double spacing = decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
  return (Axis){spacing, (int)ceil(highest / spacing)};
}

static double x_of(unsigned step) { return LEFT + (double)(RIGHT - LEFT) * step / STEPS; }

static double y_of(Axis axis, double loss) { return BOTTOM - (BOTTOM - TOP) * loss / (axis.spacing * axis.lines); }

static void write_axes(Axis axis, FILE *out) {
  for (int line = 0; line <= axis.lines; line++) {
    double y = y_of(axis, line * axis.spacing);
    fprintf(out, "<path class='grid' d='M%d %.1fH%d'/><text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT, y,
            RIGHT, LEFT - 6, y + 4, line * axis.spacing);
  }
  for (unsigned step = 0; step <= STEPS; step += STEPS_PER_EPOCH)
    fprintf(out, "<path class='grid' d='M%.1f %dV%d'/><text x='%.1f' y='%d' text-anchor='middle'>%u</text>\n",
            x_of(step), TOP, BOTTOM, x_of(step), BOTTOM + 16, step);
  fprintf(out, "<text x='%d' y='%d'>training loss</text><text x='%d' y='%d' text-anchor='middle'>step</text>\n", LEFT,
          TOP - 10, (LEFT + RIGHT) / 2, HEIGHT - 4);
}

static void write_legend(Variant variant, FILE *out) {
  int x = RIGHT - 72 * (int)(VARIANT_COUNT - variant) + (variant == VARIANT_ORACLE ? 0 : 16);
  fprintf(out, "<path class='%s' d='M%d %dh20'/><text x='%d' y='%d'>%s</text>\n", variant_names[variant], x, TOP - 14,
          x + 26, TOP - 10, variant_names[variant]);
}

static void write_curve(Axis axis, const Run *run, Variant variant, FILE *out) {
  unsigned drawn = 0;
  fprintf(out, "<polyline class='%s' points='", variant_names[variant]);
  // Some bugs change the length of an epoch. The axis has room for the usual steps.
  unsigned shown = run->steps.count < STEPS ? run->steps.count : STEPS;
  for (; drawn < shown && isfinite(run->steps.items[drawn].loss); drawn++)
    fprintf(out, "%.1f,%.1f ", x_of(drawn + 1), y_of(axis, run->steps.items[drawn].loss));
  fputs("'/>\n", out);
  if (!drawn || (!run->hung && drawn == shown)) return;
  double x = x_of(drawn), y = y_of(axis, run->steps.items[drawn - 1].loss);
  fprintf(out, "<circle class='%s' cx='%.1f' cy='%.1f' r='5'/><text x='%.1f' y='%.1f'>the %s %s</text>\n",
          variant_names[variant], x, y, x + 8, y - 12, variant_names[variant], run->hung ? "hung" : "diverged");
}

void chart_write(const Verdict *verdict, FILE *out) {
  Axis axis = loss_axis(verdict);
  fprintf(out, "<svg viewBox='0 0 %d %d' role='img' aria-label='Training loss of the oracle, the bug and the fix'>\n",
          WIDTH, HEIGHT);
  write_axes(axis, out);
  for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
    write_legend(variant, out);
    write_curve(axis, &verdict->runs[variant], variant, out);
  }
  fputs("</svg>\n", out);
}
