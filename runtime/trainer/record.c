#include "trainer/record.h"

#include "library/backend.h"
#include "library/failure.h"

#include <inttypes.h>
#include <jansson.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_VERSION = 2, FLOAT_DIGITS = 9 };

Snapshot snapshot_of(const RtModel *model) {
  Snapshot snapshot;
  rt_download(snapshot.parameters, rt_parameters(model), RT_PARAMETERS);
  rt_download(snapshot.gradients, rt_gradients(model), RT_PARAMETERS);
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
static double drift_of(const float *own, int count) {
  float first[RT_PARAMETERS];
  memcpy(first, own, count * sizeof *own);
  CHECK_MPI(MPI_Bcast(first, count, MPI_FLOAT, 0, MPI_COMM_WORLD));
  double drift = distance(first, own, count);
  if (isnan(drift)) drift = INFINITY; // a maximum may drop a NaN
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, &drift, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
  return drift;
}

static int compare_samples(const void *left, const void *right) { return *(const int *)left - *(const int *)right; }

// Among those of all ranks. Only rank 0 gets the answer.
static int distinct_samples(Drawn drawn) {
  size_t total = rt_rank() == 0 ? (size_t)drawn.count * rt_world_size() : 0;
  int *all = runtime_alloc((total + 1) * sizeof *all), count = 0;
  CHECK_MPI(MPI_Gather(drawn.samples, drawn.count, MPI_INT, all, drawn.count, MPI_INT, 0, MPI_COMM_WORLD));
  qsort(all, total, sizeof *all, compare_samples);
  for (size_t i = 0; i < total; i++) count += i == 0 || all[i] != all[i - 1];
  free(all);
  return count;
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

void record_step(const Recipe *recipe, const RtModel *model, const Snapshot *before, double loss, Drawn drawn) {
  Snapshot now = snapshot_of(model);
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, &loss, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));

  json_t *record = json_pack("{ss so}", "event", "step", "loss", number(loss / rt_world_size()));
  json_object_set_new(record, "gradient_norm", number(distance(NULL, now.gradients, RT_PARAMETERS)));
  json_object_set_new(record, "leftover_norm", number(distance(NULL, before->gradients, RT_PARAMETERS)));
  json_object_set_new(record, "update_norm", number(distance(before->parameters, now.parameters, RT_PARAMETERS)));
  json_object_set_new(record, "statistics_shift", number(distance(before->statistics, now.statistics, RT_STATISTICS)));
  json_object_set_new(record, "replica_drift", number(drift_of(now.parameters, RT_PARAMETERS)));
  json_object_set_new(record, "statistics_drift", number(drift_of(now.statistics, RT_STATISTICS)));
  json_object_set_new(record, "distinct_samples", json_integer(distinct_samples(drawn)));
  if (recipe->dump) json_object_set_new(record, "gradients", numbers(now.gradients, RT_PARAMETERS));
  print_record(record);
}

void record_epoch(const Recipe *recipe, const RtModel *model, const Snapshot *before_validation, double validation_loss,
                  Drawn drawn) {
  Snapshot now = snapshot_of(model);
  uint64_t order = 0;
  for (int i = 0; i < drawn.count; i++) order = random_mix(order ^ drawn.samples[i]);
  double left_out = 1 - (double)distinct_samples(drawn) / recipe->samples;
  char digest[sizeof order * 2 + 1];
  snprintf(digest, sizeof digest, "%016" PRIx64, order);
  print_record(json_pack("{ss so so ss sf}", "event", "epoch", "validation_loss", number(validation_loss),
                         "statistics_shift",
                         number(distance(before_validation->statistics, now.statistics, RT_STATISTICS)), "order",
                         digest, "left_out", left_out));
}

void record_end(const RtModel *model) {
  Snapshot now = snapshot_of(model);
  print_record(json_pack("{ss so so}", "event", "end", "parameters", numbers(now.parameters, RT_PARAMETERS),
                         "statistics", numbers(now.statistics, RT_STATISTICS)));
}
