#include "library/group.h"

#include "library/failure.h"

#include <stdlib.h>

RtGroup *group_new(Communicator *communicator) {
  RtGroup *group = runtime_alloc(sizeof(RtGroup));
  *group = (RtGroup){communicator, communicator_split(communicator, 0)};
  return group;
}

RtGroup *rt_group_split(RtGroup *parent, int color) {
  if (color < 0) runtime_fail("a group's color must not be negative, as %d is", color);
  return group_new(communicator_split(parent->values, color));
}

void rt_group_free(RtGroup *group) {
  if (group == rt_world()) runtime_fail("only rt_stop frees the group of all ranks");
  communicator_free(group->barriers);
  communicator_free(group->values);
  free(group);
}

int rt_group_rank(const RtGroup *group) { return communicator_rank(group->values); }

int rt_group_size(const RtGroup *group) { return communicator_size(group->values); }

void rt_group_all_reduce(RtGroup *group, float *buffer, int count, RtReduction reduction) {
  communicator_all_reduce(group->values, buffer, count, reduction);
}

RtRequest *rt_group_all_reduce_start(RtGroup *group, float *buffer, int count, RtReduction reduction) {
  return communicator_all_reduce_start(group->values, buffer, count, reduction);
}

void rt_group_broadcast(RtGroup *group, float *buffer, int count, int root) {
  if (root < 0 || root >= rt_group_size(group))
    runtime_fail("there is no rank %d to broadcast from, among %d", root, rt_group_size(group));
  communicator_broadcast(group->values, buffer, count, root);
}

void rt_group_barrier(RtGroup *group) {
  char *arrivals = runtime_alloc(rt_group_size(group));
  communicator_gather(group->barriers, "", arrivals, 1);
  free(arrivals);
}
