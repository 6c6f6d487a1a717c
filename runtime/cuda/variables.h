// What a launcher tells a rank through the environment.
#pragma once

#include "library/backend.h"

#include <limits.h>

typedef struct {
  Placement placement;
  char id_file[PATH_MAX]; // where rank 0 leaves NCCL's id
  int patience;           // the seconds for which a rank waits for the others to start
} Launch;

// Reads the variables of torchrun, Open MPI, MPICH or Slurm, and with none of them gives a job of one rank. Fails on
// variables that are missing or make no sense.
Launch launch_read(void);
// Whether MPI_Init would find the same job. Under torchrun, it would make each rank a job of its own.
bool launch_allows_mpi(void);
