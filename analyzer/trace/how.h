// The manner of an event. A model gives it as a word; frameworks/intrinsics/ranklint.pyi says what each means.
#pragma once

typedef enum {
  HOW_PLAIN,    // no word
  HOW_UNLISTED, // a word of a model's own, such as the name of a collective
  // world
  HOW_GROUP,
  HOW_XLA,
  HOW_HOROVOD,
  HOW_MPI,
  HOW_HOSTS,
  HOW_DEVICES,
  HOW_MAPPED,
  HOW_OPTIONAL,
  // shard, shuffle, draw and sweep
  HOW_SLICE,
  HOW_AUTOMATIC,
  HOW_IN_PLACE,
  HOW_SEEDED,
  HOW_SHUFFLED,
  HOW_INFERRED,
  HOW_REPLAYED,
  HOW_PERSISTENT,
  // set_mode, load and initialize
  HOW_LOADED,
  HOW_RESTORED,
  HOW_UNKNOWN,
  HOW_COPIED,
  HOW_ARGUMENT,
  HOW_DEFAULT,
  HOW_FLAG,
  HOW_BROADCAST,
  HOW_INHERITED,
  HOW_VARIABLES,
  HOW_REPLICATED,
  // forward and backward
  HOW_UNSEEN,
  HOW_METHOD,
  HOW_ACCUMULATES,
  // wrap
  HOW_DDP,
  HOW_SHARDED,
  HOW_ENGINE,
  HOW_SPMD,
  HOW_LOCAL,
  HOW_RELEASED,
  // reduce, combine and scale
  HOW_SUM,
  HOW_MEAN,
  HOW_OTHER,
  HOW_WRAPPER,
  HOW_SKIPPED,
  HOW_EXPECTED,
  HOW_MULTIPLY,
  HOW_DIVIDE,
  // optimize, rate, step and clear
  HOW_BY_HAND,
  HOW_SCHEDULED,
  HOW_SGD,
  HOW_ADAPTIVE,
  HOW_ASSIGNED,
  // collective
  HOW_BARRIER,
  HOW_ALL_REDUCE,
  HOW_ALL_GATHER,
  HOW_STATE_DICT,
  HOW_BACKWARD,
  HOW_BUFFERS,
  // loss_scale and hazard
  HOW_SCALE,
  HOW_UNSCALE,
  HOW_STEP,
  HOW_UPDATE,
  HOW_READ,
  HOW_AUTOCAST,
  HOW_ADDED,
  HOW_BARE,
  HOW_SHARE,
  // identify
  HOW_SHARD,
  HOW_DEVICE,
  HOW_ONE_MACHINE,
  HOW_SPAWN,
  // normalize
  HOW_SYNCHRONISED,
  HOW_CONVERTED,
  // tape
  HOW_START,
  HOW_STOP,
  HOW_ASK,
  // advance
  HOW_SET,
  HOW_IN_ALL,
  // schedule
  HOW_CONSTANT,
  HOW_CYCLIC,
  HOW_PLATEAU,
  HOW_EXPONENTIAL,
  // cast and autocast
  HOW_FLOAT16,
  HOW_BFLOAT16,
  HOW_FLOAT32,
  HOW_EMPTY,
  HOW_FILLED,
  // partition
  HOW_FLAT,
  HOW_TENSOR,
  HOW_CONTEXT,
  // buffer, clip, optimize and identify
  HOW_TRANSIENT,
  HOW_BY_VALUE,
  HOW_STATELESS,
  HOW_WORKER,
  // steer
  HOW_BEST,
  // escape
  HOW_ANYTHING,
  HOW_OUTPUT,
  HOW_GRADIENTS,
  HOW_PARAMETERS,
  HOW_NUMBER,
  HOW_SEED,
  HOW_COUNT,
} How;

// `word` may be NULL.
How how_named(const char *word);
const char *how_word(How how);
