#include "trainer/record.h"

#include "library/failure.h"
#include "library/group.h"
#include "library/layout.h"
#include "trainer/json_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECORD_VERSION = 2 };

// What one rank tells the others of a step or a validation pass.
typedef struct {
  Snapshot before, now;
  double loss;
} Account;

static Communicator *measurements;

Snapshot snapshot_of(const RtModel *model) {
  Snapshot snapshot;
  rt_download(snapshot.parameters, rt_parameters(model), RT_PARAMETERS);
  rt_download(snapshot.gradients, rt_gradients(model), RT_PARAMETERS);
  rt_download(snapshot.statistics, rt_statistics(model), RT_STATISTICS);
  return snapshot;
}

void read_masks(const RtModel *model, int *masks, int count) {
  float *factors = runtime_alloc(sizeof(float) * count * RT_HIDDEN);
  rt_download(factors, rt_dropout_factors(model), count * RT_HIDDEN);
  for (int row = 0; row < count; row++) {
    masks[row] = 0;
    for (int unit = 0; unit < RT_HIDDEN; unit++) masks[row] |= (factors[row * RT_HIDDEN + unit] != 0) << unit;
  }
  free(factors);
}

// The caller frees the result.
static void *gather(const void *own, size_t size) {
  void *all = runtime_alloc(size * rt_world_size());
  communicator_gather(measurements, own, all, size);
  return all;
}

static void take_part(Snapshot *whole, const Snapshot *own, int part, int parts) {
  for (int i = 0; i < RT_PARAMETERS; i++) {
    if (parameter_holder(i, parts) != part) continue;
    whole->parameters[i] = own->parameters[i];
    whole->gradients[i] = own->gradients[i];
  }
  for (int i = 0; i < RT_STATISTICS; i++)
    if (statistic_holder(i, parts) == part) whole->statistics[i] = own->statistics[i];
}

// Rank 0 gets one for each replica, with its parts put together. `before` may be NULL.
static Account *gather_accounts(const Recipe *recipe, const RtModel *model, const Snapshot *before, double loss) {
  Account own = {.now = snapshot_of(model), .loss = loss};
  if (before) own.before = *before;
  Account *accounts = gather(&own, sizeof own);
  int parts = recipe->tensor_parallel;
  for (int rank = 0; rt_rank() == 0 && rank < rt_world_size(); rank++) {
    Account *whole = &accounts[rank / parts]; // its first owner has been read by now
    if (rank % parts == 0) *whole = accounts[rank];
    take_part(&whole->before, &accounts[rank].before, rank % parts, parts);
    take_part(&whole->now, &accounts[rank].now, rank % parts, parts);
  }
  return accounts;
}

// From the origin, where `from` is NULL.
static double distance(const float *from, const float *to, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += pow((double)to[i] - (from ? from[i] : 0), 2);
  return sqrt(sum);
}

// fmax would drop a NaN.
static double farther(double one, double other) { return isnan(other) ? INFINITY : fmax(one, other); }

static int compare_numbers(const void *left, const void *right) { return *(const int *)left - *(const int *)right; }

// Among those of all ranks. Only rank 0 gets the answer.
static int count_distinct(const int *own, int own_count) {
  int *all = gather(own, own_count * sizeof *own), count = 0;
  size_t total = rt_rank() == 0 ? (size_t)own_count * rt_world_size() : 0;
  qsort(all, total, sizeof *all, compare_numbers);
  for (size_t i = 0; i < total; i++) count += i == 0 || all[i] != all[i - 1];
  free(all);
  return count;
}

void record_start(const Recipe *recipe, const RtModel *model) {
  measurements = communicator_split(rt_world()->values, 0);
  Account *accounts = gather_accounts(recipe, model, NULL, 0);
  if (rt_rank() == 0) {
    line_start("start");
    line_integer("version", RECORD_VERSION);
    line_text("backend", backend_name());
    line_text("device", backend_device());
    line_integer("ranks", rt_world_size());
    if (recipe->dump) line_numbers("parameters", accounts->now.parameters, RT_PARAMETERS);
    line_end();
  }
  free(accounts);
}

