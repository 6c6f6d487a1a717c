// Each kind of expression lowers as ir.h says.
#include "lowered.h"

static void numbers(void **state) {
  (void)state;
  assert_lowers("f(1_000, 0x1F, 0o17, 0b11, 1e-3, 2.E2, .5, 3., 10L, 2j)",
                "(call f 1000 31 15 3 0.001 200 0.5 3 10 ?)");
  assert_lowers("x = True, None, ...", "(= x (tuple True None ?))");
}

static void strings(void **state) {
  (void)state;
  assert_lowers("x = 'a' \"b\" r'\\'#'", "(= x 'ab\\'#')");
  assert_lowers("x = '''a\n\"b'''; y = ''", "(= x 'a\n\"b') (= y '')");
  assert_lowers("x = a if'b'else b'c'", "(= x (choose 'b' a 'c'))");
}

static void formatted_strings(void **state) {
  (void)state;
  assert_lowers("x = f'ckpt_{rank:>{w}}.pt' f'{a.b!r}{c=}'", "(= x (format 'ckpt_' rank '.pt' (. a b) c))");
  assert_lowers("x = f\"{d[\"k\"]} {f\"{n}\"}\"", "(= x (format (index d 'k') ' ' (format n)))");
  assert_lowers("x = f'{{a}} \\N{DASH}'", "(= x '{{a}} \\N{DASH}')");
  assert_lowers("x = f'{a != b:=10}', t'{c}'", "(= x (tuple (format (!= a b)) (format c)))");
}

static void attributes_and_subscripts(void **state) {
  (void)state;
  assert_lowers("a.b.c().d.e", "(. (. (call (. (. a b) c)) d) e)");
  assert_lowers("a . b.c", "(. (. a b) c)");
  assert_lowers("a.b.c.d.e.f.g.h", "(. (. (. (. (. (. (. a b) c) d) e) f) g) h)");
  assert_lowers("a[r::w]", "(index a (slice r None w))");
  assert_lowers("a[:n, 0]", "(index a (tuple (slice None n None) 0))");
  assert_lowers("a[0,]", "(index a (tuple 0))");
}

static void calls(void **state) {
  (void)state;
  assert_lowers("f(a, *b.c(), k=1, **d)", "(call f a (star (call (. b c))) (keyword 1 k) (stars d))");
  assert_lowers("x = *a().b[0], c", "(= x (tuple (star (index (. (call a) b) 0)) c))");
  assert_lowers("sum(x for x in y)", "(call sum (each (for x y (collect x))))");
}

// Their arguments are parsed one by one.
static void long_calls(void **state) {
  (void)state;
  assert_lowers(
      "f(g(a, k=[b, *c()]), {d: e, **h}, {i, j},)(l)",
      "(call (call f (call g a (keyword (list b (star (call c))) k)) (dict (entry d e) (stars h)) (list i j)) l)");
  assert_lowers("f(a, lambda b, c: d)", "(call f a (lambda <lambda> [b c] (return d)))");
  assert_lowers("f(a, [b for b, c in d])", "(call f a (each (for (tuple b c) d (collect b))))");
  assert_lowers("f(a, f'{g(b, c)},)')", "(call f a (format (call g b c) ',)'))");
}

static void operators(void **state) {
  (void)state;
  assert_lowers("-a + +b * ~c ** 2 // d", "(+ (negate a) (// (* b (~ (** c 2))) d))");
  assert_lowers("a ^ b & c | d & e ^ f", "(| (^ a (& b c)) (^ (& d e) f))");
  assert_lowers("a &= b; a ^= b", "(&= a b) (^= a b)");
  assert_lowers("not a or b and c", "(or (not a) (and b c))");
  assert_lowers("a < b <= c", "(and (< a b) (<= b c))");
  assert_lowers("a is not b, a not in b", "(tuple (is-not a b) (not-in a b))");
  assert_lowers("(n := a if b else c)", "(:= n (choose b a c))");
}

static void collections(void **state) {
  (void)state;
  assert_lowers("[a, {b}, (), {c: d, **e}]", "(list a (list b) (tuple) (dict (entry c d) (stars e)))");
  assert_lowers("{k: v for k, v in d if k for _ in v}",
                "(each-entry (for (tuple k v) d (if k (for _ v (collect (entry k v))))))");
}

static void lambdas(void **state) {
  (void)state;
  assert_lowers("lambda a, *, b=1: a", "(lambda <lambda> [a !b=1] (return a))");
  assert_lowers("def f(): return lambda: (yield)",
                "(def f [] (do (return (lambda *<lambda> [] (return (yield None))))))");
}

static void soft_keywords_are_names(void **state) {
  (void)state;
  assert_lowers("type(x).y = match(case)", "(= (. (call type x) y) (call match case))");
  assert_lowers("print = exec; match[0]: int = 1", "(= print exec) (= (index match 0) 1)");
}

static void a_long_string_is_cut_between_characters(void **state) {
  (void)state;
  char text[256], expected[256];
  snprintf(text, sizeof text, "x = '%0*déé'", IR_LONGEST_STRING - 1, 0);
  snprintf(expected, sizeof expected, "(= x '%0*d')", IR_LONGEST_STRING - 1, 0);
  assert_lowers(text, expected);
}

static void assert_span(const Source *source, Span span, const char *text) {
  assert_int_equal(span.end - span.start, strlen(text));
  assert_memory_equal(source->text + span.start, text, strlen(text));
}

static void spans_lie_in_the_source(void **state) {
  (void)state;
  const char text[] = "# é\n@wrap\ndef f():\n  'doc'\n  for x in y:\n    self.net(x,  # why\n'abc') / 2.5\n\nz = 1\n";
  Source source = {.path = "/nowhere/spans.py", .text = text, .length = sizeof text - 1};
  PythonProject *project = python_project_new(NULL, 0);
  Function *function = python_project_entry(project, &source)->body->items.items[0]->function;
  assert_span(&source, function->span, "def f():\n  'doc'\n  for x in y:\n    self.net(x,  # why\n'abc') / 2.5");
  const Node *loop = function->code(function)->body->items.items[0];
  assert_span(&source, loop->span, "for x in y:\n    self.net(x,  # why\n'abc') / 2.5");
  const Node *division = loop->loop.body->items.items[0], *call = division->pair.left;
  assert_span(&source, division->pair.right->span, "2.5");
  assert_span(&source, call->span, "self.net(x,  # why\n'abc')");
  assert_span(&source, call->call.callee->attribute.object->span, "self");
  assert_span(&source, call->call.arguments.items[1]->span, "'abc'");
  python_project_free(project);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers),
      cmocka_unit_test(strings),
      cmocka_unit_test(formatted_strings),
      cmocka_unit_test(attributes_and_subscripts),
      cmocka_unit_test(calls),
      cmocka_unit_test(long_calls),
      cmocka_unit_test(operators),
      cmocka_unit_test(collections),
      cmocka_unit_test(lambdas),
      cmocka_unit_test(soft_keywords_are_names),
      cmocka_unit_test(a_long_string_is_cut_between_characters),
      cmocka_unit_test(spans_lie_in_the_source),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
