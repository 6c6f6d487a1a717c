// The stand-in's NCCL. As in the real one, an id is an address at which its maker listens; here it is a Unix socket's.
// It refuses what NCCL refuses, and also calls that do not match, whose result NCCL leaves undefined.
#include "library/failure.h"
#include "simulated.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { FAULTY_CALL = 20 };

// Rank 0 has a socket to each other rank, and passes on what they send. They have only peers[0].
struct ncclComm {
  int rank, size;
  ncclResult_t error;
  int peers[];
};

typedef struct {
  socklen_t length;
  struct sockaddr_un name;
} Address;
_Static_assert(sizeof(Address) <= sizeof(ncclUniqueId), "an id holds an address");

static int listener = -1;
static char last_error[256];

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static ncclResult_t refuse(ncclResult_t result, const char *why) {
  snprintf(last_error, sizeof last_error, "%s", why);
  return result;
}

static bool sends(int peer, const void *bytes, size_t size) {
  return send(peer, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receives(int peer, void *bytes, size_t size) {
  return recv(peer, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

// Returns every rank's part, or NULL if one is gone.
static void *exchange(ncclComm_t comm, CollectiveKind kind, const void *own, size_t size) {
  char *all = runtime_alloc(size * comm->size);
  size_t call[] = {kind, size}, other[2];
  bool is_whole = true;
  if (comm->rank == 0) {
    memcpy(all, own, size);
    for (int rank = 1; rank < comm->size && is_whole; rank++) {
      is_whole = receives(comm->peers[rank], other, sizeof other);
      if (is_whole && memcmp(call, other, sizeof call) != 0) runtime_fail("the ranks' NCCL calls do not match");
      is_whole = is_whole && receives(comm->peers[rank], all + rank * size, size);
    }
    for (int rank = 1; rank < comm->size && is_whole; rank++)
      is_whole = sends(comm->peers[rank], all, size * comm->size);
  } else {
    is_whole = sends(comm->peers[0], call, sizeof call) && sends(comm->peers[0], own, size) &&
               receives(comm->peers[0], all, size * comm->size);
  }
  if (is_whole) return all;
  free(all);
  comm->error = refuse(ncclRemoteError, "connection closed by remote peer");
  return NULL;
}

static void reduce(const Collective *call, const float *all) {
  int ranks = call->communicator->size;
  size_t count = call->size / sizeof(float);
  for (size_t i = 0; i < count; i++) {
    float sum = 0;
    for (int rank = 0; rank < ranks; rank++) sum += all[rank * count + i];
    ((float *)call->buffer)[i] = call->argument == ncclAvg ? sum / (float)ranks : sum;
  }
}

bool simulated_perform(const Collective *collective) {
  ncclComm_t comm = collective->communicator;
  char *buffer = collective->buffer;
  size_t size = collective->size;
  char *all = exchange(comm, collective->kind, buffer + (collective->kind == ALL_GATHER ? comm->rank * size : 0), size);
  if (!all) return false;
  if (collective->kind == ALL_REDUCE) reduce(collective, (const float *)all);
  if (collective->kind == BROADCAST) memcpy(buffer, all + collective->argument * size, size);
  if (collective->kind == ALL_GATHER) memcpy(buffer, all, size * comm->size);
  free(all);
  return true;
}

static ncclResult_t connect_ranks(ncclComm_t comm, const ncclUniqueId *id) {
  if (comm->rank == 0) {
    for (int count = 1; count < comm->size; count++) {
      int peer = accept(listener, NULL, NULL), rank;
      if (!receives(peer, &rank, sizeof rank)) return refuse(ncclRemoteError, "a rank left while it connected");
      comm->peers[rank] = peer;
    }
    return ncclSuccess;
  }
  Address address;
  memcpy(&address, id, sizeof address);
  comm->peers[0] = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(comm->peers[0], (struct sockaddr *)&address.name, address.length) != 0 ||
      !sends(comm->peers[0], &comm->rank, sizeof comm->rank))
    return refuse(ncclSystemError, "nobody listens at the id's address");
  return ncclSuccess;
}

static ncclResult_t check_gpus(ncclComm_t comm) {
  char own[64] = "";
  snprintf(own, sizeof own, "%s %d", setting("NCCL_HOSTID"), simulated_device());
  char *all = exchange(comm, MEETING, own, sizeof own);
  if (!all) return comm->error;
  int users = 0;
  for (int rank = 0; rank < comm->size; rank++) users += strcmp(all + rank * sizeof own, own) == 0;
  free(all);
  return users == 1 ? ncclSuccess : refuse(ncclInvalidUsage, "Duplicate GPU detected");
}

static ncclResult_t join(ncclComm_t *result, int size, const ncclUniqueId *id, int rank) {
  ncclComm_t comm = *result = runtime_alloc(sizeof(struct ncclComm) + size * sizeof(int));
  comm->rank = rank;
  comm->size = size;
  ncclResult_t outcome = connect_ranks(comm, id);
  return outcome == ncclSuccess ? check_gpus(comm) : outcome;
}

// The parameters keep the names that NVIDIA's header gives them, and some are of no use here.
// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
  Address address = {sizeof address.name, {.sun_family = AF_UNIX}};
  struct sockaddr *name = (struct sockaddr *)&address.name;
  if (listener >= 0) close(listener);
  listener = socket(AF_UNIX, SOCK_STREAM, 0);
  // Given no name, Linux picks one.
  if (bind(listener, name, sizeof(sa_family_t)) != 0 || listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, name, &address.length) != 0)
    return refuse(ncclSystemError, "cannot listen");
  memcpy(uniqueId, &address, sizeof address);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank) {
  if (*setting("SIMULATED_LOG"))
    fprintf(stderr, "joins: rank %d of %d, GPU %d, interface '%s'\n", rank, nranks, simulated_device(),
            setting("NCCL_SOCKET_IFNAME"));
  return join(comm, nranks, &commId, rank);
}

ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm, ncclConfig_t *config) {
  struct {
    int color, key;
    ncclUniqueId id;
  } own = {color, key, {""}}, *all;
  ncclResult_t outcome = ncclGetUniqueId(&own.id);
  if (outcome != ncclSuccess) return outcome;
  all = exchange(comm, MEETING, &own, sizeof own);
  if (!all) return comm->error;
  int size = 0, rank = 0, first = comm->rank;
  for (int other = 0; other < comm->size; other++) {
    if (all[other].color != color) continue;
    size++;
    rank += all[other].key < key;
    if (all[other].key < all[first].key) first = other;
  }
  outcome = join(newcomm, size, &all[first].id, rank);
  free(all);
  return outcome;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  for (int rank = 0; rank < comm->size; rank++)
    if (comm->peers[rank]) close(comm->peers[rank]);
  free(comm);
  return ncclSuccess;
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank) {
  *rank = comm->rank;
  return ncclSuccess;
}

