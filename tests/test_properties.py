"""Rewriting a fixture in a way that keeps its meaning changes no finding, hiding the step spoils the coverage,
naming a file changes nothing, and fixing twice is fixing once.

Each rewrite gets all the one-file Python fixtures in one run, each in a folder of its own.
"""

import ast
import builtins
import io
import os
import random
import re
import tokenize
from collections import Counter
from pathlib import Path

import pytest

FIXTURES = sorted((Path(__file__).resolve().parent.parent / "fixtures").glob("*/*.py"))
# An ignore comment is tied to a line, and so no part of what a rewrite keeps.
PROGRAMS = {
    f"{path.parent.name}.{path.stem}": text for path in FIXTURES if "ranklint:" not in (text := path.read_text())
}
SEED = int(os.environ.get("RANKLINT_SEED", "1"))
# The conventional names that docs/robustness.md lists.
MEANINGFUL = re.compile(
    "world|rank|replica|gpu|proc|main|master|dist|local|device|optim|scaler|sched|ema|log|accum|micro|batch|input|lr|rate"
    "|train|val|test|loader|mode$|phase|stage|seed|strategy|loss|epoch|step|retry|sampler|models|update_group",
    re.IGNORECASE,
)
REMEDIES = {"zero_grad", "set_epoch", "train", "eval", "unscale_", "update", "wait"}
LOADED_WORDS = (
    "loss", "optimizer.step()", "x.backward()", "self.training", "return x", "global model", "def step(", "all_reduce",
    "rank", "evaluate", "accumulate", "random", "zero_grad", "world_size", "training=True", "dist.barrier()", "main",
)  # fmt: skip


def bound_names(tree):
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def imports_of(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]


def rename(tree, new_names):
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = new_names.get(node.id, node.id)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [new_names.get(name, name) for name in node.names]


def names_that_show_elsewhere(tree):
    """Those that an attribute, a keyword, an import or a definition may share with a variable."""
    names = {alias.asname or alias.name.partition(".")[0] for node in imports_of(tree) for alias in node.names}
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler):
            names.add(node.name)
        if isinstance(node, ast.ClassDef):
            names.update(*(bound_names(part) for part in node.body if not isinstance(part, ast.FunctionDef)))
    return names | set(dir(builtins)) | {"_"}


def renamed_variables(text, chance):
    tree = ast.parse(text)
    names = sorted(name for name in bound_names(tree) - names_that_show_elsewhere(tree) if not MEANINGFUL.search(name))
    rename(tree, dict(zip(names, (f"v{n}" for n in chance.sample(range(1000), len(names))), strict=True)))
    return {"main.py": ast.unparse(tree)}


