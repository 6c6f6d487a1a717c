// Starting and stopping the ranks, and the collectives over all of them.
#include "library/failure.h"
#include "library/group.h"

static Placement placement;
static RtGroup *world;

void rt_start(void) {
  const char *problem = backend_problem();
  if (problem) runtime_fail("%s", problem);
  placement = backend_join();
  world = group_new(backend_start(placement));
}

void rt_stop(void) {
  RtGroup *last = world;
  world = NULL;
  rt_group_free(last);
  backend_stop();
}

int rt_rank(void) { return placement.rank; }

int rt_world_size(void) { return placement.size; }

RtGroup *rt_world(void) { return world; }

void rt_all_reduce(float *buffer, int count, RtReduction reduction) {
  rt_group_all_reduce(world, buffer, count, reduction);
}

RtRequest *rt_all_reduce_start(float *buffer, int count, RtReduction reduction) {
  return rt_group_all_reduce_start(world, buffer, count, reduction);
}

void rt_broadcast(float *buffer, int count, int root) { rt_group_broadcast(world, buffer, count, root); }

void rt_barrier(void) { rt_group_barrier(world); }
