// The user's statements that lead to an event, which is what a fix needs in order to place itself.
#pragma once

#include "trace/thing.h"

typedef enum { STATEMENT_SIMPLE, STATEMENT_COMPOUND, STATEMENT_TRY, STATEMENT_FOR, STATEMENT_WHILE } StatementKind;

// One run of a statement. A loop has one for all its passes.
typedef struct Statement {
  StatementKind kind;
  Place place;
  Span counter; // the variable of a loop over a range; empty otherwise
  Guard path;
  unsigned long step;
  const struct Scope *scope;
  const struct Statement *outer; // the statement around it, or the one that called its function
} Statement;

typedef VECTOR(const Thing *) Things;

// An expression that gives some thing.
typedef struct {
  const char *text;  // NULL where there is none
  bool may_be_other; // on some paths it gives another object
  bool may_be_none;
  bool may_be_missing; // on some paths its last member does not exist
} Naming;

bool statement_is_loop(const Statement *statement);
bool statement_within(const Statement *inner, const Statement *outer);
// The innermost loop around `inner` that holds `other` too; or NULL.
const Statement *statement_common_loop(const Statement *inner, const Statement *other);
// The statement directly inside `outer` that leads to `inner`; or NULL.
const Statement *statement_below(const Statement *outer, const Statement *inner);
// The outermost loop around `inner` in which `other` does not lie; or `inner`. `other` may be NULL.
const Statement *statement_outermost_loop(const Statement *inner, const Statement *other);
// How many calls lead to it.
unsigned statement_depth_in_calls(const Statement *statement);
