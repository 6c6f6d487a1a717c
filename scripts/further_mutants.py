"""The bugs that `mutate.py --further` plants: in accumulation, data, schedules, checkpoints and keys."""

import ast
import copy
import re
from collections.abc import Callable, Iterator

from mutants import FUNCTIONS, RANK_WORDS, WRAPS, Mutant, Program

DISTRIBUTED = "import torch.distributed as planted"
LOCAL_RANK = 'int(planted.environ["LOCAL_RANK"])'
CLIPS = ("clip_grad_norm_", "clip_grad_value_")
HELD_OUT = re.compile("val|test|eval", re.IGNORECASE)


def calls_of(program: Program, name: str) -> Iterator[ast.Call]:
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == name:
            yield node


def statement_of(program: Program, node: ast.AST) -> ast.stmt:
    return next(outer for outer in program.around(node) if isinstance(outer, ast.stmt))


def is_for_training(program: Program, call: ast.Call) -> bool:
    words = ast.unparse(statement_of(program, call)) + getattr(program.function(call), "name", "")
    return not HELD_OUT.search(words) and "shuffle=False" not in words


def with_keywords(call: ast.Call, **keywords: str | None) -> str:
    """The call's text with these keywords set, or taken out where they are None."""
    changed = copy.copy(call)
    changed.keywords = [keyword for keyword in call.keywords if keyword.arg not in keywords]
    changed.keywords += [ast.keyword(name, ast.Name(text)) for name, text in keywords.items() if text]
    return ast.unparse(changed)


def in_sequence(program: Program, place: ast.stmt, *statements: str) -> str:
    """A text for the place of one statement."""
    indentation = program.text.split("\n")[place.lineno - 1][: place.col_offset]
    return ("\n" + indentation).join("\n".join(statements).split("\n"))


def runs_on_several_ranks(program: Program) -> bool:
    return bool(WRAPS.search(program.text) or (program.repository_wraps and "__main__" not in program.text))


def drop_accumulation_division(program: Program) -> Iterator[Mutant]:
    for node in ast.walk(program.tree):
        if not isinstance(node, ast.BinOp | ast.AugAssign) or not isinstance(node.op, ast.Div):
            continue
        loss, divisor = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
        statement = node if isinstance(node, ast.AugAssign) else statement_of(program, node)
        is_differentiated = "backward" in ast.unparse(statement) or re.match(r"loss [/]?=", ast.unparse(statement))
        if (
            is_differentiated
            and re.search("accum|acc_|update_freq", ast.unparse(divisor).lower())
            and not re.search(r"item\(|detach\(", ast.unparse(loss))
            and program.trains(program.function(node))
        ):
            text = f"({ast.unparse(loss)})" if isinstance(node, ast.BinOp) else "pass"
            yield Mutant("drop the division by A", "unscaled-accumulation", node, text)


def skip_on_own_loss(program: Program) -> Iterator[Mutant]:
    for statement, call, receiver in program.statements("backward"):
        loss = re.search(r"\b\w*loss\b(?![.(\[]\w*\()", ast.unparse(call).replace(".backward", " "))
        is_plain = not call.args or receiver == "accelerator"
        if loss and is_plain and program.loops(statement) and runs_on_several_ranks(program):
            skip = f"if not planted.isfinite({loss[0]}): continue"
            text = in_sequence(program, statement, skip, ast.unparse(statement))
            yield Mutant(
                "skip on a rank's own loss", "rank-divergent-collective", statement, text, "import torch as planted"
            )


def clip_before_backward(program: Program) -> Iterator[Mutant]:
    for clip, _ in program.calls(*CLIPS):
        statement, function = statement_of(program, clip), program.function(clip)
        backwards = [call for call, _ in program.calls("backward", within=function)]
        is_alone = len(program.calls(*CLIPS, within=function)) == 1 and len(backwards) == 1
        if is_alone and isinstance(statement, ast.Expr | ast.Assign) and backwards[0].lineno < clip.lineno:
            backward = statement_of(program, backwards[0])
            text = in_sequence(program, backward, ast.unparse(statement), ast.unparse(backward))
            yield Mutant(
                "clip before backward", "misplaced-clip|clip-before-unscale", backward, text, dropped=statement
            )


