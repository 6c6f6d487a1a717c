// The ranks as a table: a row holds the parts of one replica of the model, and each row has its own data.
#pragma once

#include "ranklint_runtime.h"

typedef struct {
  int replica, replicas; // this rank's place along the data axis, and that axis's size
  int part, parts;       // the same along the tensor axis
  RtGroup *data;         // this rank's column
  RtGroup *tensor;       // its row, which is a run of neighbouring ranks; NULL with one part
  float *scratch;
} Mesh;

Mesh mesh_new(int parts);
void mesh_free(Mesh *mesh);
// A collective over the data axis, for one number of the host.
float mesh_reduce(const Mesh *mesh, float value, RtReduction reduction);
