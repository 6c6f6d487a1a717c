#include "trace/given.h"

#include <string.h>

static Answer answer_of(bool truth) { return truth ? ANSWER_YES : ANSWER_NO; }

static bool is_numeric(const Datum *datum) { return datum->kind == DATUM_BOOL || datum->kind == DATUM_NUMBER; }

static Answer truth_of_default(const Datum *datum) {
  if (is_numeric(datum)) return answer_of(datum->number != 0);
  if (datum->kind == DATUM_TEXT) return answer_of(*datum->text);
  if (datum->kind == DATUM_LIST || datum->kind == DATUM_TABLE) return answer_of(datum->members.entries.count);
  return datum->kind == DATUM_NONE ? ANSWER_NO : ANSWER_UNKNOWN;
}

static Answer compare_defaults(TestKind kind, const Datum *left, const Datum *right) {
  double a = left->number, b = right->number;
  if (left->text && right->text) return kind == TEST_EQUAL ? answer_of(left->text == right->text) : ANSWER_UNKNOWN;
  if (!(is_numeric(left) || datum_number(left, &a)) || !(is_numeric(right) || datum_number(right, &b)))
    return kind == TEST_EQUAL && left->kind != right->kind && right->kind != DATUM_UNKNOWN ? ANSWER_NO : ANSWER_UNKNOWN;
  return answer_of(kind == TEST_EQUAL ? a == b : kind == TEST_LESS ? a < b : a > b);
}

static Answer default_holds(const Datum *whole, Name text) {
  if (whole->kind == DATUM_TEXT) return answer_of(strstr(whole->text, text));
  // The program may add to a table.
  if (whole->kind == DATUM_TABLE) return datum_member(whole, text) ? ANSWER_YES : ANSWER_UNKNOWN;
  return ANSWER_UNKNOWN;
}

Answer test_answer(TestKind kind, const Datum *left, const Datum *right) {
  if (left->kind == DATUM_UNKNOWN) return ANSWER_UNKNOWN;
  if (kind == TEST_TRUTH) return truth_of_default(left);
  if (kind == TEST_NONE) return answer_of(left->kind == DATUM_NONE);
  return kind == TEST_HOLDS ? default_holds(left, right->text) : compare_defaults(kind, left, right);
}
