"""Derives from CPython's `ast` the text that print_ir.c must print for a file.

It states analyzer/ir/ir.h a second time, and shares nothing with the front end. MARKS stand for what `ast` cannot
tell: the span of a node that it lacks, and the text of an f-string that it has decoded.
"""

import ast
import itertools
import re
import sys

ANY_SPAN, ANY_STRING, ANY_PIECE = "\0", "\1", "\2"
# What each mark stands for in the printed text.
MARKS = {
    ANY_SPAN: re.compile(r"\d+:\d+"),
    ANY_STRING: re.compile(r"\n\d+:\d+ '[^']*'"),
    ANY_PIECE: re.compile(r"( \n\d+:\d+ '[^']*')*"),
}
LONGEST_STRING = 96
LONGEST_NUMBER = 127
LONGEST_SUBJECT_PATH = 4
OPERATORS = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Is: "is", ast.IsNot: "is-not", ast.In: "in", ast.NotIn: "not-in", ast.And: "and", ast.Or: "or"},
    **{ast.Not: "not", ast.USub: "negate", ast.Invert: "~"},
}
COMMENT_OR_STRING = re.compile(rb"""#[^\n]*|('''|\"\"\"|'|")((?:\\.|[^\\])*?)\1""", re.DOTALL)
NESTED_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def quoted(raw):
    text = raw[:LONGEST_STRING].decode(errors="ignore")
    return "'" + re.sub(r"['%\0-\x1f]", lambda found: f"%{ord(found[0]):02x}", text) + "'"


