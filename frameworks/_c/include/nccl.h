// The common part of NCCL.
#pragma once

#include <cuda_runtime.h>

#define NCCL_MAJOR 2
#define NCCL_MINOR 20
#define NCCL_PATCH 0
#define NCCL_VERSION(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))
#define NCCL_VERSION_CODE NCCL_VERSION(NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH)

typedef int ncclResult_t;
enum { ncclSuccess };
typedef struct ncclComm *ncclComm_t;
typedef struct { char internal[128]; } ncclUniqueId;
typedef enum { ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg, ncclNumOps } ncclRedOp_t;
typedef enum {
  ncclInt8, ncclUint8, ncclInt32, ncclUint32, ncclInt64, ncclUint64, ncclFloat16, ncclFloat32, ncclFloat64,
  ncclBfloat16, ncclNumTypes,
  ncclChar = ncclInt8, ncclInt = ncclInt32, ncclHalf = ncclFloat16, ncclFloat = ncclFloat32, ncclDouble = ncclFloat64
} ncclDataType_t;

const char *ncclGetErrorString(ncclResult_t);
// clang-format off
__STATUS(ncclGetUniqueId) __STATUS(ncclCommInitRank) __STATUS(ncclCommInitAll) __STATUS(ncclCommDestroy)
__STATUS(ncclCommCount) __STATUS(ncclCommUserRank) __STATUS(ncclGroupStart) __STATUS(ncclGroupEnd)
__STATUS(ncclAllReduce) __STATUS(ncclReduce) __STATUS(ncclReduceScatter) __STATUS(ncclAllGather)
__STATUS(ncclBroadcast) __STATUS(ncclBcast) __STATUS(ncclSend) __STATUS(ncclRecv)
