#include "trace/mesh.h"

#include <math.h>
#include <stdlib.h>

static bool holds(unsigned axes, unsigned axis) { return axes >> axis & 1; }

bool spread_is_part(const Spread *spread) {
  return spread && spread->axes && spread->axes != spread->mesh->data && !(spread->axes & ~spread->mesh->data);
}

static void join_mesh(AxisPowers *powers, const Mesh *mesh) {
  powers->is_mixed |= powers->mesh && mesh && powers->mesh != mesh;
  if (!powers->mesh) powers->mesh = mesh;
}

// With W = R * S, the product W / R is S, and R * S is W again.
static void fold(AxisPowers *powers, int *world) {
  unsigned data = powers->mesh ? powers->mesh->data : 0;
  int common = 0;
  bool is_first = true;
  for (unsigned axis = 0; axis < MOST_AXES; axis++) {
    if (!holds(data, axis)) continue;
    int whole = powers->halves[axis] += *world;
    if (is_first || abs(whole) < abs(common) || whole * common < 0) common = is_first || whole * common > 0 ? whole : 0;
    is_first = false;
  }
  for (unsigned axis = 0; axis < MOST_AXES; axis++)
    if (holds(data, axis)) powers->halves[axis] -= common;
  if (data) *world = common;
}

static uint64_t literal_bit(double number) {
  if (number > 0 && number < 1) number = 1 / number;
  return number > 1 && number < 64 && number == floor(number) ? (uint64_t)1 << (unsigned)number : 0;
}

AxisPowers axes_take(Product *product, int *world) {
  AxisPowers powers = {0};
  Product rest = {0};
  int of_job = 0, of_constants = 0;
  for (unsigned i = 0; i < product->count; i++) {
    Power power = product->powers[i];
    const Thing *base = power.base;
    const Spread *spread = base->role == ROLE_RANK ? NULL : base->spread;
    if (base->role == ROLE_WORLD) of_job += power.halves;
    if (!spread) {
      rest.powers[rest.count++] = power;
      powers.has_plain_size |= base->role == ROLE_WORLD;
      powers.has_own_part |= base->role == ROLE_WORLD && base->extent == EXTENT_MACHINE;
      if (base->is_constant && !base->role) powers.literals |= literal_bit(base->constant);
      if (base->is_constant && !base->role && base->constant > 1) of_constants += power.halves;
      continue;
    }
    join_mesh(&powers, spread->mesh);
    if (spread->axes != spread->mesh->all && spread->axes != spread->mesh->data) powers.named |= spread->axes;
    for (unsigned axis = 0; axis < MOST_AXES; axis++)
      if (holds(spread->axes, axis)) powers.halves[axis] += power.halves;
  }
  powers.has_own_part |= of_job * of_constants < 0;
  *product = rest;
  *world = product_world(product);
  fold(&powers, world);
  return powers;
}

void axes_multiply(AxisPowers *powers, int *world, const AxisPowers *by, int sign) {
  join_mesh(powers, by->mesh);
  for (unsigned axis = 0; axis < MOST_AXES; axis++) powers->halves[axis] += sign * by->halves[axis];
  powers->named |= by->named;
  powers->literals |= by->literals;
  powers->has_plain_size |= by->has_plain_size;
  powers->has_own_part |= by->has_own_part;
  powers->is_mixed |= by->is_mixed;
  fold(powers, world);
}

bool axes_are_sure(const AxisPowers *powers) {
  if (powers->is_mixed) return false;
  return !powers->mesh || !(powers->named & powers->mesh->data) ||
         !(powers->has_own_part || powers->literals & powers->mesh->literals);
}

bool axes_name_the_model(const AxisPowers *powers) {
  for (unsigned axis = 0; axis < MOST_AXES; axis++)
    if (powers->halves[axis] && holds(powers->named & ~powers->mesh->data, axis)) return true;
  return false;
}

int axes_direction(const AxisPowers *powers) {
  bool grows = false, shrinks = false;
  for (unsigned axis = 0; powers->mesh && axis < MOST_AXES; axis++) {
    grows |= holds(powers->mesh->data, axis) && powers->halves[axis] > 0;
    shrinks |= holds(powers->mesh->data, axis) && powers->halves[axis] < 0;
  }
  return grows - shrinks;
}

int axis_power(const AxisPowers *powers, unsigned axis) {
  if (!powers->mesh) return 0;
  bool is_doubtful = powers->has_plain_size || powers->has_own_part || powers->literals & powers->mesh->literals;
  return holds(powers->mesh->data, axis) || !is_doubtful ? powers->halves[axis] : 0;
}
