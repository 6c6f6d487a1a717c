#include "library/failure.h"
#include "library/random.h"
#include "ranklint_runtime.h"

#include <stdlib.h>

struct RtSampler {
  int sample_count, batch_per_rank, shard, shard_count;
  bool keeps_remainder;
  int order[];
};

RtSampler *rt_group_sampler_new(const RtGroup *group, int sample_count, int batch_per_rank) {
  int ranks = rt_group_size(group);
  if (batch_per_rank < 1 || sample_count / ranks < batch_per_rank)
    runtime_fail("%d samples do not fill a batch of %d on each of %d ranks", sample_count, batch_per_rank, ranks);
  RtSampler *sampler = runtime_alloc(sizeof(RtSampler) + sample_count * sizeof(int));
  sampler->sample_count = sample_count;
  sampler->batch_per_rank = batch_per_rank;
  rt_sampler_set_shard(sampler, rt_group_rank(group), ranks);
  rt_sampler_set_epoch(sampler, 0);
  return sampler;
}

RtSampler *rt_sampler_new(int sample_count, int batch_per_rank) {
  return rt_group_sampler_new(rt_world(), sample_count, batch_per_rank);
}

void rt_sampler_free(RtSampler *sampler) { free(sampler); }

void rt_sampler_set_shard(RtSampler *sampler, int shard, int shard_count) {
  if (shard < 0 || shard >= shard_count) runtime_fail("there is no shard %d among %d", shard, shard_count);
  sampler->shard = shard;
  sampler->shard_count = shard_count;
}

void rt_sampler_keep_remainder(RtSampler *sampler) { sampler->keeps_remainder = true; }

void rt_sampler_set_epoch(RtSampler *sampler, int epoch) {
  for (int i = 0; i < sampler->sample_count; i++) {
    int other = (int)(random_bits(STREAM_ORDER, epoch, i) % (i + 1));
    sampler->order[i] = sampler->order[other];
    sampler->order[other] = i;
  }
}

int rt_sampler_batch_count(const RtSampler *sampler) {
  int batches = sampler->sample_count / sampler->batch_per_rank;
  return batches / sampler->shard_count + (sampler->keeps_remainder && sampler->shard < batches % sampler->shard_count);
}

const int *rt_sampler_batch(const RtSampler *sampler, int batch) {
  if (batch < 0 || batch >= rt_sampler_batch_count(sampler))
    runtime_fail("there is no batch %d in an epoch of %d", batch, rt_sampler_batch_count(sampler));
  return sampler->order + (batch * sampler->shard_count + sampler->shard) * sampler->batch_per_rank;
}
