// The common part of MPI.
#pragma once

#include <stddef.h>

#define MPI_VERSION 3
#define MPI_SUBVERSION 1
#define MPI_MAX_PROCESSOR_NAME 256
#define MPI_MAX_ERROR_STRING 256
#define MPI_IN_PLACE ((void *)1)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)

typedef int MPI_Comm, MPI_Datatype, MPI_Op, MPI_Request, MPI_Group, MPI_Info, MPI_Win, MPI_File;
typedef long MPI_Aint, MPI_Offset;
typedef struct { int MPI_SOURCE, MPI_TAG, MPI_ERROR; } MPI_Status;

enum {
  MPI_SUCCESS, MPI_COMM_WORLD, MPI_COMM_SELF, MPI_COMM_NULL, MPI_REQUEST_NULL, MPI_INFO_NULL, MPI_DATATYPE_NULL,
  MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUM, MPI_MAX, MPI_MIN, MPI_PROD, MPI_LAND, MPI_LOR,
  MPI_BYTE, MPI_CHAR, MPI_INT, MPI_UNSIGNED, MPI_LONG, MPI_UNSIGNED_LONG, MPI_LONG_LONG, MPI_FLOAT, MPI_DOUBLE
};

#ifdef __cplusplus
#define __MPI(name) template <class... A> int MPI_##name(A...);
#else
#define __MPI(name) int MPI_##name();
#endif

double MPI_Wtime(void);
// clang-format off
__MPI(Init) __MPI(Init_thread) __MPI(Finalize) __MPI(Abort) __MPI(Error_string) __MPI(Get_processor_name)
__MPI(Comm_rank) __MPI(Comm_size) __MPI(Comm_dup) __MPI(Comm_split) __MPI(Comm_free)
__MPI(Barrier) __MPI(Bcast) __MPI(Reduce) __MPI(Allreduce) __MPI(Iallreduce) __MPI(Gather) __MPI(Gatherv)
__MPI(Allgather) __MPI(Allgatherv) __MPI(Scatter) __MPI(Scatterv) __MPI(Alltoall)
__MPI(Send) __MPI(Recv) __MPI(Isend) __MPI(Irecv) __MPI(Sendrecv) __MPI(Wait) __MPI(Waitall) __MPI(Test)
