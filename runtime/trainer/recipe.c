#include "trainer/recipe.h"

#include "library/failure.h"

#include <float.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_COUNT = 1 << 24 };

// Exactly one of the pointers says where the value goes. A choice's placeholder lists its words, in the enum's order.
typedef struct {
  const char *name, *placeholder, *help;
  int *count, *choice;
  double *number;
  bool *is_set;
} Flag;

static void print_help(const Flag *flags, int flag_count) {
  puts("Trains a small network on all ranks, and prints what it measures as lines of JSON.\n\n"
       "Usage: mpirun -n RANKS ranklint-runtime-BACKEND [OPTIONS]\n"
       "       ranklint-launch RANKS ranklint-runtime-cuda [OPTIONS]\n\nOptions:");
  for (const Flag *flag = flags; flag < flags + flag_count; flag++) {
    printf("  --%s %s\n      %s", flag->name, flag->placeholder ? flag->placeholder : "", flag->help);
    if (flag->count && *flag->count) printf(" (%d)", *flag->count);
    if (flag->number && *flag->number != 0) printf(" (%g)", *flag->number);
    if (flag->choice && flag->placeholder) printf(" (%.*s)", (int)strcspn(flag->placeholder, "|"), flag->placeholder);
    putchar('\n');
  }
}

static int read_choice(const Flag *flag, const char *value) {
  const char *word = flag->placeholder;
  for (int position = 0; *word; position++) {
    size_t length = strcspn(word, "|");
    if (length == strlen(value) && strncmp(word, value, length) == 0) return position;
    word += length + (word[length] == '|');
  }
  runtime_fail("--%s takes one of %s", flag->name, flag->placeholder);
}

static void store(const Flag *flag, const char *value) {
  char *end;
  if (flag->is_set) {
    *flag->is_set = true;
  } else if (flag->choice) {
    *flag->choice = read_choice(flag, value);
  } else if (flag->count) {
    long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > LARGEST_COUNT)
      runtime_fail("--%s takes a whole number from 1 to %d", flag->name, LARGEST_COUNT);
    *flag->count = (int)count;
  } else if (flag->number) {
    *flag->number = strtod(value, &end);
    if (end == value || *end || !(*flag->number >= 0 && *flag->number <= FLT_MAX))
      runtime_fail("--%s takes a number that is not negative", flag->name);
  }
}

static void check_combinations(const Recipe *recipe) {
  if (recipe->loss_scale == 0) runtime_fail("--loss-scale must be more than 0");
  if (recipe->momentum != 0 && recipe->optimizer != OPTIMIZER_SGD) runtime_fail("--momentum is only for SGD");
  if (recipe->shard == SHARD_BY_LOCAL_RANK && !recipe->machine_size)
    runtime_fail("--shard by-local-rank needs --machine-size");
  if (recipe->barrier >= BARRIER_FIRST_REPLICA && recipe->tensor_parallel == 1)
    runtime_fail("that --barrier needs a --tensor-parallel of 2 or more");
  if (recipe->clip_norm != NORM_OF_WHOLE && recipe->clip == 0) runtime_fail("--clip-norm needs --clip");
  if (recipe->advances != 1 && !recipe->schedule) runtime_fail("--advances needs --schedule");
  if (recipe->schedule && recipe->plateau != PLATEAU_NONE) runtime_fail("--schedule and --plateau both set the rate");
  if (recipe->restore != RESTORE_ALL && !recipe->resume_after) runtime_fail("--restore needs --resume-after");
  if (recipe->resume_after >= recipe->epochs) runtime_fail("--resume-after must be less than --epochs");
  if (recipe->token_count != TOKENS_OF_STEP && !recipe->sequence) runtime_fail("--token-count needs --sequence");
  // One rank's step would be measured together with another's validation.
  if (recipe->remainder == REMAINDER_UNTIL_OWN_END && recipe->reduce == REDUCE_NONE)
    runtime_fail("--remainder until-own-end needs gradients that are reduced");
}