def yields(nodes):
    """Whether these make the function that holds them a generator."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if isinstance(node, NESTED_SCOPES):
            pending += [node.args, *getattr(node, "decorator_list", [])]
        else:
            pending += ast.iter_child_nodes(node)
    return False


def is_text(node):
    """Whether it is a string with nothing to fill in."""
    if isinstance(node, ast.JoinedStr):
        return all(map(is_text, node.values))
    return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)


class Expressions:
    """A method named for a class of `ast` gives the text of such a node. `at` lends its span, and may be None."""

    def __init__(self, text):
        self.source = text.encode()
        self.line_starts = [0, 0, *itertools.accumulate(len(line) + 1 for line in self.source.split(b"\n"))]
        self.knows_places = True
        self.chains = 0

    def offsets(self, node):
        starts = self.line_starts
        return starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset

    def segment(self, node):
        return self.source[slice(*self.offsets(node))]

    def leaf(self, at, text):
        span = "{}:{}".format(*self.offsets(at)) if at and self.knows_places else ANY_SPAN
        return f"\n{span} {text}"

    def branch(self, at, head, *parts):
        return self.leaf(at, f"({' '.join([head, *parts])})")

    def of(self, node):
        return getattr(self, type(node).__name__)(node)

    def all_of(self, nodes):
        return [self.of(node) for node in nodes]

    def or_none(self, node):
        return self.of(node) if node else self.leaf(None, "None")

    def Name(self, node):
        return self.leaf(node, node.id)

    def Constant(self, node):
        value = node.value
        if value is None or isinstance(value, bool):
            return self.leaf(node, value)
        if isinstance(value, str | bytes):
            return self.string(node)
        if value is ... or isinstance(value, complex) or node.end_col_offset - node.col_offset > LONGEST_NUMBER:
            return self.leaf(node, "?")
        return self.leaf(node, f"{value:.17g}")

    def string(self, node):
        """The IR keeps the text as it is written, with its escapes."""
        if not self.knows_places:
            return ANY_STRING
        return self.leaf(node, quoted(b"".join(text for _, text in COMMENT_OR_STRING.findall(self.segment(node)))))

    def JoinedStr(self, node):
        if is_text(node):
            return self.string(node)
        knew_places = self.knows_places
        is_verbatim = knew_places and not re.search(rb"\\|\{\{|\}\}|=\s*[}!:#]", self.segment(node))
        self.knows_places &= sys.version_info >= (3, 12)  # before, the places inside an f-string were wrong
        pieces = "" if is_verbatim else ANY_PIECE
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                if is_verbatim:
                    pieces += " " + self.of(part.value)
                elif not is_text(part.value):
                    pieces += " " + self.of(part.value) + ANY_PIECE
            elif is_verbatim and part.value:
                pieces += " " + self.leaf(None, quoted(part.value.encode()))
        self.knows_places = knew_places
        return self.leaf(node, f"(format{pieces})")

    def Attribute(self, node):
        return self.branch(node, ".", self.of(node.value), node.attr)

    def Subscript(self, node):
        if isinstance(node.slice, ast.Tuple) and self.segment(node.slice).endswith(b","):
            index = self.branch(None, "tuple", *self.all_of(node.slice.elts))  # our span stops before the comma
        else:
            index = self.of(node.slice)
        return self.branch(node, "index", self.of(node.value), index)

    def Slice(self, node):
        return self.branch(node, "slice", *map(self.or_none, (node.lower, node.upper, node.step)))

    def Call(self, node):
        arguments = sorted([*node.args, *node.keywords], key=lambda each: (each.lineno, each.col_offset))
        return self.branch(node, "call", self.of(node.func), *self.all_of(arguments))

    def keyword(self, node):
        if node.arg is None:
            return self.branch(node, "stars", self.of(node.value))
        return self.branch(node, "keyword", self.of(node.value), node.arg)

    def Starred(self, node):
        return self.branch(node, "star", self.of(node.value))

    def Await(self, node):
        return self.of(node.value)

    def UnaryOp(self, node):
        operand = self.of(node.operand)
        return operand if isinstance(node.op, ast.UAdd) else self.branch(node, OPERATORS[type(node.op)], operand)

    def BinOp(self, node):
        return self.branch(node, OPERATORS[type(node.op)], self.of(node.left), self.of(node.right))

    def BoolOp(self, node):
        text, *others = self.all_of(node.values)
        for count, other in enumerate(others, start=1):
            text = self.branch(node if count == len(others) else None, OPERATORS[type(node.op)], text, other)
        return text

    def Compare(self, node):
        links, left = [], self.of(node.left)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            chains, right = self.chains, self.of(operand)
            links.append(self.branch(node if len(node.ops) == 1 else None, OPERATORS[type(op)], left, right))
            left = right if self.chains == chains else self.leaf(None, "?")
        self.chains += len(links) > 1
        text = links.pop()
        while links:
            link = links.pop()
            text = self.branch(None if links else node, "and", link, text)
        return text

    def IfExp(self, node):
        return self.branch(node, "choose", *self.all_of([node.test, node.body, node.orelse]))

    def NamedExpr(self, node):
        return self.branch(node, ":=", self.of(node.target), self.of(node.value))

    def parameters(self, args):
        def parameter(mark, arg, default=None):
            return mark + arg.arg + (f"={self.of(default)}" if default else "")

        plain = [*args.posonlyargs, *args.args]
        defaults = [None] * (len(plain) - len(args.defaults)) + args.defaults
        texts = [parameter("", *pair) for pair in zip(plain, defaults, strict=True)]
        texts += [parameter("*", args.vararg)] if args.vararg else []
        texts += [parameter("!", *pair) for pair in zip(args.kwonlyargs, args.kw_defaults, strict=True)]
        texts += [parameter("**", args.kwarg)] if args.kwarg else []
        return f"[{' '.join(texts)}]"

    def Lambda(self, node):
        name = "*" * yields([node.body]) + "<lambda>"
        body = self.branch(None, "return", self.of(node.body))
        return self.branch(node, "lambda", name, self.parameters(node.args), body)

    def Tuple(self, node):
        return self.branch(node, "tuple", *self.all_of(node.elts))

    def List(self, node):
        return self.branch(node, "list", *self.all_of(node.elts))

    Set = List

    def entry(self, key, value):
        if key is None:
            return self.branch(None, "stars", self.of(value))
        return self.branch(None, "entry", self.of(key), self.of(value))

    def Dict(self, node):
        return self.branch(node, "dict", *map(self.entry, node.keys, node.values))

    def clauses(self, generators, element):
        text = self.branch(None, "collect", element)
        for clause in reversed(generators):
            for test in reversed(clause.ifs):
                text = self.branch(None, "if", self.of(test), text)
            text = self.branch(None, "for", self.of(clause.target), self.of(clause.iter), text)
        return text

    def ListComp(self, node):
        return self.branch(node, "each", self.clauses(node.generators, self.of(node.elt)))

    SetComp = GeneratorExp = ListComp

    def DictComp(self, node):
        return self.branch(node, "each-entry", self.clauses(node.generators, self.entry(node.key, node.value)))

    def Yield(self, node):
        return self.branch(node, "yield", self.or_none(node.value))

    def YieldFrom(self, node):
        return self.branch(node, "yield-from", self.of(node.value))


class Patterns(Expressions):
    """A pattern gives a test of the subject, or None if anything matches, and adds assignments to `captures`."""

    def test_of(self, pattern, subject, captures):
        return getattr(self, type(pattern).__name__)(pattern, subject, captures)

    def capture(self, name, value, captures):
        if name:
            captures.append(self.branch(None, "=", self.leaf(None, name), value))

    def unknown_shape(self, parts, captures):
        unknown = self.leaf(None, "?")
        for part in parts:
            self.test_of(part, unknown, captures)
        return unknown

    def MatchValue(self, pattern, subject, captures):
        if isinstance(pattern.value, ast.BinOp):  # a complex number
            return self.leaf(None, "?")
        return self.branch(pattern, "==", subject, self.of(pattern.value))

    def MatchSingleton(self, pattern, subject, captures):
        return self.branch(pattern, "is" if pattern.value is None else "==", subject, self.leaf(pattern, pattern.value))

    def MatchSequence(self, pattern, subject, captures):
        return self.unknown_shape(pattern.patterns, captures)

    def MatchMapping(self, pattern, subject, captures):
        unknown = self.unknown_shape(pattern.patterns, captures)
        self.capture(pattern.rest, unknown, captures)
        return unknown

    def MatchClass(self, pattern, subject, captures):
        test = self.branch(pattern, "call", self.leaf(None, "isinstance"), subject, self.of(pattern.cls))
        parts = [*pattern.patterns, *pattern.kwd_patterns]
        return self.branch(pattern, "and", test, self.unknown_shape(parts, captures)) if parts else test

    def MatchStar(self, pattern, subject, captures):
        self.capture(pattern.name, subject, captures)

    def MatchAs(self, pattern, subject, captures):
        self.capture(pattern.name, subject, captures)
        return pattern.pattern and self.test_of(pattern.pattern, subject, captures)

    def MatchOr(self, pattern, subject, captures):
        *others, text = [self.test_of(option, subject, captures) for option in pattern.patterns]
        for other in reversed(others):
            text = text and other and self.branch(None, "or", other, text)
        return text


class Statements(Patterns):
    """A method for a statement gives a list, since one may leave no node or several."""

    def offsets(self, node):
        start, end = super().offsets(node)
        if self.source[end - 1 : end] == b";":  # `ast` counts it to the end of a block
            end = len(self.source[: end - 1].rstrip())
        return start, end

    def statements(self, nodes):
        return [text for node in nodes for text in self.of(node)]

    def block(self, nodes, prologue=()):
        return self.branch(None, "do", *prologue, *self.statements(nodes))

    def optional_block(self, nodes):
        return [self.block(nodes)] if nodes else []

    def Pass(self, node):
        return []

    Assert = Pass

    def Delete(self, node):
        def deletions(target):
            if isinstance(target, ast.Tuple | ast.List):
                return [text for part in target.elts for text in deletions(part)]
            return [] if isinstance(target, ast.Name) else [self.branch(target, "del", self.of(target))]

        return [text for target in node.targets for text in deletions(target)]

    def Expr(self, node):
        value = node.value
        if is_text(value) or self.segment(node) == b"...":
            return []
        if re.match(rb"print\s*>>", self.segment(node)):  # Python 2's statement; in Python 3 it only raises
            arguments = self.all_of(value.elts[1:]) if isinstance(value, ast.Tuple) else []
            return [self.branch(node, "call", self.leaf(None, "print"), self.leaf(None, "?"), *arguments)]
        return [self.of(value)]

    def Assign(self, node):
        return [self.branch(node, "=", *self.all_of(node.targets), self.of(node.value))]

    def AnnAssign(self, node):
        if node.value:
            return [self.branch(node, "=", self.of(node.target), self.of(node.value))]
        return [self.branch(node, "declare", node.target.id)] if isinstance(node.target, ast.Name) else []

    def AugAssign(self, node):
        return [self.branch(node, OPERATORS[type(node.op)] + "=", self.of(node.target), self.of(node.value))]

    def TypeAlias(self, node):
        return [self.branch(None, "=", self.of(node.name), self.of(node.value))]

    def Return(self, node):
        return [self.branch(node, "return", self.or_none(node.value))]

    def Raise(self, node):
        return [self.branch(node, "raise", self.or_none(node.exc))]

    def Break(self, node):
        return [self.branch(node, "break")]

    def Continue(self, node):
        return [self.branch(node, "continue")]

    def Global(self, node):
        return [self.branch(None, "global", name) for name in node.names]

    def Nonlocal(self, node):
        return [self.branch(None, "nonlocal", name) for name in node.names]

    def Import(self, node):
        return [
            self.branch(node, f"import 0 '{each.name}' -", each.asname or each.name.split(".")[0] + " root")
            for each in node.names
        ]

    def ImportFrom(self, node):
        head = f"import {node.level} '{node.module or ''}'"
        return [self.branch(node, head, each.name, each.asname or each.name.replace("*", "-")) for each in node.names]

    def If(self, node):
        is_elif = node.orelse and self.source.startswith(b"elif", self.offsets(node.orelse[0])[0])
        is_elif = is_elif and isinstance(node.orelse[0], ast.If)
        otherwise = self.statements(node.orelse) if is_elif else self.optional_block(node.orelse)
        return [self.branch(node, "if", self.of(node.test), self.block(node.body), *otherwise)]

    def While(self, node):
        bodies = [self.block(node.body), *self.optional_block(node.orelse)]
        return [self.branch(node, "while", "-", self.of(node.test), *bodies)]

    def For(self, node):
        bodies = [self.block(node.body), *self.optional_block(node.orelse)]
        return [self.branch(node, "for", self.of(node.target), self.of(node.iter), *bodies)]

    def With(self, node):
        text = self.block(node.body)
        for item in reversed(node.items):
            target = self.of(item.optional_vars) if item.optional_vars else "-"
            text = self.branch(node, "with", target, self.of(item.context_expr), text)
        return [text]

    def handler(self, node):
        captures = []
        self.capture(node.name, self.leaf(None, "?"), captures)
        return self.block(node.body, captures)

    def Try(self, node):
        clauses = [self.block(body) if body else "-" for body in (node.orelse, node.finalbody)]
        return [self.branch(node, "try", self.block(node.body), *map(self.handler, node.handlers), *clauses)]

    def cases(self, cases, subject):
        if not cases:
            return []
        case, captures = cases[0], []
        test = self.test_of(case.pattern, subject, captures)
        if case.guard:
            test = self.branch(None, "and", test, self.of(case.guard)) if test else self.of(case.guard)
        body = self.block(case.body, () if case.guard else captures)
        text = self.branch(None, "if", test, body, *self.cases(cases[1:], subject)) if test else body
        return [self.branch(None, "do", *captures, text) if case.guard and captures else text]

    def Match(self, node):
        root = node.subject.value if isinstance(node.subject, ast.Await) else node.subject
        for _ in range(LONGEST_SUBJECT_PATH):
            root = root.value if isinstance(root, ast.Attribute) else root
        if isinstance(root, ast.Name):
            return self.cases(node.cases, self.of(node.subject))
        name = self.leaf(None, "<subject>")
        return [self.branch(None, "=", name, self.of(node.subject)), *self.cases(node.cases, name)]

    def decorators(self, node):
        return [f"@{text}" for text in self.all_of(node.decorator_list)]

    def FunctionDef(self, node):
        name = "*" * (b"yield" in self.segment(node) and yields(node.body)) + node.name
        parts = [*self.decorators(node), self.parameters(node.args), self.block(node.body)]
        return [self.branch(node, "def", name, *parts)]

    def ClassDef(self, node):
        parts = [*self.decorators(node), *self.all_of(node.bases), self.block(node.body)]
        return [self.branch(node, "class", node.name, *parts)]

    AsyncFor, AsyncWith, AsyncFunctionDef, TryStar = For, With, FunctionDef, Try


def module_text(text):
    return "".join(f" {statement}" for statement in Statements(text).statements(ast.parse(text).body))
