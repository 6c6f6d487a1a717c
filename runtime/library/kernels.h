// All of the trainer's arithmetic, as functions that compute one element each. This file is compiled twice: as C for a
// loop on the CPU, and as CUDA for one thread per element. No element reads what another writes.
#pragma once

#include "library/random.h"
#include "ranklint_runtime.h"

#include <math.h>

#define BATCH_NORM_EPSILON 1e-5F
#define ADAM_MEAN_DECAY 0.9
#define ADAM_SQUARE_DECAY 0.999
#define ADAM_EPSILON 1e-8F

// y = a x + b y. A term whose factor is 0 is not read, so that clearing a buffer clears its NaNs too.
typedef struct {
  float *y;
  const float *x;
  float a, b;
} Combine;

ON_ANY_DEVICE void combine(const Combine *k, int i) {
  k->y[i] = (k->a != 0 ? k->a * k->x[i] : 0) + (k->b != 0 ? k->b * k->y[i] : 0);
}

// A matrix with strides, so that it may stand for its transpose.
typedef struct {
  const float *values;
  int row_stride, column_stride;
} Matrix;

// out = factor left right + bias, added to `out` if it accumulates. `bias` may be NULL.
typedef struct {
  float *out;
  Matrix left, right;
  const float *bias;
  int columns, depth;
  float factor;
  bool accumulates;
} Multiply;

ON_ANY_DEVICE void multiply(const Multiply *k, int i) {
  int row = i / k->columns, column = i % k->columns;
  float sum = 0;
  for (int j = 0; j < k->depth; j++)
    sum += k->left.values[row * k->left.row_stride + j * k->left.column_stride] *
           k->right.values[j * k->right.row_stride + column * k->right.column_stride];
  k->out[i] = k->factor * sum + (k->bias ? k->bias[column] : 0) + (k->accumulates ? k->out[i] : 0);
}

// Each column's mean of `values`, times `weights` where those are given.
typedef struct {
  float *out;
  const float *values, *weights;
  int rows, columns;
} ColumnMean;

ON_ANY_DEVICE void column_mean(const ColumnMean *k, int column) {
  float sum = 0;
  for (int i = column; i < k->rows * k->columns; i += k->columns)
    sum += k->values[i] * (k->weights ? k->weights[i] : 1);
  k->out[column] = sum / (float)k->rows;
}

// The hidden layer. Buffers of the first group are [rows][RT_HIDDEN], those of the second [RT_HIDDEN].
typedef struct {
  float *normalized, *activation, *kept, *output, *gradient;
  const float *mean, *variance, *gain, *bias, *gradient_mean, *gradient_slope;
  const int *dropout_keys;
  unsigned dropout_seed;
  float dropout;
  int part, parts; // of a model that several ranks share
} Hidden;

ON_ANY_DEVICE bool holds_unit(const Hidden *k, int unit) { return unit % k->parts == k->part; }

ON_ANY_DEVICE float dropout_factor(float dropout, unsigned seed, int key, int unit) {
  bool is_dropped = random_uniform(STREAM_DROPOUT, seed, (uint64_t)key * RT_HIDDEN + unit) < dropout;
  return is_dropped ? 0 : 1 / (1 - dropout);
}

ON_ANY_DEVICE void center(const Hidden *k, int i) { k->normalized[i] -= k->mean[i % RT_HIDDEN]; }

ON_ANY_DEVICE void activate(const Hidden *k, int i) {
  int unit = i % RT_HIDDEN;
  k->normalized[i] /= sqrtf(k->variance[unit] + BATCH_NORM_EPSILON);
  k->activation[i] = tanhf(k->gain[unit] * k->normalized[i] + k->bias[unit]);
  k->kept[i] = dropout_factor(k->dropout, k->dropout_seed, k->dropout_keys[i / RT_HIDDEN], unit);
  k->output[i] = holds_unit(k, unit) ? k->kept[i] * k->activation[i] : 0;
}

ON_ANY_DEVICE void activate_backward(const Hidden *k, int i) {
  float slope = k->kept[i] * (1 - k->activation[i] * k->activation[i]);
  k->gradient[i] = holds_unit(k, i % RT_HIDDEN) ? k->gradient[i] * slope : 0;
}

