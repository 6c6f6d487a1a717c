"""The bugs that `mutate.py` plants, and the tests on the syntax that leave out the harmless ones."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

LOOPS = (ast.For, ast.While)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COLLECTIVES = ("all_reduce", "barrier", "broadcast", "all_gather", "wait_for_everyone")
WRAPS = re.compile(r"DistributedDataParallel\(|DDP\(|hvd\.DistributedOptimizer\(|accelerator\.prepare\(")
RANK_WORDS = re.compile(r"rank|main_process|master|primary", re.IGNORECASE)
SUMS = {"pmean": "psum", "AVG": "SUM", "Average": "Sum"}


@dataclass(frozen=True)
class Mutant:
    kind: str
    rules: str  # that may find it, separated by "|"
    node: ast.stmt | ast.expr
    text: str  # that takes the node's place
    imports: str = ""
    dropped: ast.stmt | None = None  # a later statement, which the text has moved


class Program:
    """One file's syntax, and what its repository does as a whole."""

    def __init__(self, text: str, repository_wraps: bool) -> None:
        self.text = text
        self.tree = ast.parse(text)
        self.repository_wraps = repository_wraps
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Up to and with the node's function."""
        while node in self.parents:
            node = self.parents[node]
            yield node
            if isinstance(node, FUNCTIONS):
                return

    def function(self, node: ast.AST) -> ast.AST:
        return list(self.around(node))[-1]

    def loops(self, node: ast.AST) -> list[ast.AST]:
        return [outer for outer in self.around(node) if isinstance(outer, LOOPS)]

    def calls(self, *methods: str, within: ast.AST | None = None) -> list[tuple[ast.Call, str]]:
        """Each call of one of the methods, with the text of its receiver."""
        return [
            (node, ast.unparse(node.func.value))
            for node in ast.walk(within or self.tree)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in methods
        ]

    def statements(self, *methods: str) -> list[tuple[ast.Expr, ast.Call, str]]:
        parents = ((self.parents[call], call, receiver) for call, receiver in self.calls(*methods))
        return [(parent, call, receiver) for parent, call, receiver in parents if isinstance(parent, ast.Expr)]

    def is_only(self, method: str, receiver: str) -> bool:
        return [other for _, other in self.calls(method)].count(receiver) == 1

    def trains(self, node: ast.AST) -> bool:
        return bool(self.calls("backward", within=node)) or "scaler(" in ast.unparse(node)


def drop_set_epoch(program: Program) -> Iterator[Mutant]:
    for statement, _, receiver in program.statements("set_epoch"):
        is_passed_on = getattr(program.function(statement), "name", "") == "set_epoch"
        is_training_sampler = "sampler" in receiver.lower() and not re.search("val|test", receiver.lower())
        if is_training_sampler and not is_passed_on and program.is_only("set_epoch", receiver):
            yield Mutant("drop set_epoch", "missing-set-epoch", statement, "pass")


def is_network(call: ast.Call, receiver: str) -> bool:
    """A loss module has a mode too, and no use for it."""
    return not call.args and not re.search("criterion|loss", receiver.lower())


def drop_train(program: Program) -> Iterator[Mutant]:
    evaluated = {receiver for _, receiver in program.calls("eval")}
    for statement, call, receiver in program.statements("train"):
        function = program.function(statement)
        is_once = not program.loops(statement) and any(
            len(program.loops(backward)) > 1 for backward, _ in program.calls("backward", within=function)
        )
        if is_network(call, receiver) and receiver in evaluated and program.is_only("train", receiver) and not is_once:
            yield Mutant("drop train()", "train-in-eval-mode", statement, "pass")


def drop_eval(program: Program) -> Iterator[Mutant]:
    trained = {receiver for _, receiver in program.calls("train")}
    for statement, call, receiver in program.statements("eval"):
        if is_network(call, receiver) and receiver in trained and program.is_only("eval", receiver):
            yield Mutant("drop eval()", "eval-in-train-mode", statement, "pass")


