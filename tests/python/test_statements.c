// Each kind of statement lowers as ir.h says, and a syntax error spoils only its own.
#include "lowered.h"

static void assignments(void **state) {
  (void)state;
  assert_lowers("a = b, *c = d", "(= a (tuple b (star c)) d)");
  assert_lowers("a: int = 1\nb: int\nc.d: int", "(= a 1) (declare b)");
  assert_lowers("a.b //= 2", "(//= (. a b) 2)");
  assert_lowers("type A[T = int] = B", "(= A B)");
}

static void statements_that_leave_nothing(void **state) {
  (void)state;
  assert_lowers("", "");
  assert_lowers("'''doc'''\npass\ndel a\nassert b, c\nu'doc'", "");
  // In code that imports nothing, dots stand for what was left out.
  assert_lowers("...", "(call <left out>)");
}

static void imports(void **state) {
  (void)state;
  assert_lowers("import a.b, a . c as d", "(import 0 'a.b' - a root) (import 0 'a.c' - d)");
  assert_lowers("from ...a.b import (c,\n d as e)", "(import 3 'a.b' c c) (import 3 'a.b' d e)");
  assert_lowers("from . import b; from a import *", "(import 1 '' b b) (import 0 'a' * -)");
}

static void branches_and_loops(void **state) {
  (void)state;
  assert_lowers("if a: b; c\nelif d:\n\te\nelse: f", "(if a (do b c) (if d (do e) (do f)))");
  assert_lowers("if n := lambda: a[1:]: b",
                "(if (:= n (lambda <lambda> [] (return (index a (slice 1 None None))))) (do b))");
  assert_lowers("for a, b in c, d:\n  break\nelse:\n  e", "(for (tuple a b) (tuple c d) (do (break)) (do e))");
  assert_lowers("while a: continue", "(while - a (do (continue)))");
}

static void with_items(void **state) {
  (void)state;
  assert_lowers("with a as b.c, d: e", "(with (. b c) a (with - d (do e)))");
  assert_lowers("with (a as b,\n c as (d, e),): f", "(with b a (with (tuple d e) c (do f)))");
  assert_lowers("with a if b else c as d: e", "(with d (choose b a c) (do e))");
}

static void try_clauses(void **state) {
  (void)state;
  assert_lowers("try: a\nexcept* E as e: raise\nelse: b\nfinally: raise c from d",
                "(try (do a) (do (= e ?) (raise None)) (do b) (do (raise c)))");
  assert_lowers("try: a\nexcept A if b else C as e: d", "(try (do a) (do (= e ?) d) - -)");
}

static void match_cases(void **state) {
  (void)state;
  assert_lowers("match a.b:\n  case 'x' | -1: c\n  case None: d\n  case _: e",
                "(if (or (== (. a b) 'x') (== (. a b) (negate 1))) (do c) (if (is (. a b) None) (do d) (do e)))");
  assert_lowers("match f():\n  case M.A: a\n  case C() as c: b",
                "(= <subject> (call f)) (if (== <subject> (. M A)) (do a) (if (call isinstance <subject> C) (do (= c "
                "<subject>) b)))");
  assert_lowers("match a:\n  case [b, {'k': c}, *d] if b: e", "(do (= b ?) (= c ?) (= d ?) (if (and ? b) (do e)))");
}

static void functions(void **state) {
  (void)state;
  assert_lowers("@a.b(1)\n@c\nasync def f[T = int](a, /, b: T = 1, *c: T, d, **e) -> T:\n  global g, h\n  await a",
                "(def f @(call (. a b) 1) @c [a b=1 *c !d **e] (do (global g) (global h) a))");
  assert_lowers("def f():\n  def g():\n    nonlocal a\n    yield from a\n  return",
                "(def f [] (do (def *g [] (do (nonlocal a) (yield-from a))) (return None)))");
  assert_lowers("async def f():\n  async with a:\n    async for b in c: yield b",
                "(def *f [] (do (with - a (do (for b c (do (yield b)))))))");
}

static void classes(void **state) {
  (void)state;
  assert_lowers("@d\nclass A[T](B, *c, metaclass=M):\n  x = 1\nclass E: pass",
                "(class A @d B (star c) (do (= x 1))) (class E (do))");
}

static void python_2(void **state) {
  (void)state;
  assert_lowers("print 'a', b", "(call print 'a' b)");
  assert_lowers("try: exec 'x'\nexcept E, e: a <> `b`", "(try (do ?) (do (!= a ?)) - -)");
}

static void layout_is_free_inside_brackets(void **state) {
  (void)state;
  assert_lowers("if a:\n    b = (c +\nd.\n  e)\n# note\n    f = \\\ng", "(if a (do (= b (+ c (. d e))) (= f g)))");
}

static void an_error_spoils_one_statement(void **state) {
  (void)state;
  assert_spoiled("a\nb = = 1\nc", 2, "a ? c");
  assert_spoiled("a =\nb", 1, "? b");
  assert_spoiled("f(1,\n  2 3,\n  4)\nb", 2, "? b");
  assert_spoiled("a)\nb", 1, "? b");
  assert_spoiled("a = 'open\nb", 1, "? b");
  assert_spoiled("a = f(1,\nb = 2\nc", 1, "? (= b 2) c");
  assert_spoiled("def f():\n  g(\n  a\n  return b\nc", 2, "(def f [] (do ? a (return b))) c");
  assert_spoiled("a\n'''open\nb", 2, "a ? b");
  assert_spoiled("a; if b: c\nd", 1, "a ? d");
}

static void a_bad_header_keeps_its_block(void **state) {
  (void)state;
  assert_spoiled("if a b:\n  c", 1, "(if ? (do c))");
  assert_spoiled("for a in b\n  c", 1, "(for ? ? (do c))");
  assert_spoiled("if f(a:\n  b\nc", 1, "(if ? (do b)) c");
  assert_spoiled("def f(a b):\n  c", 1, "(def f [*<rest> **<keywords>] (do c))");
  assert_spoiled("class A(B C):\n  b", 1, "(class A ? (do b))");
  assert_spoiled("with a b:\n  c", 1, "(with - ? (do c))");
}

static void misplaced_lines_are_errors(void **state) {
  (void)state;
  assert_spoiled("a\n  b", 2, "a b");
  assert_spoiled("if a:\n    b\n  c", 3, "(if a (do b c))");
  assert_spoiled("if a:\nb", 1, "(if a (do)) b");
  assert_spoiled("a\nelse:\n  b", 2, "a (if ? (do b))");
  assert_spoiled("try:\n  a\nb", 1, "(try (do a) - -) b");
  assert_spoiled("@a\nb", 1, "? b");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(assignments),
      cmocka_unit_test(statements_that_leave_nothing),
      cmocka_unit_test(imports),
      cmocka_unit_test(branches_and_loops),
      cmocka_unit_test(with_items),
      cmocka_unit_test(try_clauses),
      cmocka_unit_test(match_cases),
      cmocka_unit_test(functions),
      cmocka_unit_test(classes),
      cmocka_unit_test(python_2),
      cmocka_unit_test(layout_is_free_inside_brackets),
      cmocka_unit_test(an_error_spoils_one_statement),
      cmocka_unit_test(a_bad_header_keeps_its_block),
      cmocka_unit_test(misplaced_lines_are_errors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
