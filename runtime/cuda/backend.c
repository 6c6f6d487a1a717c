// Kernels on a CUDA stream, and collectives by NCCL. MPI only introduces the ranks to each other.
// This has been compiled, but never run on a GPU; `make gpu-test` does that.
#include "library/backend.h"

#include "cuda/launch.h"
#include "library/failure.h"

#include <mpi.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK_CUDA(call) check_cuda(call, #call)
#define CHECK_NCCL(call) check_nccl(call, #call)

struct RtRequest {
  cudaEvent_t finished;
};

// Only rt_all_reduce_start uses the second stream, so that kernels can overlap its work.
static cudaStream_t compute_stream, overlap_stream;
static ncclComm_t communicator;
static struct cudaDeviceProp device_properties;

static void check_cuda(cudaError_t result, const char *call) {
  if (result != cudaSuccess) runtime_fail("rank %d: %s: %s", rt_rank(), call, cudaGetErrorString(result));
}

static void check_nccl(ncclResult_t result, const char *call) {
  if (result != ncclSuccess) runtime_fail("rank %d: %s: %s", rt_rank(), call, ncclGetErrorString(result));
}

const char *backend_name(void) { return "cuda"; }

const char *backend_problem(void) {
  static char problem[256];
  int devices = 0;
  cudaError_t result = cudaGetDeviceCount(&devices);
  if (result == cudaSuccess && devices > 0) return NULL;
  snprintf(problem, sizeof problem, "no usable GPU (%s)",
           cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result));
  return problem;
}

static void choose_device(void) {
  MPI_Comm machine;
  int local_rank, local_size, devices;
  CHECK_MPI(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rt_rank(), MPI_INFO_NULL, &machine));
  CHECK_MPI(MPI_Comm_rank(machine, &local_rank));
  CHECK_MPI(MPI_Comm_size(machine, &local_size));
  CHECK_MPI(MPI_Comm_free(&machine));
  CHECK_CUDA(cudaGetDeviceCount(&devices));
  CHECK_CUDA(cudaSetDevice(local_rank % devices));
  CHECK_CUDA(cudaGetDeviceProperties(&device_properties, local_rank % devices));
  if (local_size <= devices) return;

  // NCCL refuses two ranks on one GPU, unless it takes them for different machines and joins them by sockets.
  char host[64];
  snprintf(host, sizeof host, "ranklint-rank-%d", rt_rank());
  if (setenv("NCCL_HOSTID", host, 1) != 0) runtime_fail("cannot set NCCL_HOSTID");
}

// NCCL connects, and CUDA loads a kernel, at the first use. Either can take seconds, which would look like a hang.
static void warm_up(void) {
  float *buffer = rt_buffer_new(RT_PARAMETERS);
  rt_scale(buffer, RT_PARAMETERS, 0);
  rt_all_reduce(buffer, RT_PARAMETERS, RT_AVERAGE);
  rt_broadcast(buffer, RT_PARAMETERS, 0);
  backend_synchronize();
  rt_buffer_free(buffer);
}

void backend_start(void) {
  choose_device();
  CHECK_CUDA(cudaStreamCreateWithFlags(&compute_stream, cudaStreamNonBlocking));
  CHECK_CUDA(cudaStreamCreateWithFlags(&overlap_stream, cudaStreamNonBlocking));
  ncclUniqueId id = {0};
  if (rt_rank() == 0) CHECK_NCCL(ncclGetUniqueId(&id));
  CHECK_MPI(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD));
  CHECK_NCCL(ncclCommInitRank(&communicator, rt_world_size(), id, rt_rank()));
  warm_up();
}

void backend_stop(void) {
  CHECK_CUDA(cudaStreamSynchronize(overlap_stream));
  backend_synchronize();
  CHECK_NCCL(ncclCommDestroy(communicator));
  CHECK_CUDA(cudaStreamDestroy(overlap_stream));
  CHECK_CUDA(cudaStreamDestroy(compute_stream));
}

const char *backend_device(void) { return device_properties.name; }

void *backend_alloc(size_t size) {
  void *memory;
  CHECK_CUDA(cudaMalloc(&memory, size));
  CHECK_CUDA(cudaMemsetAsync(memory, 0, size, compute_stream));
  return memory;
}

void backend_free(void *memory) {
  backend_synchronize();
  CHECK_CUDA(cudaFree(memory));
}

void backend_upload(void *device, const void *host, size_t size) {
  CHECK_CUDA(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, compute_stream));
  backend_synchronize();
}

void backend_download(void *host, const void *device, size_t size) {
  CHECK_CUDA(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, compute_stream));
  backend_synchronize();
}

void backend_run(Kernel kernel) { CHECK_CUDA(launch_kernel(&kernel, compute_stream)); }

void backend_synchronize(void) {
  CHECK_CUDA(cudaStreamSynchronize(compute_stream));
  ncclResult_t earlier_collectives;
  CHECK_NCCL(ncclCommGetAsyncError(communicator, &earlier_collectives));
  CHECK_NCCL(earlier_collectives);
}

static void all_reduce_on(cudaStream_t stream, float *buffer, int count, RtReduction reduction) {
  ncclRedOp_t operation = reduction == RT_AVERAGE ? ncclAvg : ncclSum;
  CHECK_NCCL(ncclAllReduce(buffer, buffer, count, ncclFloat, operation, communicator, stream));
}

void rt_all_reduce(float *buffer, int count, RtReduction reduction) {
  all_reduce_on(compute_stream, buffer, count, reduction);
}

RtRequest *rt_all_reduce_start(float *buffer, int count, RtReduction reduction) {
  RtRequest *request = runtime_alloc(sizeof(RtRequest));
  cudaEvent_t input_ready;
  CHECK_CUDA(cudaEventCreateWithFlags(&input_ready, cudaEventDisableTiming));
  CHECK_CUDA(cudaEventCreateWithFlags(&request->finished, cudaEventDisableTiming));
  CHECK_CUDA(cudaEventRecord(input_ready, compute_stream));
  CHECK_CUDA(cudaStreamWaitEvent(overlap_stream, input_ready, 0));
  all_reduce_on(overlap_stream, buffer, count, reduction);
  CHECK_CUDA(cudaEventRecord(request->finished, overlap_stream));
  CHECK_CUDA(cudaEventDestroy(input_ready)); // CUDA keeps an event until its waiters have passed
  return request;
}

void rt_wait(RtRequest *request) {
  CHECK_CUDA(cudaStreamWaitEvent(compute_stream, request->finished, 0));
  CHECK_CUDA(cudaEventDestroy(request->finished));
  free(request);
}

void rt_broadcast(float *buffer, int count, int root) {
  CHECK_NCCL(ncclBroadcast(buffer, buffer, count, ncclFloat, root, communicator, compute_stream));
}