def drop_scaler_update(program: Program) -> Iterator[Mutant]:
    for statement, call, receiver in program.statements("update"):
        if "scaler" in receiver.lower() and not call.args and program.is_only("update", receiver):
            yield Mutant("drop the scaler's update", "scaler-protocol", statement, "pass")


def only_advance(program: Program) -> ast.stmt | None:
    """The statement that advances a schedule, if there is just one and it passes no position."""
    advances = [found for found in program.statements("step") if "sched" in found[2].lower()]
    return advances[0][0] if len(advances) == 1 and not advances[0][1].args else None


def drop_advance(program: Program) -> Iterator[Mutant]:
    advance = only_advance(program)
    if advance and getattr(program.function(advance), "name", "") != "step":
        yield Mutant("drop the schedule's step", "schedule-length-mismatch", advance, "pass")


def move_advance(program: Program) -> Iterator[Mutant]:
    advance = only_advance(program)
    if not advance or not (loops := program.loops(advance)):
        return
    steps = [call for call, receiver in program.calls("step", within=loops[0]) if re.search("opt|scaler", receiver)]
    if not steps or steps[0].lineno > advance.lineno:
        return
    step = statement_of(program, steps[0])
    if program.loops(step)[0] is not loops[0]:
        text = in_sequence(program, step, ast.unparse(step), ast.unparse(advance))
        yield Mutant("advance with each batch", "schedule-length-mismatch", step, text, dropped=advance)
    elif len(loops) > 1 and isinstance(loop := loops[0], ast.For):
        without = ast.unparse(loop).replace(ast.unparse(advance), "pass")
        text = in_sequence(program, loop, without, ast.unparse(advance))
        yield Mutant("advance once an epoch", "schedule-length-mismatch", loop, text)


def bypass_wrapper(program: Program) -> Iterator[Mutant]:
    for backward, _ in program.calls("backward") if runs_on_several_ranks(program) else ():
        around = (program.loops(backward) or [program.function(backward)])[0]
        calls = [node for node in ast.walk(around) if isinstance(node, ast.Call) and node.lineno < backward.lineno]
        forwards = [call.func for call in calls if re.fullmatch(r"(self\.)?(ddp_)?model", ast.unparse(call.func))]
        if len(forwards) == 1:
            text = f"{ast.unparse(forwards[0])}.module"
            yield Mutant("call the model inside the wrapper", "missing-gradient-sync", forwards[0], text)


def pick_device_by_global_rank(program: Program) -> Iterator[Mutant]:
    for _, call, receiver in program.statements("set_device"):
        if receiver == "torch.cuda" and call.args and re.search("local|gpu|device", ast.unparse(call.args[0]).lower()):
            text = 'int(planted.environ["RANK"])'
            yield Mutant(
                "device by the global rank", "local-rank-as-global", call.args[0], text, "import os as planted"
            )


def drop_sampler(program: Program) -> Iterator[Mutant]:
    for call in calls_of(program, "DataLoader") if "DistributedSampler(" in program.text else ():
        samplers = [keyword.value for keyword in call.keywords if keyword.arg == "sampler"]
        if samplers and ast.unparse(samplers[0]) != "None" and is_for_training(program, call):
            yield Mutant("drop the sampler", "unsharded-data", call, with_keywords(call, sampler=None, shuffle="True"))


