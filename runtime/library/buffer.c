#include "library/backend.h"
#include "library/failure.h"

float *rt_buffer_new(int count) {
  if (count < 1) runtime_fail("a buffer needs at least 1 element, not %d", count);
  return backend_alloc(count * sizeof(float));
}

void rt_buffer_free(float *buffer) { backend_free(buffer); }

void rt_upload(float *buffer, const float *host, int count) { backend_upload(buffer, host, count * sizeof(float)); }

void rt_download(float *host, const float *buffer, int count) { backend_download(host, buffer, count * sizeof(float)); }

void rt_scale(float *buffer, int count, float factor) {
  backend_run((Kernel){KERNEL_COMBINE, count, .combine = {.y = buffer, .b = factor}});
}
