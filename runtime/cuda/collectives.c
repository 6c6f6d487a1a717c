// Every collective of the CUDA back end, by NCCL.
#include "cuda/job.h"
#include "cuda/parts.h"
#include "library/failure.h"

#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK_NCCL(call) check_nccl(call, #call)
// For a call that only queues its work, and so may fail later.
#define QUEUE_NCCL(communicator, call) check_nccl(call, (communicator)->last_call = #call)

struct Communicator {
  ncclComm_t handle;
  int rank, size;
  const char *last_call;
  Communicator *next;
};

struct RtRequest {
  cudaEvent_t finished;
};

static Communicator *communicators; // all that exist
// NCCL moves only the device's memory, so the host's bytes pass through here.
static char *staging;
static size_t staging_size;

static void check_nccl(ncclResult_t result, const char *call) {
  if (result == ncclSuccess) return;
  const char *last = ncclGetLastError(NULL);
  runtime_fail("rank %d: %.*s: %s\nNCCL's last error: %s", rt_rank(), (int)strcspn(call, "("), call,
               ncclGetErrorString(result), last && *last ? last : "none; NCCL_DEBUG=INFO may say more");
}

void collectives_check(void) {
  for (const Communicator *each = communicators; each; each = each->next) {
    ncclResult_t queued;
    CHECK_NCCL(ncclCommGetAsyncError(each->handle, &queued));
    check_nccl(queued, each->last_call);
  }
}

static void set_variable(const char *name, const char *value) {
  if (setenv(name, value, 1) != 0) runtime_fail("cannot set %s", name);
}

static void configure_nccl(Placement placement, bool shares_gpus) {
  if (placement.local_size == placement.size) {
    set_variable("NCCL_SOCKET_IFNAME", "lo");
    set_variable("NCCL_NET", "Socket"); // not InfiniBand, nor a plug-in's network
    set_variable("NCCL_IB_DISABLE", "1");
    set_variable("NCCL_RAS_ENABLE", "0"); // its monitor listens on a fixed port
    unsetenv("NCCL_COMM_ID");
  }
  if (!shares_gpus) return;
  // NCCL refuses two ranks on one GPU, unless it takes them for different machines and joins them by sockets.
  char host[64];
  snprintf(host, sizeof host, "ranklint-rank-%d", placement.rank);
  set_variable("NCCL_HOSTID", host);
}

// NCCL connects, and CUDA loads a kernel, at the first use. Either can take seconds, which would look like a hang.
static void warm_up(Communicator *communicator) {
  float *buffer = rt_buffer_new(RT_PARAMETERS);
  char *bytes = runtime_alloc(communicator->size);
  rt_scale(buffer, RT_PARAMETERS, 0);
  communicator_all_reduce(communicator, buffer, RT_PARAMETERS, RT_AVERAGE);
  communicator_broadcast(communicator, buffer, RT_PARAMETERS, 0);
  communicator_gather(communicator, "", bytes, 1);
  free(bytes);
  rt_buffer_free(buffer);
}

static Communicator *communicator_of(ncclComm_t handle) {
  Communicator *communicator = runtime_alloc(sizeof(Communicator));
  *communicator = (Communicator){handle, .last_call = "connecting", .next = communicators};
  communicators = communicator;
  CHECK_NCCL(ncclCommUserRank(handle, &communicator->rank));
  CHECK_NCCL(ncclCommCount(handle, &communicator->size));
  warm_up(communicator);
  return communicator;
}

Communicator *collectives_start(Placement placement, bool shares_gpus) {
  configure_nccl(placement, shares_gpus);
  ncclUniqueId id = {0};
  ncclComm_t handle;
  if (placement.rank == 0) CHECK_NCCL(ncclGetUniqueId(&id));
  job_share_id(&id, sizeof id);
  CHECK_NCCL(ncclCommInitRank(&handle, placement.size, id, placement.rank));
  job_has_met();
  return communicator_of(handle);
}

void collectives_stop(void) {
  backend_free(staging);
  staging = NULL;
  staging_size = 0;
}

Communicator *communicator_split(Communicator *parent, int color) {
  ncclComm_t handle;
  stream_finish(overlap_stream); // NCCL splits only a communicator that is idle
  backend_synchronize();
  CHECK_NCCL(ncclCommSplit(parent->handle, color, parent->rank, &handle, NULL));
  return communicator_of(handle);
}

void communicator_free(Communicator *communicator) {
  stream_finish(overlap_stream);
  backend_synchronize();
  Communicator **link = &communicators;
  while (*link != communicator) link = &(*link)->next;
  *link = communicator->next;
  CHECK_NCCL(ncclCommDestroy(communicator->handle));
  free(communicator);
}

int communicator_rank(const Communicator *communicator) { return communicator->rank; }

int communicator_size(const Communicator *communicator) { return communicator->size; }

static void all_reduce_on(cudaStream_t stream, Communicator *communicator, float *buffer, int count,
                          RtReduction reduction) {
  ncclRedOp_t operation = reduction == RT_AVERAGE ? ncclAvg : ncclSum;
  QUEUE_NCCL(communicator, ncclAllReduce(buffer, buffer, count, ncclFloat, operation, communicator->handle, stream));
}

void communicator_all_reduce(Communicator *communicator, float *buffer, int count, RtReduction reduction) {
  all_reduce_on(compute_stream, communicator, buffer, count, reduction);
}

RtRequest *communicator_all_reduce_start(Communicator *communicator, float *buffer, int count, RtReduction reduction) {
  RtRequest *request = runtime_alloc(sizeof(RtRequest));
  cudaEvent_t input_ready;
  CHECK_CUDA(cudaEventCreateWithFlags(&input_ready, cudaEventDisableTiming));
  CHECK_CUDA(cudaEventCreateWithFlags(&request->finished, cudaEventDisableTiming));
  CHECK_CUDA(cudaEventRecord(input_ready, compute_stream));
  CHECK_CUDA(cudaStreamWaitEvent(overlap_stream, input_ready, 0));
  all_reduce_on(overlap_stream, communicator, buffer, count, reduction);
  CHECK_CUDA(cudaEventRecord(request->finished, overlap_stream));
  CHECK_CUDA(cudaEventDestroy(input_ready)); // CUDA keeps an event until its waiters have passed
  return request;
}

void rt_wait(RtRequest *request) {
  CHECK_CUDA(cudaStreamWaitEvent(compute_stream, request->finished, 0));
  CHECK_CUDA(cudaEventDestroy(request->finished));
  free(request);
}

void communicator_broadcast(Communicator *communicator, float *buffer, int count, int root) {
  QUEUE_NCCL(communicator, ncclBroadcast(buffer, buffer, count, ncclFloat, root, communicator->handle, compute_stream));
}

void communicator_gather(Communicator *communicator, const void *own, void *all, size_t size) {
  size_t total = size * communicator->size;
  if (total > staging_size) {
    if (staging) backend_free(staging);
    staging = backend_alloc(total);
    staging_size = total;
  }
  char *own_part = staging + size * communicator->rank;
  backend_upload(own_part, own, size);
  QUEUE_NCCL(communicator, ncclAllGather(own_part, staging, size, ncclChar, communicator->handle, compute_stream));
  backend_download(all, staging, total);
}
