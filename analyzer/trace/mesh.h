// Meshes: the job as a product of named axes, and numbers as powers of their sizes.
#pragma once

#include "trace/thing.h"

enum { MOST_AXES = 6 };

// A set of axes has a bit for each, in the order of `names`.
typedef struct {
  Name names[MOST_AXES];
  unsigned all, data; // the axes that may have several ranks; those of them along which the data differ
  uint64_t literals;  // a bit for each size that the program writes as a number
} Mesh;

// The axes along which a group lies, a rank is counted, or a size is taken.
typedef struct Spread {
  const Mesh *mesh;
  unsigned axes;
} Spread;

// What a number holds beside a power of W, which is the product of the data axes' sizes. Exponents are in halves.
typedef struct {
  const Mesh *mesh; // NULL while no size of one has entered
  int halves[MOST_AXES];
  unsigned named;      // the axes whose sizes entered on their own, and not as a part of W or of the job's
  uint64_t literals;   // a bit for each small whole number that entered
  bool has_plain_size; // some W entered that may count the job as well as its data axes
  bool has_own_part;   // the program took a part of W for itself, as in `W // 8`
  bool is_mixed;       // sizes of two meshes entered
} AxisPowers;

// Whether it is some of the data axes, and not all of them. `spread` may be NULL.
bool spread_is_part(const Spread *spread);
// Moves the sizes of a mesh out of the product. `world` gets the power of W that they and the rest come to.
AxisPowers axes_take(Product *product, int *world);
// Multiplies (`sign` 1) or divides (-1), and moves what all the data axes then have in common into `world`.
void axes_multiply(AxisPowers *powers, int *world, const AxisPowers *by, int sign);
// False where a number that we take for something else may be the size of an axis.
bool axes_are_sure(const AxisPowers *powers);
// Whether the size of an axis of the model is left in it, and not as a part of the job's size.
bool axes_name_the_model(const AxisPowers *powers);
// 1 or -1 where the powers of the data axes all lean that way; else 0.
int axes_direction(const AxisPowers *powers);
// The exponent of one axis. That of a model's axis counts only where each W is known to hold it or not to.
int axis_power(const AxisPowers *powers, unsigned axis);