ncclResult_t ncclCommCount(ncclComm_t comm, int *count) {
  *count = comm->size;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) {
  *asyncError = comm->error;
  return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote process exited" : "simulated error";
}

const char *ncclGetLastError(ncclComm_t comm) { return last_error; }

static ncclResult_t queue(cudaStream_t stream, bool is_as_expected, Collective collective) {
  if (!is_as_expected || !simulated_is_on_device(collective.buffer))
    return refuse(ncclInvalidArgument, "the stand-in works in place, on the device's memory");
  simulated_enqueue(stream, collective);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  static int calls;
  if (++calls == FAULTY_CALL && rt_rank() == rt_world_size() - 1) {
    if (strcmp(setting("SIMULATED_FAULT"), "refused") == 0) return refuse(ncclSystemError, "the simulated fault");
    if (strcmp(setting("SIMULATED_FAULT"), "dies") == 0) raise(SIGKILL);
  }
  return queue(stream, sendbuff == recvbuff && datatype == ncclFloat,
               (Collective){ALL_REDUCE, comm, recvbuff, count * sizeof(float), op});
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return queue(stream, sendbuff == recvbuff && datatype == ncclFloat,
               (Collective){BROADCAST, comm, recvbuff, count * sizeof(float), root});
}

ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t sendcount, ncclDataType_t datatype,
                           ncclComm_t comm, cudaStream_t stream) {
  return queue(stream, sendbuff == (char *)recvbuff + comm->rank * sendcount && datatype == ncclChar,
               (Collective){ALL_GATHER, comm, recvbuff, sendcount, 0});
}
// NOLINTEND(misc-unused-parameters)
