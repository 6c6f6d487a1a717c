#include "trainer/record.h"

#include "library/backend.h"
#include "library/failure.h"

#include <inttypes.h>
#include <jansson.h>
#include <mpi.h>
#include <stdio.h>

enum { RECORD_VERSION = 1, FLOAT_DIGITS = 9 };

Snapshot snapshot_of(const RtModel *model) {
  Snapshot snapshot;
  rt_download(snapshot.parameters, rt_parameters(model), RT_PARAMETERS);
  rt_download(snapshot.statistics, rt_statistics(model), RT_STATISTICS);
  return snapshot;
}

// JSON has no NaN or infinity, and a run with a bug may well diverge.
static json_t *number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *numbers(const float *values, int count) {
  json_t *array = json_array();
  for (int i = 0; i < count; i++) json_array_append_new(array, number(values[i]));
  return array;
}

static void print_record(json_t *record) {
  if (!record) runtime_fail("cannot make a record");
  int format = JSON_COMPACT | JSON_REAL_PRECISION(FLOAT_DIGITS);
  if (rt_rank() == 0 && (json_dumpf(record, stdout, format) != 0 || putchar('\n') == EOF || fflush(stdout) != 0))
    runtime_fail("cannot write the output");
  json_decref(record);
}

// From the origin, where `from` is NULL.
static double distance(const float *from, const float *to, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += pow((double)to[i] - (from ? from[i] : 0), 2);
  return sqrt(sum);
}

// How far the farthest replica is from rank 0's.
static double replica_drift(const Snapshot *own) {
  Snapshot first = *own;
  CHECK_MPI(MPI_Bcast(first.parameters, RT_PARAMETERS, MPI_FLOAT, 0, MPI_COMM_WORLD));
  double drift = distance(first.parameters, own->parameters, RT_PARAMETERS);
  if (isnan(drift)) drift = INFINITY; // a maximum may drop a NaN
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, &drift, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
  return drift;
}

void record_start(const Recipe *recipe, const RtModel *model) {
  json_t *record = json_pack("{ss si ss ss si}", "event", "start", "version", RECORD_VERSION, "backend", backend_name(),
                             "device", backend_device(), "ranks", rt_world_size());
  Snapshot now = snapshot_of(model);
  if (recipe->dump) json_object_set_new(record, "parameters", numbers(now.parameters, RT_PARAMETERS));
  print_record(record);
}

void record_batch(const Recipe *recipe, const int *samples, unsigned dropout_seed) {
  if (!recipe->dump) return;
  json_t *rows = json_array();
  for (int row = 0; row < recipe->batch; row++) {
    float features[RT_FEATURES], kept[RT_HIDDEN];
    int label = rt_sample(samples[row], features);
    for (int unit = 0; unit < RT_HIDDEN; unit++)
      kept[unit] = dropout_factor((float)recipe->dropout, dropout_seed, samples[row], unit);
    json_array_append_new(rows,
                          json_pack("{si so si so}", "number", samples[row], "features", numbers(features, RT_FEATURES),
                                    "label", label, "dropout_factors", numbers(kept, RT_HIDDEN)));
  }
  print_record(json_pack("{ss so}", "event", "batch", "samples", rows));
}

void record_step(const Recipe *recipe, const RtModel *model, const Snapshot *before, double loss) {
  Snapshot now = snapshot_of(model);
  float gradients[RT_PARAMETERS];
  rt_download(gradients, rt_gradients(model), RT_PARAMETERS);
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, &loss, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));

  json_t *record = json_pack("{ss so}", "event", "step", "loss", number(loss / rt_world_size()));
  json_object_set_new(record, "gradient_norm", number(distance(NULL, gradients, RT_PARAMETERS)));
  json_object_set_new(record, "update_norm", number(distance(before->parameters, now.parameters, RT_PARAMETERS)));
  json_object_set_new(record, "statistics_shift", number(distance(before->statistics, now.statistics, RT_STATISTICS)));
  json_object_set_new(record, "replica_drift", number(replica_drift(&now)));
  if (recipe->dump) json_object_set_new(record, "gradients", numbers(gradients, RT_PARAMETERS));
  print_record(record);
}

void record_epoch(const RtModel *model, const Snapshot *before_validation, double validation_loss, uint64_t order) {
  Snapshot now = snapshot_of(model);
  char digest[sizeof order * 2 + 1];
  snprintf(digest, sizeof digest, "%016" PRIx64, order);
  print_record(
      json_pack("{ss so so ss}", "event", "epoch", "validation_loss", number(validation_loss), "statistics_shift",
                number(distance(before_validation->statistics, now.statistics, RT_STATISTICS)), "order", digest));
}

void record_end(const RtModel *model) {
  Snapshot now = snapshot_of(model);
  print_record(json_pack("{ss so so}", "event", "end", "parameters", numbers(now.parameters, RT_PARAMETERS),
                         "statistics", numbers(now.statistics, RT_STATISTICS)));
}