def drop_unscale(program: Program) -> Iterator[Mutant]:
    for statement, _, _ in program.statements("unscale_"):
        clips = [
            call for call, _ in program.calls("clip_grad_norm_", "clip_grad_value_", within=program.parents[statement])
        ]
        if any(call.lineno > statement.lineno and "None" not in ast.unparse(call) for call in clips):
            yield Mutant("drop unscale_", "clip-before-unscale", statement, "pass")


def drop_zero_grad(program: Program) -> Iterator[Mutant]:
    for statement, _, _ in program.statements("zero_grad"):
        loops = program.loops(statement)
        if loops and program.trains(loops[0]) and len(program.calls("zero_grad", within=loops[0])) == 1:
            yield Mutant("drop zero_grad", "missing-zero-grad", statement, "pass")


def sum_for_mean(program: Program) -> Iterator[Mutant]:
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Attribute) and node.attr in SUMS:
            call = next((outer for outer in program.around(node) if isinstance(outer, ast.Call)), None)
            if call and re.search("grad|DistributedOptimizer", ast.unparse(call)):
                text = f"{ast.unparse(node.value)}.{SUMS[node.attr]}"
                yield Mutant("sum for mean", "missing-global-average|double-scaled-learning-rate", node, text)
    for call, receiver in program.calls("compute_average_loss"):
        if call.args and receiver == "tf.nn":
            yield Mutant("sum for mean", "missing-global-average", call, f"tf.reduce_mean({ast.unparse(call.args[0])})")


def extra_division(program: Program) -> Iterator[Mutant]:
    for _, call, receiver in program.statements("backward"):
        assert isinstance(call.func, ast.Attribute)
        is_averaged = WRAPS.search(program.text) or (program.repository_wraps and "__main__" not in program.text)
        loss = call.args[0] if call.args else call.func.value
        if is_averaged and "loss" in ast.unparse(loss).lower() and (not call.args or receiver == "accelerator"):
            text = f"(({ast.unparse(loss)}) / planted.get_world_size())"
            yield Mutant("extra division", "double-reduction", loss, text, "import torch.distributed as planted")


def collective_on_one_rank(program: Program) -> Iterator[Mutant]:
    for statement, call, receiver in program.statements(*COLLECTIVES):
        tests = [ast.unparse(outer.test) for outer in program.around(statement) if isinstance(outer, ast.If)]
        is_of_all_ranks = receiver in ("dist", "torch.distributed", "accelerator") and "group" not in ast.unparse(call)
        has_own_line = not program.text.split("\n")[statement.lineno - 1].encode()[: statement.col_offset].strip()
        if is_of_all_ranks and has_own_line and not any(RANK_WORDS.search(test) for test in tests):
            text = f"if planted.get_rank() == 0: {ast.unparse(statement)}"
            imports = "import torch.distributed as planted"
            yield Mutant("collective on one rank", "rank-divergent-collective", statement, text, imports)


OPERATORS: list[Callable[[Program], Iterator[Mutant]]] = [
    drop_set_epoch,
    drop_train,
    drop_eval,
    drop_unscale,
    drop_zero_grad,
    sum_for_mean,
    extra_division,
    collective_on_one_rank,
]


def replace(lines: list[bytes], node: ast.stmt | ast.expr, text: str) -> None:
    assert node.end_lineno is not None
    before, after = lines[node.lineno - 1][: node.col_offset], lines[node.end_lineno - 1][node.end_col_offset :]
    lines[node.lineno - 1 : node.end_lineno] = [before + text.encode() + after]


def planted(text: str, mutant: Mutant) -> str:
    """The program with the bug in it."""
    lines = [line.encode() for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    if mutant.dropped:
        replace(lines, mutant.dropped, "pass")
    replace(lines, mutant.node, mutant.text)
    if mutant.imports:
        body = ast.parse(text).body
        first = next(
            statement
            for statement in body
            if not isinstance(statement, ast.Expr) and getattr(statement, "module", "") != "__future__"
        )
        line = min(part.lineno for part in [first, *getattr(first, "decorator_list", [])])
        lines.insert(line - 1, mutant.imports.encode() + b"\n")
    return b"".join(lines).decode()
