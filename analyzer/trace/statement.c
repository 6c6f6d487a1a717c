#include "trace/statement.h"

bool statement_is_loop(const Statement *statement) {
  return statement->kind == STATEMENT_FOR || statement->kind == STATEMENT_WHILE;
}

bool statement_within(const Statement *inner, const Statement *outer) {
  while (inner && inner != outer) inner = inner->outer;
  return inner != NULL;
}

const Statement *statement_common_loop(const Statement *inner, const Statement *other) {
  while (inner && !(statement_is_loop(inner) && statement_within(other, inner))) inner = inner->outer;
  return inner;
}

const Statement *statement_below(const Statement *outer, const Statement *inner) {
  while (inner && inner->outer != outer) inner = inner->outer;
  return inner;
}

const Statement *statement_outermost_loop(const Statement *inner, const Statement *other) {
  const Statement *found = inner;
  for (; inner && !statement_within(other, inner); inner = inner->outer)
    if (statement_is_loop(inner)) found = inner;
  return found;
}

unsigned statement_depth_in_calls(const Statement *statement) {
  unsigned depth = 0;
  for (; statement->outer; statement = statement->outer) depth += statement->scope != statement->outer->scope;
  return depth;
}
