"""The Python front end builds the trees that CPython does, with the same spans.

The standard library is that of the Python that runs the tests. RANKLINT_TREES adds folders, separated as in PATH.
"""

import ast
import contextlib
import itertools
import os
import re
import subprocess
import sysconfig
import tokenize
import unicodedata
from pathlib import Path

import pytest
from ast_text import MARKS, module_text

from conftest import BINARY, HANG_SECONDS, REPOSITORY, SANITIZER_OPTIONS

PRINTER = BINARY.parent / "tests/print_ir"
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
# The grammar's slips lie in how two constructs bind, and real code has few of the pairs. `$` is a place for another.
EXPRESSIONS = [
    *(f"$ {operator} $" for operator in "or,and,<,not in,is not,|,^,&,<<,+,-,*,@,**".split(",")),
    *"not $;-$;~$;await $;*$;yield $;yield from $;n := $;lambda: $;lambda p=$: p;$ if $ else $;$, $;$,;($)".split(";"),
    *"$.m;$();f($);f(k=$);f(**$);$[i];s[$];s[$:$];[$];{$: $};{**$};[$ for i in $ if $];f'{ $ }';'s';1".split(";"),
]
STATEMENTS = [
    *"$;t = $;$ = v;t += $;t: T = $;return $;raise $ from $;assert $;del $;print($);print $".split(";"),
    *"if $: b;while $: b;for $ in $: b".split(";"),
    *"with $: b;with $ as t: b;with $ as t, $ as u: b;with ($ as t): b;with c as $: b".split(";"),
    *"def g(p=$) -> $: b;class C($): b;@$\n def g(): b;try: b\n except $ as e: b;match $:\n  case _ if $: b".split(";"),
    "match v:\n  case $: b",
]

pytestmark = [
    pytest.mark.skipif(not PRINTER.exists(), reason=f"{PRINTER} is not built; `make quick` and `make test` build it"),
    pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning"),
]


def printed(paths):
    output = subprocess.run(
        [PRINTER],
        input=b"".join(bytes(path) + b"\n" for path in paths),
        env={**os.environ, **SANITIZER_OPTIONS},
        stdout=subprocess.PIPE,
        timeout=HANG_SECONDS,
        check=True,
    ).stdout
    end = 0
    for _ in paths:
        start = output.index(b"\n", end) + 1
        end = start + int(output[end:start])
        yield output[start:end].decode()


def first_difference(expected, actual):
    """The offset in `actual` at which it departs, and what should stand there; or None."""
    # CPython takes two spellings of a name with one normal form for the same name. We keep them as written.
    expected, actual = (unicodedata.normalize("NFKC", text) for text in (expected, actual))
    at = 0
    for part in re.split(f"([{''.join(MARKS)}])", expected):
        if part in MARKS and (found := MARKS[part].match(actual, at)):
            at = found.end()
        elif actual.startswith(part, at):
            at += len(part)
        else:
            same = len(os.path.commonprefix([part, actual[at : at + len(part)]]))
            return at + same, part[same:]
    return (at, "") if at < len(actual) else None


def mismatch(text, actual):
    difference = first_difference(module_text(text), actual)
    if not difference:
        return None
    at, wanted = difference
    node_start = actual.rfind("\n", 0, at) + 1
    span = re.match(r"\d+", actual[node_start:])
    line = text.encode().count(b"\n", 0, int(span[0])) + 1 if span else len(text.rstrip().split("\n"))
    code = text.split("\n")[line - 1].strip()
    ours = actual[at : at + 60]
    return f"{line}: `{code}`: after {actual[node_start:at]!r}, ours has {ours!r} and CPython's {wanted[:60]!r}"


def text_of(path):
    """None for a file that CPython refuses, as some are meant to be."""
    try:
        with tokenize.open(path) as file:
            text = file.read()
        ast.parse(text)
    except (SyntaxError, ValueError):
        return None
    return text


def assert_agree(paths):
    texts = {path: text for path in sorted(paths) if (text := text_of(path)) is not None}
    assert texts
    problems = [
        f"{path}:{problem}"
        for (path, text), actual in zip(texts.items(), printed(texts), strict=True)
        if (problem := mismatch(text, actual))
    ]
    assert not problems, "\n".join(problems)


def test_fixtures_and_models():
    assert_agree(path for folder in ("fixtures", "frameworks") for path in (REPOSITORY / folder).rglob("*.py"))


def test_standard_library():
    assert_agree(path for path in STANDARD_LIBRARY.rglob("*.py") if "site-packages" not in path.parts)


def nestings(outers, inners):
    """Each inner form in each place of each outer one, with no brackets around it."""
    for outer, inner in itertools.product(outers, inners):
        parts = outer.split("$")
        for place in range(1, len(parts)):
            yield "$".join(parts[:place]) + inner + "$".join(parts[place:])


def test_every_pair_of_constructs(tmp_path):
    pairs = [f"t = ({pair})" for pair in nestings(EXPRESSIONS, EXPRESSIONS)]
    for number, form in enumerate([*pairs, *nestings(STATEMENTS, EXPRESSIONS)]):
        names = iter("abcdefghij")
        statement = "".join(next(names) if character == "$" else character for character in form)
        text = f"async def f():\n {statement}\n"
        with contextlib.suppress(SyntaxError):  # the compiler refuses some that the parser takes
            compile(text, "pair", "exec")
            (tmp_path / f"{number}.py").write_text(text)
    assert_agree(tmp_path.glob("*.py"))


@pytest.mark.parametrize(
    "text",
    [
        "with a if b else c as d: e",
        "async def f(): await a ** b",
        "match a:\n case -1 | - 2.5: b",
        "a = 0x000102030405060708090A0B0C0D0E0F",
    ],
)
def test_exact_span_or_value(tmp_path, text):
    (tmp_path / "case.py").write_text(text)
    assert_agree([tmp_path / "case.py"])


@pytest.mark.skipif("RANKLINT_TREES" not in os.environ, reason="RANKLINT_TREES names no further folders")
def test_further_trees():
    assert_agree(path for tree in os.environ["RANKLINT_TREES"].split(os.pathsep) for path in Path(tree).rglob("*.py"))


@pytest.mark.parametrize(
    "other",
    ["a = b - c * d", "a = b + c*d", "a = b + c * e", "a = b + c * d; e", "a = b + c", "", "a = b + c * d)"],
)
def test_another_tree_or_span_is_noticed(tmp_path, other):
    (tmp_path / "other.py").write_text(other)
    (actual,) = printed([tmp_path / "other.py"])
    assert mismatch("a = b + c * d", actual)
