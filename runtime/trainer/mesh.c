#include "trainer/mesh.h"

#include "library/failure.h"

Mesh mesh_new(int parts) {
  if (rt_world_size() % parts)
    runtime_fail("%d ranks cannot be arranged with --tensor-parallel %d", rt_world_size(), parts);
  Mesh mesh = {.replica = rt_rank() / parts,
               .replicas = rt_world_size() / parts,
               .part = rt_rank() % parts,
               .parts = parts,
               .data = rt_world(),
               .scratch = rt_buffer_new(1)};
  if (parts > 1) {
    mesh.data = rt_group_split(rt_world(), mesh.part);
    mesh.tensor = rt_group_split(rt_world(), mesh.replica);
  }
  return mesh;
}

void mesh_free(Mesh *mesh) {
  rt_buffer_free(mesh->scratch);
  if (!mesh->tensor) return;
  rt_group_free(mesh->tensor);
  rt_group_free(mesh->data);
}

float mesh_reduce(const Mesh *mesh, float value, RtReduction reduction) {
  rt_upload(mesh->scratch, &value, 1);
  rt_group_all_reduce(mesh->data, mesh->scratch, 1, reduction);
  rt_download(&value, mesh->scratch, 1);
  return value;
}
