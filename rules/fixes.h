// The rules' fixes. Each drafts those for its finding that the text allows, the best first; see rules/NAME.fix.c.
// A draft need not foresee every caller and path: driver/judge.h takes the first that does only what it intends.
#pragma once

#include "fix/draft.h"
#include "trace/cycle.h"
#include "trace/update.h"

typedef struct {
  Trace *trace;
  Findings *out;
  Finding *finding;
} Repair;

void fix_sample_weight(Repair repair, const Event *weigh);
void fix_summed_means(Repair repair, const Update *update);
void fix_logged_sum(Repair repair, const Entry *sum);
void fix_second_division(Repair repair, const Update *update, const Entry *division);
void fix_axis_division(Repair repair, const Entry *division);
void fix_second_sum(Repair repair, const Event *sum);
void fix_mean_of_shares(Repair repair, const Event *combine);
void fix_bypass(Repair repair, const Event *forward, const Event *wrap);
void fix_xla_step(Repair repair, const Event *step);
void fix_initial_weights(Repair repair, const Window *window, const Event *initialize);
void fix_rate_policy(Repair repair, const Window *window, const Event *rate, int halves);
void fix_second_scaling(Repair repair, const Thing *scaling);
void fix_epoch(Repair repair, const Event *first, const Event *again);
void fix_training_mode(Repair repair, const Event *forward, const Event *eval);
void fix_validation_mode(Repair repair, const Event *forward, const Event *draw);
void fix_teacher_mode(Repair repair, const Event *forward, const Event *load);
void fix_training_argument(Repair repair, const Event *forward, bool training);
void fix_wait(Repair repair, const Event *launch, const Event *use);
void fix_accumulation(Repair repair, const Event *backward, const Thing *passes);
void fix_second_accumulation(Repair repair, const Entry *division);
void fix_sampler_seed(Repair repair, const Thing *sampler);
void fix_sampler_rank(Repair repair, const Event *identify);
void fix_unscale(Repair repair, const Event *clip, const Event *later);
void fix_plain_step(Repair repair, const Event *scale, const Event *step);
void fix_plain_backward(Repair repair, const Event *call, const Event *backward);
void fix_missing_update(Repair repair, const Event *step);
void fix_logits(Repair repair, const Event *hazard);
void fix_guarded_save(Repair repair, const Event *save);
void fix_missing_clear(Repair repair, const Cycle *cycle, const Event *backward);
void fix_early_clear(Repair repair, const Event *clear, const Event *step);
void fix_shard_norm(Repair repair, const Event *clip, const Event *partition);
void fix_idle_clip(Repair repair, const Event *clip, const Event *step);

void fix_sum_in_c(Repair repair, const Update *update);
void fix_seed_in_c(Repair repair, const Event *first, const Event *again);
void fix_mode_in_c(Repair repair, const Event *forward, const Event *eval);
void fix_wait_in_c(Repair repair, const Event *launch);

// What several of them need.

// The events that follow from the seed of a shuffle, and those of a collective.
#define ORDER_KINDS (KIND(EVENT_SHUFFLE) | KIND(EVENT_PERMUTE) | KIND(EVENT_SWEEP) | KIND(EVENT_SHARD))
#define COLLECTIVE_KINDS (KIND(EVENT_COLLECTIVE) | KIND(EVENT_WAIT) | KIND(EVENT_REDUCE) | KIND(EVENT_COMBINE))
#define MODE_INTENT ((Intent){.adds = KIND(EVENT_MODE), .alters = KIND(EVENT_MODE)})

// An expression that gives the thing on every path to the statement; or NULL.
const char *name_of_thing(Trace *trace, const Statement *statement, const Thing *thing);
// In a call of the method, which starts with its dot: what it is called on. With no source for any other text.
Place method_receiver(Place call, const char *method);
// The loss in the text of a backward pass; with no source where there is none.
Place differentiated_loss(const Event *backward);
// An expression for the model or its wrapper, at the statement.
Naming name_model(Trace *trace, const Statement *statement, const Thing *model);
// The text of a test in the statement's function that picks exactly the paths of `where`; or NULL.
const char *name_condition(Trace *trace, const Statement *statement, Guard where);
// Whether the step never runs without a process group.
bool is_always_distributed(const Trace *trace, const Event *step);
// An expression for W that needs no query, near `place`; or NULL.
const char *name_size_in_scope(Trace *trace, Place place);
// An expression for W near `place`, in the framework that takes this step.
const char *name_world_size(Draft *draft, Trace *trace, const Event *step, Place place);
// The ways to learn the global rank, from the most natural.
typedef enum { RANK_IN_SCOPE, RANK_OF_GROUP, RANK_OF_LAUNCHER, RANK_WAY_COUNT } RankWay;
// An expression for the global rank at the event, had in that way. It spoils the draft where there is none.
const char *name_rank(Draft *draft, Trace *trace, const Event *event, RankWay way);
// The statement in the innermost block around both that leads to `inner`.
const Statement *statement_beside(const Statement *inner, const Statement *other);
// Whether a test in the source stands between the program's start and `made` that does not lead to `use` too. The run
// may have decided that test, since it asks only about several ranks, but a fix must hold for one rank as well.
bool is_under_a_test(const Statement *made, const Statement *use);
// The nearest statement from `inner` outwards that never trains the model; or NULL.
const Statement *statement_without_training(const Trace *trace, const Statement *inner, const Thing *model);
// Puts the statement under `if condition:`.
void draft_under(Draft *draft, Place statement, const char *condition);
// `line`, under `if condition:` unless that is NULL.
const char *line_under(Arena *arena, const char *condition, const char *line);
// Whether some part of the model has its mode set on its own, which a call on the whole would undo.
bool has_part_in_own_mode(const Trace *trace, const Thing *model);
bool is_world_size(const Thing *number);
