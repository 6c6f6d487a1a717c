// What a back end provides, besides the all-reduces and the broadcast of ranklint_runtime.h.
#pragma once

#include "library/kernels.h"

// "cpu" or "cuda".
const char *backend_name(void);
// Why this machine cannot run the back end, or NULL. It needs no rt_start.
const char *backend_problem(void);

// MPI is running during both.
void backend_start(void);
void backend_stop(void);
// What this rank computes on, for people to read.
const char *backend_device(void);

// Returns zeroed memory on the device.
void *backend_alloc(size_t size);
void backend_free(void *memory);
// Both come after all earlier kernels, and are complete when they return.
void backend_upload(void *device, const void *host, size_t size);
void backend_download(void *host, const void *device, size_t size);

// Kernels run in order, but may be unfinished until backend_synchronize.
void backend_run(Kernel kernel);
void backend_synchronize(void);