// The mean and the slope are what flows back through the batch's statistics.
ON_ANY_DEVICE void normalize_backward(const Hidden *k, int i) {
  int unit = i % RT_HIDDEN;
  float direct = k->gradient[i] - k->gradient_mean[unit] - k->normalized[i] * k->gradient_slope[unit];
  k->gradient[i] = direct * k->gain[unit] / sqrtf(k->variance[unit] + BATCH_NORM_EPSILON);
}

enum { NO_LABEL = -1 }; // of padding

// One sample's loss. Its logits are replaced by the loss's gradient.
typedef struct {
  float *logits, *losses;
  const int *labels;
} CrossEntropy;

ON_ANY_DEVICE void cross_entropy(const CrossEntropy *k, int row) {
  float *logits = k->logits + row * RT_CLASSES, largest = logits[0], sum = 0;
  if (k->labels[row] == NO_LABEL) {
    k->losses[row] = 0;
    for (int c = 0; c < RT_CLASSES; c++) logits[c] = 0;
    return;
  }
  for (int c = 1; c < RT_CLASSES; c++) largest = fmaxf(largest, logits[c]);
  for (int c = 0; c < RT_CLASSES; c++) sum += expf(logits[c] - largest);
  k->losses[row] = logf(sum) + (largest - logits[k->labels[row]]);
  for (int c = 0; c < RT_CLASSES; c++) logits[c] = expf(logits[c] - largest) / sum - (c == k->labels[row] ? 1.F : 0.F);
}

typedef struct {
  float *parameters, *mean, *square;
  const float *gradients;
  float rate, momentum, mean_correction, square_correction;
} Update;

ON_ANY_DEVICE void sgd(const Update *k, int i) {
  k->mean[i] = k->momentum * k->mean[i] + k->gradients[i];
  k->parameters[i] -= k->rate * k->mean[i];
}

ON_ANY_DEVICE void adam(const Update *k, int i) {
  float gradient = k->gradients[i];
  k->mean[i] += (float)(1 - ADAM_MEAN_DECAY) * (gradient - k->mean[i]);
  k->square[i] += (float)(1 - ADAM_SQUARE_DECAY) * (gradient * gradient - k->square[i]);
  k->parameters[i] -=
      k->rate * (k->mean[i] / k->mean_correction) / (sqrtf(k->square[i] / k->square_correction) + ADAM_EPSILON);
}

typedef enum {
  KERNEL_COMBINE,
  KERNEL_MULTIPLY,
  KERNEL_COLUMN_MEAN,
  KERNEL_CENTER,
  KERNEL_ACTIVATE,
  KERNEL_ACTIVATE_BACKWARD,
  KERNEL_NORMALIZE_BACKWARD,
  KERNEL_CROSS_ENTROPY,
  KERNEL_SGD,
  KERNEL_ADAM,
} KernelKind;

// One of the functions above with its arguments, to be run on the elements 0 to `count` - 1.
typedef struct {
  KernelKind kind;
  int count;
  union {
    Combine combine;
    Multiply multiply;
    ColumnMean column_mean;
    Hidden hidden;
    CrossEntropy cross_entropy;
    Update update;
  };
} Kernel;

ON_ANY_DEVICE void kernel_element(const Kernel *kernel, int i) {
  switch (kernel->kind) {
  case KERNEL_COMBINE: combine(&kernel->combine, i); break;
  case KERNEL_MULTIPLY: multiply(&kernel->multiply, i); break;
  case KERNEL_COLUMN_MEAN: column_mean(&kernel->column_mean, i); break;
  case KERNEL_CENTER: center(&kernel->hidden, i); break;
  case KERNEL_ACTIVATE: activate(&kernel->hidden, i); break;
  case KERNEL_ACTIVATE_BACKWARD: activate_backward(&kernel->hidden, i); break;
  case KERNEL_NORMALIZE_BACKWARD: normalize_backward(&kernel->hidden, i); break;
  case KERNEL_CROSS_ENTROPY: cross_entropy(&kernel->cross_entropy, i); break;
  case KERNEL_SGD: sgd(&kernel->update, i); break;
  case KERNEL_ADAM: adam(&kernel->update, i); break;
  }
}