void record_batch(const Recipe *recipe, RtBatch batch, unsigned dropout_seed) {
  if (!recipe->dump || rt_rank() != 0) return;
  line_start("batch");
  line_open("samples", '[');
  for (int row = 0; row < recipe->batch; row++) {
    float features[RT_FEATURES], kept[RT_HIDDEN];
    int label = rt_sample(batch.samples[row], features);
    for (int unit = 0; unit < RT_HIDDEN; unit++)
      kept[unit] = dropout_factor((float)recipe->dropout, dropout_seed, batch.dropout_keys[row], unit);
    line_open(NULL, '{');
    line_integer("number", batch.samples[row]);
    line_numbers("features", features, RT_FEATURES);
    line_integer("label", label);
    line_integer("weight", !batch.is_padding[row]);
    line_numbers("dropout_factors", kept, RT_HIDDEN);
    line_close('}');
  }
  line_close(']');
  line_end();
}

static void print_step(const Recipe *recipe, const Account *accounts, int distinct_samples, int distinct_masks,
                       unsigned step) {
  const Snapshot *before = &accounts->before, *now = &accounts->now;
  int replicas = rt_world_size() / recipe->tensor_parallel;
  double loss = 0, replica_drift = 0, statistics_drift = 0;
  for (const Account *other = accounts; other < accounts + replicas; other++) {
    loss += other->loss;
    replica_drift = farther(replica_drift, distance(now->parameters, other->now.parameters, RT_PARAMETERS));
    statistics_drift = farther(statistics_drift, distance(now->statistics, other->now.statistics, RT_STATISTICS));
  }
  line_start("step");
  line_number("loss", loss / replicas);
  line_number("gradient_norm", distance(NULL, now->gradients, RT_PARAMETERS));
  line_number("leftover_norm", distance(NULL, before->gradients, RT_PARAMETERS));
  line_number("update_norm", distance(before->parameters, now->parameters, RT_PARAMETERS));
  line_number("statistics_shift", distance(before->statistics, now->statistics, RT_STATISTICS));
  line_number("replica_drift", replica_drift);
  line_number("statistics_drift", statistics_drift);
  line_integer("distinct_samples", distinct_samples);
  line_integer("distinct_masks", distinct_masks);
  if (recipe->dump || step == 0) line_numbers("gradients", now->gradients, RT_PARAMETERS);
  line_end();
}

void record_step(const Recipe *recipe, const RtModel *model, const Snapshot *before, double loss, Drawn drawn,
                 unsigned step) {
  Account *accounts = gather_accounts(recipe, model, before, loss);
  int distinct_samples = count_distinct(drawn.samples, drawn.count),
      distinct_masks = count_distinct(drawn.masks, drawn.count);
  if (rt_rank() == 0) print_step(recipe, accounts, distinct_samples, distinct_masks, step);
  free(accounts);
}

void record_epoch(const Recipe *recipe, const RtModel *model, const Snapshot *before_validation, double validation_loss,
                  Drawn drawn) {
  Account *accounts = gather_accounts(recipe, model, before_validation, validation_loss);
  int distinct_samples = count_distinct(drawn.samples, drawn.count);
  uint64_t order = 0;
  for (int i = 0; i < drawn.count; i++) order = random_mix(order ^ drawn.samples[i]);
  char digest[sizeof order * 2 + 1];
  snprintf(digest, sizeof digest, "%016" PRIx64, order);
  if (rt_rank() == 0) {
    line_start("epoch");
    line_number("validation_loss", validation_loss);
    line_number("statistics_shift", distance(accounts->before.statistics, accounts->now.statistics, RT_STATISTICS));
    line_text("order", digest);
    line_number("left_out", 1 - (double)distinct_samples / recipe->samples);
    line_end();
  }
  free(accounts);
}

void record_end(const Recipe *recipe, const RtModel *model) {
  Account *accounts = gather_accounts(recipe, model, NULL, 0);
  if (rt_rank() == 0) {
    line_start("end");
    line_numbers("parameters", accounts->now.parameters, RT_PARAMETERS);
    line_numbers("statistics", accounts->now.statistics, RT_STATISTICS);
    line_end();
  }
  free(accounts);
  communicator_free(measurements);
}
