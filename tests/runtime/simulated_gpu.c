// A stand-in for the CUDA and NCCL calls of runtime/cuda/backend.c. It proves nothing about a real GPU, but is strict
// where a CPU is forgiving: the host faults if it touches device memory, and a stream does its work as late as it may.
#include "cuda/launch.h"
#include "library/failure.h"

#include <mpi.h>
#include <nccl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MEMORY_SIZE = 1 << 20, ALIGNMENT = 256, QUEUE_SIZE = 256, UNINITIALISED_BYTE = 0xFF };

// A point in a stream: it is reached once the stream has done that many operations.
struct CUevent_st {
  cudaStream_t stream;
  size_t position;
};

typedef struct {
  enum { RUN, COPY, SET, WAIT, ALL_REDUCE, BROADCAST } kind;
  Kernel kernel;
  struct CUevent_st awaited;
  void *to;
  const void *from;
  size_t size;
  int argument; // the byte to set, the reduction, or the root
} Operation;

struct CUstream_st {
  Operation queue[QUEUE_SIZE];
  size_t queued, done;
};

static char *memory;
static size_t memory_used;

static bool is_on_device(const void *pointer) { return (uintptr_t)pointer - (uintptr_t)memory < memory_used; }

static void all_reduce(float *values, int count, ncclRedOp_t reduction) {
  CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD));
  for (int i = 0; reduction == ncclAvg && i < count; i++) values[i] /= (float)rt_world_size();
}

static void advance(cudaStream_t stream, size_t position) {
  while (stream->done < position) {
    const Operation *next = &stream->queue[stream->done++ % QUEUE_SIZE];
    if (next->kind == WAIT) advance(next->awaited.stream, next->awaited.position);
    mprotect(memory, MEMORY_SIZE, PROT_READ | PROT_WRITE);
    switch (next->kind) {
    case RUN: // backwards, since no element may count on the order of a loop
      for (int i = next->kernel.count - 1; i >= 0; i--) kernel_element(&next->kernel, i);
      break;
    case COPY: memcpy(next->to, next->from, next->size); break;
    case SET: memset(next->to, next->argument, next->size); break;
    case ALL_REDUCE: all_reduce(next->to, (int)next->size, next->argument); break;
    case BROADCAST: CHECK_MPI(MPI_Bcast(next->to, (int)next->size, MPI_FLOAT, next->argument, MPI_COMM_WORLD)); break;
    case WAIT: break;
    }
    mprotect(memory, MEMORY_SIZE, PROT_NONE);
  }
}

static cudaError_t enqueue(cudaStream_t stream, Operation operation) {
  if (stream->queued - stream->done == QUEUE_SIZE) advance(stream, stream->done + 1);
  stream->queue[stream->queued++ % QUEUE_SIZE] = operation;
  return cudaSuccess;
}

cudaError_t launch_kernel(const Kernel *kernel, cudaStream_t stream) {
  return enqueue(stream, (Operation){RUN, .kernel = *kernel});
}

// The parameters keep the names that NVIDIA's headers give them, and many are of no use here.
// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

cudaError_t cudaGetDeviceCount(int *count) {
  const char *chosen = getenv("SIMULATED_GPUS");
  *count = chosen ? (int)strtol(chosen, NULL, 10) : 1;
  return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
  int count;
  cudaGetDeviceCount(&count);
  return device < count ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
  *prop = (struct cudaDeviceProp){.name = "simulated GPU"};
  return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorNoDevice ? "no device" : "simulated error";
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
  if (!memory) {
    memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) runtime_fail("cannot map the simulated GPU's memory");
    memset(memory, UNINITIALISED_BYTE, MEMORY_SIZE);
    mprotect(memory, MEMORY_SIZE, PROT_NONE);
  }
  if (size > MEMORY_SIZE - memory_used) return cudaErrorMemoryAllocation;
  *devPtr = memory + memory_used;
  memory_used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr) { return is_on_device(devPtr) ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
  return enqueue(stream, (Operation){SET, .to = devPtr, .size = count, .argument = value});
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream) {
  if (is_on_device(dst) != (kind == cudaMemcpyHostToDevice) || is_on_device(src) != (kind == cudaMemcpyDeviceToHost))
    return cudaErrorInvalidValue;
  return enqueue(stream, (Operation){COPY, .to = dst, .from = src, .size = count});
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
  *pStream = runtime_alloc(sizeof **pStream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  free(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  advance(stream, stream->queued);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return enqueue(stream, (Operation){WAIT, .awaited = *event});
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  *event = runtime_alloc(sizeof **event);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = (struct CUevent_st){stream, stream->queued};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  free(event);
  return cudaSuccess;
}

static const ncclUniqueId THE_ID = {"made on rank 0"};

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
  *uniqueId = THE_ID;
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank) {
  return strcmp(commId.internal, THE_ID.internal) == 0 ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) { return ncclSuccess; }

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) { return *asyncError = ncclSuccess; }

const char *ncclGetErrorString(ncclResult_t result) { return "simulated error"; }

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  if (sendbuff != recvbuff || !is_on_device(recvbuff) || datatype != ncclFloat) return ncclInvalidArgument;
  enqueue(stream, (Operation){ALL_REDUCE, .to = recvbuff, .size = count, .argument = op});
  return ncclSuccess;
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  if (sendbuff != recvbuff || !is_on_device(recvbuff) || datatype != ncclFloat) return ncclInvalidArgument;
  enqueue(stream, (Operation){BROADCAST, .to = recvbuff, .size = count, .argument = root});
  return ncclSuccess;
}
// NOLINTEND(misc-unused-parameters)
