// What the lines of a recipe share: the training step that they describe, and the paths on which it runs.
#pragma once

#include "recipe/defaults.h"
#include "trace/absence.h"

// How many backward passes make one step.
typedef struct {
  Number passes;
  Number batches;     // how many of them have a batch of their own
  Number symbolic;    // `passes`, with W left a symbol
  const Thing *count; // the program's number for them, or NULL
} StepPasses;

typedef struct {
  Trace *trace;
  const Coverage *coverage;
  Arena *arena; // the trace's
  Defaults defaults;
  Sizes sizes;
  unsigned run;
  Guard paths;             // the launches that train; narrowed
  bool has_ranks;          // the program starts several
  bool is_alone;           // it surely does not
  bool is_averaged_unseen; // an engine may find several devices, and then averages by itself
  Place ranks_from;        // what gives their number, unless the user did
  bool has_silent_engine;  // runs the loop, and its model does not state what it was told
  bool splits_model;       // some ranks share their samples
  Events steps;            // the alternatives of the step that is described; empty if none was seen
  Events backwards;        // that lead to them
  Events draws;            // that feed those
  Things models;           // that are trained
  bool sees_models;        // their passes lead to the loss; else they are those that are put in train mode
  unsigned other_optimizers;
  StepPasses accumulation;
} Study;

Study study_of(Trace *trace, const Coverage *coverage, int asked_ranks);

// The launches in which the guard holds at some time, on some rank.
Guard study_launches(Study *study, Guard guard);
// Whether it happens in some launch that trains, and whether in all.
bool study_may(Study *study, const Event *event);
bool study_must(Study *study, Guard guard);
// Whether both can hold at once, with the defaults.
bool study_meets(Study *study, Guard a, Guard b);
bool study_trains(const Study *study, const Thing *model);
// Unseen code that gets the thing in some launch that trains; or NULL.
const Event *study_escape(Study *study, const Thing *thing);
// The same for a bystander.
const Event *study_watch(Study *study, const Thing *thing);
// The same for any of the trained models, and for the optimizer.
const Event *study_model_escape(Study *study);
const Event *study_optimizer_escape(Study *study);
// "with `amp`", or else "on some paths".
const char *study_condition(Study *study, Guard guard);

// passes.c
StepPasses passes_of_step(Study *study);
// How many passes a loop makes unless it is left early; or NULL.
const Thing *loop_count(const Loop *loop);

// line.c: building a line.

// Appends a clause, after a semicolon if it is not the first.
void line_say(const Study *study, RecipeLine *line, const char *format, ...) __attribute__((format(printf, 3, 4)));
// A number's default gives the line its place.
void line_rests_on(RecipeLine *line, Number number);
// Also adds the figure, if the number is plain.
void line_figure(const Study *study, RecipeLine *line, const char *name, Number number);
// Adds the text unless it is there.
void texts_add(Arena *arena, Strings *texts, const char *text);
const char *texts_joined(Arena *arena, Strings texts, const char *separator);

// One file for each line. Each is called only if there is a backward pass.
RecipeLine batch_line(Study *study);
// On each rank, in each pass; lost where it is not one number.
Number batch_per_pass(Study *study, Sizes sizes);
RecipeLine data_line(Study *study);
// Whether the ranks get different samples from this draw.
Answer data_is_split(Study *study, const Event *draw);
RecipeLine gradient_line(Study *study);
RecipeLine rate_line(Study *study);
// Whether the optimizer still has a rate that it was made with.
bool rate_is_as_made(const Study *study, const Event *rate);
RecipeLine schedule_line(Study *study);
RecipeLine precision_line(Study *study);
RecipeLine checkpoint_line(Study *study);
RecipeLine validation_line(Study *study);
