// Naming conventions: what a name probably stands for. frameworks/conventions.txt is their table, and explains each.
#pragma once

#include <stdbool.h>

struct Node;

// A set of them.
typedef unsigned __int128 Conventions;

#define NAMES_WORLD_SIZE ((Conventions)1 << 0)
#define NAMES_RANK ((Conventions)1 << 1)
#define NAMES_RANK_TEST ((Conventions)1 << 2)
#define NAMES_LOCAL ((Conventions)1 << 3)
#define NAMES_HOLDS_RANK ((Conventions)1 << 4)
#define NAMES_HOLDS_WORLD_SIZE ((Conventions)1 << 5)
#define NAMES_SWITCH ((Conventions)1 << 6)
#define NAMES_BACK_END ((Conventions)1 << 7)
#define NAMES_RANK_COUNT ((Conventions)1 << 8)
#define NAMES_PER_RANK ((Conventions)1 << 9)
#define NAMES_GLOBAL ((Conventions)1 << 10)
#define NAMES_BATCH ((Conventions)1 << 11)
#define NAMES_BATCH_SIZE ((Conventions)1 << 12)
#define NAMES_RATE ((Conventions)1 << 13)
#define NAMES_ACCUMULATION ((Conventions)1 << 14)
#define NAMES_MICRO_BATCH ((Conventions)1 << 15)
#define NAMES_OPTIMIZER ((Conventions)1 << 16)
#define NAMES_OPTION_OR_OPTIMIZER ((Conventions)1 << 17)
#define NAMES_SCALER ((Conventions)1 << 18)
#define NAMES_STRATEGY ((Conventions)1 << 19)
#define NAMES_UNLIMITED ((Conventions)1 << 20)
#define NAMES_INPUT ((Conventions)1 << 21)
#define NAMES_LOADER ((Conventions)1 << 22)
#define NAMES_ORDER ((Conventions)1 << 23)
#define NAMES_SEEDER ((Conventions)1 << 24)
#define NAMES_TRAINING ((Conventions)1 << 25)
#define NAMES_TRAINER ((Conventions)1 << 26)
#define NAMES_TRAINING_SCRIPT ((Conventions)1 << 27)
#define NAMES_VALIDATION ((Conventions)1 << 28)
#define NAMES_INFERENCE ((Conventions)1 << 29)
#define NAMES_PHASE ((Conventions)1 << 30)
#define NAMES_TRAINING_FLAG ((Conventions)1 << 31)
#define NAMES_VALIDATION_FLAG ((Conventions)1 << 32)
#define NAMES_ABSTRACT_TYPE ((Conventions)1 << 33)
#define NAMES_BYSTANDER ((Conventions)1 << 34)
#define NAMES_ACTOR ((Conventions)1 << 35)
#define NAMES_QUERY ((Conventions)1 << 36)
#define NAMES_ALL_RANKS ((Conventions)1 << 37)
#define NAMES_PLAIN_DECORATOR ((Conventions)1 << 38)
#define NAMES_FILLER ((Conventions)1 << 39)
#define NAMES_DATA_AXIS ((Conventions)1 << 40)
#define NAMES_PART_OF_AN_AXIS ((Conventions)1 << 41)
#define NAMES_TENSOR_AXIS ((Conventions)1 << 42)
#define NAMES_CONTEXT_AXIS ((Conventions)1 << 43)
#define NAMES_PIPELINE_AXIS ((Conventions)1 << 44)
#define NAMES_EXPERT_AXIS ((Conventions)1 << 45)
#define NAMES_PROGRESS ((Conventions)1 << 46)
#define NAMES_AVERAGE ((Conventions)1 << 47)
#define NAMES_SCHEDULE ((Conventions)1 << 48)
#define NAMES_TOKEN_MASK ((Conventions)1 << 49)
#define NAMES_FILES ((Conventions)1 << 50)
#define NAMES_CONVERTER ((Conventions)1 << 51)
#define NAMES_SETTINGS ((Conventions)1 << 52)
#define NAMES_SAVING ((Conventions)1 << 53)
#define NAMES_NETWORK ((Conventions)1 << 54)
#define NAMES_GRADIENT ((Conventions)1 << 55)
#define NAMES_CLEARS_NOTHING ((Conventions)1 << 56)
#define NAMES_RESTORING ((Conventions)1 << 57)
#define NAMES_SERVERS ((Conventions)1 << 58)
#define NAMES_LOW_RANK ((Conventions)1 << 59)
#define NAMES_ADJUSTS ((Conventions)1 << 60)
#define NAMES_LOSS_SHARE ((Conventions)1 << 61)
#define NAMES_RESETS ((Conventions)1 << 62)
#define NAMES_NOISE ((Conventions)1 << 63)
#define NAMES_STEPS ((Conventions)1 << 64)
#define NAMES_EPOCHS ((Conventions)1 << 65)
#define NAMES_TRIAL ((Conventions)1 << 66)
#define NAMES_RECOMPUTATION ((Conventions)1 << 67)
#define NAMES_CRITERION ((Conventions)1 << 68)
#define NAMES_REDUCTION ((Conventions)1 << 69)
#define NAMES_COUNTER ((Conventions)1 << 70)
#define NAMES_BOUND ((Conventions)1 << 71)

// The one with this heading in the table; or none.
Conventions convention_named(const char *heading);
// Those that the name follows. It may be NULL, and ends at a blank. Safe to call from any thread.
Conventions conventions_of(const char *name);
// A name such as `train_and_evaluate` does not.
static inline bool means_validation(Conventions named) {
  return (named & (NAMES_VALIDATION | NAMES_TRAINING)) == NAMES_VALIDATION;
}
// `now_iters` does, and `max_iters` does not.
static inline bool means_progress(Conventions named) {
  return named & NAMES_PROGRESS || (named & (NAMES_COUNTER | NAMES_BOUND)) == NAMES_COUNTER;
}
// Those that the names in an expression follow, or the names in the header of a loop. `node` may be NULL.
Conventions conventions_in(const struct Node *node);
// Those of the name by which a call reaches its function: `evaluate` in `self.trainer.evaluate(x)`.
Conventions conventions_of_callee(const struct Node *call);
// Those of `x` in `next(x)`; none for any other call.
Conventions conventions_of_iterator(const struct Node *call);
