// The stand-in's device: the host faults if it touches its memory, and a stream does its work as late as it may.
#include "library/failure.h"
#include "simulated.h"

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
  enum { RUN, COPY, SET, WAIT, COLLECTIVE } kind;
  Kernel kernel;
  Collective collective;
  struct CUevent_st awaited;
  void *to;
  const void *from;
  size_t size;
  int byte;
} Operation;

struct CUstream_st {
  Operation queue[QUEUE_SIZE];
  size_t queued, done;
};

static char *memory;
static size_t memory_used;
static int chosen_device;
static bool is_stuck; // in a collective that will never end

int simulated_device(void) { return chosen_device; }

bool simulated_is_on_device(const void *pointer) { return (uintptr_t)pointer - (uintptr_t)memory < memory_used; }

static void run_until(cudaStream_t stream, size_t position) {
  while (!is_stuck && stream->done < position) {
    const Operation *next = &stream->queue[stream->done++ % QUEUE_SIZE];
    switch (next->kind) {
    case RUN: // backwards, since no element may count on the order of a loop
      for (int i = next->kernel.count - 1; i >= 0; i--) kernel_element(&next->kernel, i);
      break;
    case COPY: memcpy(next->to, next->from, next->size); break;
    case SET: memset(next->to, next->byte, next->size); break;
    case COLLECTIVE: is_stuck = !simulated_perform(&next->collective); break;
    case WAIT: run_until(next->awaited.stream, next->awaited.position); break;
    }
  }
}

static void advance(cudaStream_t stream, size_t position) {
  if (stream->done == position) return;
  mprotect(memory, MEMORY_SIZE, PROT_READ | PROT_WRITE);
  run_until(stream, position);
  mprotect(memory, MEMORY_SIZE, PROT_NONE);
}

static cudaError_t enqueue(cudaStream_t stream, Operation operation) {
  if (stream->queued - stream->done == QUEUE_SIZE) advance(stream, stream->done + 1);
  stream->queue[stream->queued++ % QUEUE_SIZE] = operation;
  return cudaSuccess;
}

void simulated_enqueue(cudaStream_t stream, Collective collective) {
  enqueue(stream, (Operation){COLLECTIVE, .collective = collective});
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

cudaError_t cudaDriverGetVersion(int *driverVersion) {
  *driverVersion = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetLastError(void) { return cudaSuccess; }

cudaError_t cudaSetDevice(int device) {
  int count;
  cudaGetDeviceCount(&count);
  chosen_device = device;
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

cudaError_t cudaFree(void *devPtr) { return simulated_is_on_device(devPtr) ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
  return enqueue(stream, (Operation){SET, .to = devPtr, .size = count, .byte = value});
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream) {
  if (simulated_is_on_device(dst) != (kind == cudaMemcpyHostToDevice) ||
      simulated_is_on_device(src) != (kind == cudaMemcpyDeviceToHost))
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

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  advance(stream, stream->queued);
  return is_stuck ? cudaErrorNotReady : cudaSuccess;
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
// NOLINTEND(misc-unused-parameters)