Recipe recipe_read(int argc, char **argv) {
  Recipe recipe = {.epochs = 4,
                   .samples = 256,
                   .batch = 8,
                   .accumulate = 1,
                   .tensor_parallel = 1,
                   .advances = 1,
                   .rate = 0.1,
                   .dropout = 0.2,
                   .loss_scale = 1,
                   .sample_weight = 1};
  bool wants_help = false;
  const Flag flags[] = {
      {"epochs", "N", "Passes over the data", .count = &recipe.epochs},
      {"samples", "N", "Training samples of all ranks together", .count = &recipe.samples},
      {"batch", "N", "Samples per rank and forward pass", .count = &recipe.batch},
      {"accumulate", "N", "Batches per step", .count = &recipe.accumulate},
      {"tensor-parallel", "N", "Ranks that share one replica's hidden units", .count = &recipe.tensor_parallel},
      {"optimizer", "sgd|adam", "The optimizer", .choice = &recipe.optimizer},
      {"rate", "X", "The learning rate", .number = &recipe.rate},
      {"momentum", "X", "SGD's momentum", .number = &recipe.momentum},
      {"dropout", "X", "The share of hidden units dropped", .number = &recipe.dropout},
      {"loss-scale", "X", "Multiplies the loss, and divides the reduced gradients", .number = &recipe.loss_scale},
      {"clip", "X", "Shrinks the gradients to this length", .number = &recipe.clip},
      {"clip-norm", "whole|all-shards|own-shard", "With the last two, each replica clips one shard, by this norm",
       .choice = &recipe.clip_norm},
      {"schedule", "N", "The rate falls to 0 in a straight line, over this many advances", .count = &recipe.schedule},
      {"advances", "N", "Of that schedule, per step", .count = &recipe.advances},
      {"resume-after", "EPOCHS", "Starts anew from a checkpoint at this point", .count = &recipe.resume_after},
      {"restore", "all|weights", "Whether that restores the optimizer too", .choice = &recipe.restore},
      {"sequence", "N", "Samples are the tokens of sequences of N; every second one is 3/4 padding",
       .count = &recipe.sequence},
      {"token-count", "step|pass", "Whose tokens divide a summed loss: all ranks' in the step, or the pass's own",
       .choice = &recipe.token_count},
      {"noise", "by-sample|by-rank|shared", "What dropout follows: the sample, each rank's stream, or one stream",
       .choice = &recipe.noise},
      {"remainder", "dropped|until-any-ends|until-own-end",
       "The batches that not every rank has, and so when a rank ends its epoch", .choice = &recipe.remainder},
      {"unscale", "before-clip|after-clip|never", "When the loss scale is divided out", .choice = &recipe.unscale},
      {"plateau", "none|average-loss|own-loss", "Lowers the rate whenever this loss rises", .choice = &recipe.plateau},
      {"shard", "by-rank|by-local-rank|twice|none", "How the samples are shared out", .choice = &recipe.shard},
      {"machine-size", "N", "Count the local rank as if a machine held N ranks", .count = &recipe.machine_size},
      {"sample-weight", "X", "Multiplies each sample's loss", .number = &recipe.sample_weight},
      {"loss-divisor", "N", "Divides a batch's summed loss, in place of --batch", .count = &recipe.loss_divisor},
      {"reduce", "average|sum|none", "How the ranks' gradients are combined", .choice = &recipe.reduce},
      {"wait", "at-once|before-step|after-step", "When that all-reduce is awaited", .choice = &recipe.wait},
      {"straggle", "MILLISECONDS", "The last rank joins it this late", .count = &recipe.straggle_milliseconds},
      {"barrier", "none|all-ranks|rank-0|first-replica|first-part",
       "Who enters a barrier after each epoch; for the last two it is their tensor group's", .choice = &recipe.barrier},
      {"local-batch-norm", NULL, "Normalise each rank's batch apart", .is_set = &recipe.local_batch_norm},
      {"shuffle-by-rank", NULL, "Shuffle with another seed on each rank", .is_set = &recipe.shuffle_by_rank},
      {"sum-accumulated", NULL, "Do not divide the loss by --accumulate", .is_set = &recipe.sum_accumulated},
      {"no-zero-gradients", NULL, "Never clear the gradients", .is_set = &recipe.no_zero_gradients},
      {"no-broadcast", NULL, "Keep each rank's own initial weights", .is_set = &recipe.no_broadcast},
      {"no-set-epoch", NULL, "Never give the sampler the epoch", .is_set = &recipe.no_set_epoch},
      {"no-eval-mode", NULL, "Do not enter eval mode for validation", .is_set = &recipe.no_eval_mode},
      {"no-train-mode", NULL, "Do not return to train mode after validation", .is_set = &recipe.no_train_mode},
      {"dump", NULL, "Also print rank 0's initial weights, batches and gradients", .is_set = &recipe.dump},
      {"probe", NULL, "Only find out whether this machine can run the back end", .is_set = &recipe.probe},
      {"help", NULL, "Show this help", .is_set = &wants_help},
  };
  enum { FLAG_COUNT = sizeof flags / sizeof *flags };
  struct option options[FLAG_COUNT + 1] = {0};
  for (int i = 0; i < FLAG_COUNT; i++)
    options[i] = (struct option){flags[i].name, flags[i].is_set ? no_argument : required_argument, NULL, i};

  for (int i = 1; i < argc; i++) wants_help |= strcmp(argv[i], "--help") == 0; // first, while the defaults stand
  for (int found; !wants_help && (found = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    if (found >= FLAG_COUNT) runtime_fail("see --help"); // getopt has named the flag
    store(&flags[found], optarg);
  }
  if (wants_help) {
    print_help(flags, FLAG_COUNT);
    exit(EXIT_SUCCESS);
  }
  if (optind < argc) runtime_fail("the trainer takes only flags; see --help");
  check_combinations(&recipe);
  if (!recipe.loss_divisor) recipe.loss_divisor = recipe.batch;
  return recipe;
}
