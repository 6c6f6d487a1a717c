// What the frameworks' models state with `rl.state(topic, value, of)`, where no event says it.
//
//   "framework", "engine"    their names; the outermost engine is stated first
//   "ranks"                  how many the engine starts
//   "averages"               it starts as many as it finds, and no event says so
//   "hosts"                  the program may run on several machines, each of which maps over its own devices
//   "batch", "global batch"  of a loader: the size on each rank, or on all together
//   "rows"                   of a model: the samples in the tensor that it is about to train on; None if unknown
//   "passes"                 the engine makes one step for so many batches
//   "divides"                whether it then averages them, where the ledger does not show it
//   "split"                  of a loader: whether the ranks get different samples
//   "shuffled"               of a loader or a sampler; "shuffled on ranks" where that holds only for several
//   "clip"                   the norm at which the engine clips; None or 0 for none. "clips values" if it is no norm
//   "optimizer", "rate"      of an optimizer: its name or its class, and a rate that it is made with
//   "engine rate"            the rate of an optimizer that the engine makes
//   "sets rate"              of something out of sight: its member `lr` is given this value in a loop
//   "rescales"               something else multiplies the optimizer's updates
//   "schedule"               of an optimizer or a rate: the shape of one that advances with each step
//   "schedule steps"         likewise: its length; "schedule rate" is its peak
//   "schedule class"         of a schedule: its class
//   "stops early"            the engine may end before its last epoch
//   "precision"              the engine's own word for it, or None; "bf16" and "fp16" are switches for the same
//   "policy"                 the type that FSDP computes in; None where it casts nothing
//   "default type"           that of the weights that are made from now on
//   "unseen context"         a `with` statement's manager is not in sight
//   "overwritten"            settings of which some are set by names that are not in sight
//   "saves", "restores"      an object whose state is written, or read back
//   "writes"                 something out of sight that is written to a file
//   "keeps state"            whether the engine writes checkpoints by itself; "weights only" if they hold no more
//   "validates"              whether the engine validates by itself
#pragma once

#include "recipe/study.h"

typedef VECTOR(const Fact *) Facts;

// Those that may hold in training, without those that a later one overrules. `of` may be NULL for any.
Facts facts_about(Study *study, const char *topic, const Thing *of);
// The same, if there is just one and it surely holds; else NULL.
const Fact *fact_about(Study *study, const char *topic, const Thing *of);
// The constant, or the default of the setting; or NULL.
const Datum *fact_value(const Fact *fact);
// NULL unless that is a text. The fact may be NULL.
const char *fact_text(const Fact *fact);
Answer fact_truth(const Fact *fact);
// The same of a switch, where "no" is off. ANSWER_NO if there is no such fact, and ANSWER_UNKNOWN if there are several.
Answer facts_switch(Study *study, const char *topic);
Number fact_number(const Study *study, const Fact *fact);
// Gives the line the place and the basis of the fact's value.
void line_rests_on_fact(RecipeLine *line, const Fact *fact);