def aliased_imports(text, chance):
    tree = ast.parse(text)
    aliases = [alias for node in imports_of(tree) for alias in node.names]
    kept = bound_names(tree) | {"*"} | {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    kept |= {alias.name.partition(".")[0] for alias in aliases if "." in alias.name and not alias.asname}
    new_names = {}
    for alias in aliases:
        if (old := alias.asname or alias.name.partition(".")[0]) not in kept:
            alias.asname = new_names.setdefault(old, f"m{len(new_names)}_{chance.randrange(100)}")
    rename(tree, new_names)
    return {"main.py": ast.unparse(tree)}


def reformatted(text, chance):
    """Other quotes, indents and line ends, with breaks and comments inside brackets."""
    plain = ast.unparse(ast.parse(text))
    lines = plain.split("\n")
    tokens = list(tokenize.generate_tokens(io.StringIO(plain).readline))
    depth, breaks = 0, []
    for token in tokens:
        depth += (token.string in ("(", "[")) - (token.string in (")", "]"))
        if depth and token.type == tokenize.OP and token.string in "(,[" and chance.random() < 0.3:
            breaks.append(token.end)
    for line, column in reversed(breaks):
        filler = chance.choice(["\n", "  # (\n      ", "  "])
        lines[line - 1] = lines[line - 1][:column] + filler + lines[line - 1][column:]
    indent = chance.choice(["\t", "  ", "        "])
    lines = [re.sub("^(    )+", lambda old: indent * (len(old[0]) // 4), line) for line in lines]
    return {"main.py": "\n".join(lines).replace("\n", chance.choice(["\n", "\r\n"]))}


def moved_into_a_function(text, chance):
    tree = ast.parse(text)
    stays = ast.Import | ast.ImportFrom
    if any(isinstance(node, ast.Global) for node in ast.walk(tree)) or "globals()" in text:
        return {"main.py": text}
    # Definitions that nothing calls are library code, which a function's inner ones are not.
    last = max(
        (n for n, node in enumerate(tree.body) if isinstance(node, stays | ast.FunctionDef | ast.ClassDef)), default=-1
    )
    rest = ast.Module(tree.body[last + 1 :], [])
    shared = sorted(
        bound_names(rest)
        & {node.id for part in tree.body[: last + 1] for node in ast.walk(part) if isinstance(node, ast.Name)}
    )
    name = f"go_{chance.randrange(100)}"
    [function, call] = ast.parse(
        f"def {name}():\n    {'global ' + ', '.join(shared) if shared else 'pass'}\n{name}()"
    ).body
    function.body += rest.body
    tree.body[last + 1 :] = [function, call]
    return {"main.py": ast.unparse(tree)}


def moved_into_another_file(text, chance):
    """Moves each function and class that needs nothing of its file but the imports."""
    tree = ast.parse(text)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    others = ast.Module([node for node in tree.body if node not in imports + definitions], [])
    own = bound_names(others) | {node.name for node in definitions}
    own |= {alias.asname or alias.name for node in imports_of(others) for alias in node.names}
    used = {node.id for node in ast.walk(others) if isinstance(node, ast.Name)}
    moved = [
        node
        for node in definitions
        if node.name in used
        and not node.name.startswith("test")  # a file of tests alone is not run
        and not {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} & own - {node.name}
    ]
    module = f"part_{chance.randrange(100)}"
    tree.body = [
        ast.parse(f"from {module} import {node.name}").body[0] if node in moved else node for node in tree.body
    ]
    return {"main.py": ast.unparse(tree), f"{module}.py": ast.unparse(ast.Module(imports + moved, []))}


def commented(text, chance):
    """Every line gets a comment, and every function a docstring, that is full of the words which steer the analyzer."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            node.body.insert(0, ast.Expr(ast.Constant(" and ".join(chance.sample(LOADED_WORDS, 4)))))
    lines = ast.unparse(tree).splitlines()
    return {"main.py": "".join(f"{line}  # {' '.join(chance.sample(LOADED_WORDS, 3))}\n" for line in lines)}


def is_remedy(node):
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    return is_call and isinstance(node.value.func, ast.Attribute) and node.value.func.attr in REMEDIES


def with_hidden_remedies(text, chance):
    """Unseen code makes each call that quiets a rule: it gets the object, a bound method, a closure or a partial."""
    tree = ast.parse(text)
    for node in filter(is_remedy, list(ast.walk(tree))):
        call = node.value
        owner, method = ast.unparse(call.func.value), ast.unparse(call.func)
        arguments = "".join(f", {ast.unparse(argument)}" for argument in call.args + call.keywords)
        forms = [f"elsewhere.perform({form}{arguments})" for form in (owner, method)]
        forms += [f"elsewhere.perform(lambda: {ast.unparse(call)})", f"elsewhere.perform(partial({method}{arguments}))"]
        if "super()" not in owner:
            node.value = ast.parse(chance.choice(forms), mode="eval").body
    first = sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body)
    tree.body[first:first] = ast.parse("import elsewhere\nfrom functools import partial").body
    return {"main.py": ast.unparse(tree)}


def findings_of(ranklint, top, rewrite):
    chance = random.Random(SEED)
    for name, text in PROGRAMS.items():
        ranklint.write({f"{top}/{name}/{path}": code for path, code in rewrite(text, chance).items()})
    report = ranklint.report(cwd=top)
    assert report["skipped"] == []
    return Counter((found["path"].partition("/")[0], found["rule"], found["severity"]) for found in report["findings"])


def test_no_rewrite_changes_a_finding(ranklint):
    before = findings_of(ranklint, "before", lambda text, chance: {"main.py": text})
    assert len(before) > 100
    changes = []
    rewrites = (
        renamed_variables,
        aliased_imports,
        reformatted,
        commented,
        moved_into_a_function,
        moved_into_another_file,
    )
    for rewrite in rewrites:
        after = findings_of(ranklint, rewrite.__name__, rewrite)
        changes += [f"{rewrite.__name__} loses {finding}" for finding in before - after]
        changes += [f"{rewrite.__name__} gains {finding}" for finding in after - before]
    assert not changes, "\n".join(changes)


def with_hidden_steps(text, chance):
    """Hands each optimizer to unseen code in place of its step; or gives None if there is no such step."""
    call = chance.choice([r"vendor.advance(\2)", r"vendor.Engine(\2).advance()", r"vendor.advance(by=[\2])"])
    hidden, count = re.subn(r"(?m)^( +)((?:self\.)?\w*optimizer)\.step\(\)", rf"\1{call}", text)
    has_other_steps = re.search(r"step\(|\.fit\(", hidden)
    return f"import vendor\n{hidden}" if count and not has_other_steps else None


def test_hiding_the_step_makes_a_program_not_whole(ranklint):
    chance = random.Random(SEED)
    for name, text in PROGRAMS.items():
        if hidden := with_hidden_steps(text, chance):
            ranklint.write({f"seen/{name}/main.py": text, f"hidden/{name}/main.py": hidden})
    whole = {program["path"] for program in ranklint.report(cwd="seen")["programs"] if program["whole"]}
    assert len(whole) > 100
    after = {program["path"]: program for program in ranklint.report(cwd="hidden")["programs"]}
    assert whole - set(after) == set()
    assert [path for path in whole if after[path]["whole"] or after[path]["seen"]["step"]] == []
    assert all("missing-zero-grad" in after[path]["lost"][0]["rules"] for path in whole)


def test_a_named_file_gets_what_the_whole_tree_gives_for_it(ranklint):
    def concerning(report, path):
        findings = [f for f in report["findings"] if path in (place["path"] for place in [f, *f["notes"]])]
        return findings, [program for program in report["programs"] if program["path"] == path]

    chance = random.Random(SEED)
    for name in chance.sample(sorted(PROGRAMS), 40):
        files = moved_into_another_file(PROGRAMS[name], chance)
        ranklint.write({f"{name}/{path}": code for path, code in files.items()})
    folders = sorted(path for path in FIXTURES[0].parent.parent.glob("*/*") if len(list(path.rglob("*.py"))) > 1)
    for folder in chance.sample(folders, 10):
        ranklint.write({f"{folder.name}/{p.relative_to(folder)}": p.read_text() for p in folder.rglob("*.py")})
    whole = ranklint.report()
    assert len(whole["findings"]) > 10
    for path in sorted(str(path.relative_to(ranklint.folder)) for path in ranklint.folder.rglob("*.py")):
        assert concerning(ranklint.report(path), path) == concerning(whole, path), path


@pytest.mark.parametrize("attempt", range(3))
def test_hiding_a_remedy_adds_no_alarm(ranklint, attempt):
    def alarms(findings):
        return {(name, rule) for name, rule, severity in findings if severity != "advice"}

    chance = random.Random(SEED + attempt)
    before = findings_of(ranklint, "before", lambda text, _: {"main.py": text})
    after = findings_of(ranklint, "after", lambda text, _: with_hidden_remedies(text, chance))
    assert sum(is_remedy(node) for text in PROGRAMS.values() for node in ast.walk(ast.parse(text))) > 500
    assert alarms(after) - alarms(before) == set()


def test_fixing_twice_is_fixing_once(ranklint):
    def contents():
        return {path: path.read_bytes() for path in ranklint.folder.rglob("*.py")}

    chance = random.Random(SEED)
    for name in chance.sample(sorted(PROGRAMS), 60):
        ranklint.write({f"{name}/main.py": reformatted(PROGRAMS[name], chance)["main.py"]})
    original = contents()
    ranklint("check", "--fix", "--unsafe-fixes")
    once = contents()
    assert sum(once[path] != original[path] for path in once) >= 5
    for path, text in once.items():
        compile(text, path, "exec")
    ranklint("check", "--fix", "--unsafe-fixes")
    assert contents() == once
