// What a trace keeps beside its events, for those who describe a program. No rule reads it.
#pragma once

#include "trace/thing.h"

typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } Answer;

typedef enum { TEST_TRUTH, TEST_NONE, TEST_EQUAL, TEST_LESS, TEST_GREATER, TEST_HOLDS } TestKind;

// What an atom asks of a setting, so that its default can answer.
typedef struct {
  Guard atom; // a test of `x > 0` has the formula for the truth of `x`
  TestKind kind;
  const Thing *left, *right; // `right` is NULL where a constant stands there, or nothing
  const Datum *constant;
} Test;

// How a test comes out on these values. `right` is not read by a test of one value.
Answer test_answer(TestKind kind, const Datum *left, const Datum *right);

// What a framework was told to do, as its model states it; ranklint.pyi lists the topics.
typedef struct {
  Name topic;
  const Thing *subject;  // may be NULL
  const Thing *value;    //
  const Datum *constant; // the value, if it is one
  Guard guard;
  Place place;
  unsigned run, events, things; // `events`: how many had happened; `things`: how many had been made
} Fact;

// A name that nothing binds, and what it was taken for.
typedef struct {
  Name name, meaning;
  Place place;
} Assumption;

typedef struct {
  VECTOR(Test) tests;
  VECTOR(Fact) facts;
  VECTOR(Guard) phases; // where an item of some loop is the text "train"
  VECTOR(Assumption) assumptions;
  VECTOR(unsigned) made_up_runs; // whose training is a model's invention
  Map overridden; // by override: "" for each that met its setting, or a literal that says why its value will not do
  Map settings;   // a set of the names that an override could have had; filled only if there is one
  bool has_taken_defaults; // some branch of the script was left out, since a default decided its test
} Given;