def change_sampler(program: Program) -> Iterator[Mutant]:
    for call in calls_of(program, "DistributedSampler"):
        if len(call.args) > 2 or not is_for_training(program, call):
            continue
        if not any(keyword.arg == "rank" and "local" in ast.unparse(keyword).lower() for keyword in call.keywords):
            text = with_keywords(call, rank=LOCAL_RANK)
            yield Mutant("shard by the local rank", "local-rank-as-global", call, text, "import os as planted")
        text = with_keywords(call, seed="planted.get_rank()")
        yield Mutant("shuffle by the rank", "rank-dependent-shuffle", call, text, DISTRIBUTED)


def drop_save_guard(program: Program) -> Iterator[Mutant]:
    for call, receiver in program.calls("save"):
        guards = [
            outer.test
            for outer in program.around(call)
            if isinstance(outer, ast.If) and RANK_WORDS.search(ast.unparse(outer.test)) and not outer.orelse
        ]
        if receiver != "torch" or len(guards) != 1:
            continue
        is_conjunction = isinstance(guards[0], ast.BoolOp) and isinstance(guards[0].op, ast.And)
        tests = [test for test in getattr(guards[0], "values", []) if RANK_WORDS.search(ast.unparse(test))]
        if not is_conjunction or len(tests) == 1:
            yield Mutant(
                "save on every rank", "unguarded-checkpoint", tests[0] if is_conjunction else guards[0], "True"
            )


def drop_restore(program: Program) -> Iterator[Mutant]:
    for statement, _, receiver in program.statements("load_state_dict"):
        part = "optimizer" if "optim" in receiver.lower() else "schedule" if "sched" in receiver.lower() else ""
        is_passed_on = getattr(program.function(statement), "name", "") == "load_state_dict"
        if part and not is_passed_on and program.is_only("load_state_dict", receiver):
            yield Mutant(f"resume without the {part}", "incomplete-resume", statement, "pass")


def drop_wait(program: Program) -> Iterator[Mutant]:
    for statement, call, receiver in program.statements("all_reduce"):
        is_blocking = receiver in ("dist", "torch.distributed") and "async_op" not in ast.unparse(call)
        if is_blocking and call.args and isinstance(call.args[0], ast.Name):
            later = [node for node in ast.walk(program.function(call)) if getattr(node, "lineno", 0) > call.lineno]
            if any(isinstance(node, ast.Name) and node.id == call.args[0].id for node in later):
                text = with_keywords(call, async_op="True")
                yield Mutant("reduce without a wait", "unawaited-collective", statement, text)


def clip_one_shard(program: Program) -> Iterator[Mutant]:
    for call, receiver in program.calls("clip_grad_norm_"):
        if call.args and re.search("model|module", receiver) and re.search("FSDP|FullySharded", program.text):
            text = f"planted.nn.utils.clip_grad_norm_({receiver}.parameters(), {ast.unparse(call.args[0])})"
            yield Mutant("clip one shard", "shard-local-grad-norm", call, text, "import torch as planted")


def keep_the_key(program: Program) -> Iterator[Mutant]:
    for call, receiver in program.calls("split"):
        assignment = program.parents[call]
        if "random" not in receiver or not call.args or not isinstance(assignment, ast.Assign):
            continue
        is_repeated = program.loops(call) or any(
            isinstance(outer, FUNCTIONS) and "step" in outer.name for outer in program.around(call)
        )
        for target in getattr(assignment.targets[0], "elts", []) if is_repeated else ():
            if ast.unparse(target) == ast.unparse(call.args[0]):
                yield Mutant("keep the old key", "prng-key-reuse", target, "_")


OPERATORS: list[Callable[[Program], Iterator[Mutant]]] = [
    drop_accumulation_division,
    skip_on_own_loss,
    clip_before_backward,
    drop_scaler_update,
    drop_advance,
    move_advance,
    bypass_wrapper,
    pick_device_by_global_rank,
    drop_sampler,
    change_sampler,
    drop_save_guard,
    drop_restore,
    drop_wait,
    clip_one_shard,
    keep_the_key,
]
