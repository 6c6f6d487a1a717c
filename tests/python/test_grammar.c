// CPython 3.11 refuses each text of the first list, and compiles each of the second.
#include "python/grammar.h"
#include "tests/support.h"

static const char *const REFUSED[] = {
    "f(input=x, y)\n",
    "f(**a, b)\n",
    "f(**a, *b)\n",
    "f(a=1, a=2)\n",
    "f(a.b=1)\n",
    "f(x for x in y, 1)\n",
    "f((*a))\n",
    "def f(a=1, b): pass\n",
    "def f(a, a): pass\n",
    "def f(*a, *b): pass\n",
    "def f(*): pass\n",
    "def f(**a, b): pass\n",
    "def f(/, a): pass\n",
    "g = lambda a=1, b: 0\n",
    "print \"x\"\n",
    "exec \"x\"\n",
    "return 1\n",
    "class A:\n  yield 1\n",
    "break\n",
    "for a in b:\n  def f():\n    continue\n",
    "while a:\n  pass\nelse:\n  break\n",
    "x := 1\n",
    "x = y := 1\n",
    "(a.b := 1)\n",
    "a, b += 1\n",
    "a = b += 1\n",
    "a += b = 1\n",
    "*a = b\n",
    "a = *b\n",
    "*a\n",
    "a, b: int = c\n",
    "a as b\n",
    "import os\nfrom __future__ import annotations\n",
    "if x:\npass\n",
    "x = 1\n  y = 2\n",
    "else:\n  pass\n",
    "f(x\n",
    "def f():\n  g(a=1, b)\n",
};

static const char *const ACCEPTED[] = {
    "f(a, b=1, *c.d(), **e, f=2)\n",
    "f(*a, b)\n",
    "f(x for x in y)\n",
    "f((x for x in y), 1)\n",
    "def f(a, /, b=1, *, c, d=2, **e): pass\n",
    "def f(a=1, *b, c): pass\n",
    "def f(a: int, *b: int, c: int = 1): pass\n",
    "g = lambda: (yield)\n",
    "print(\"x\")\n",
    "print >>f, x\n",
    "def f():\n  for a in b:\n    if a:\n      break\n  return 1\n",
    "for a in b:\n  while a:\n    pass\n  else:\n    continue\n",
    "(x := 1)\n",
    "a = b = 1\n",
    "*a, b = c\n",
    "a = *b, c\n",
    "a.b: int = 1\n",
    "with a as b, c as d: pass\n",
    "\"\"\"Doc.\"\"\"\nfrom __future__ import annotations\n",
    "[x for x, y in z]\n",
    "a[*b]\n",
    "(*a,)\n",
};

static bool has_fault(Arena *arena, const char *text) {
  const char *problem;
  return python_grammar_faults(arena, source_decode(arena, "/a.py", text, strlen(text), &problem)).count;
}

static void what_python_refuses_is_a_fault(void **state) {
  for (unsigned i = 0; i < COUNT_OF(REFUSED); i++)
    if (!has_fault(*state, REFUSED[i])) fail_msg("accepted: %s", REFUSED[i]);
}

static void what_python_accepts_is_none(void **state) {
  for (unsigned i = 0; i < COUNT_OF(ACCEPTED); i++)
    if (has_fault(*state, ACCEPTED[i])) fail_msg("refused: %s", ACCEPTED[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(what_python_refuses_is_a_fault),
      ARENA_TEST(what_python_accepts_is_none),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
