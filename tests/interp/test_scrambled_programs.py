"""Fixtures whose names and lines are scrambled make every kind of value meet every operation."""

import ast
import keyword
import random
import re
from pathlib import Path

import pytest

FIXTURES = sorted((Path(__file__).resolve().parents[2] / "fixtures").glob("*/*.py"))
ODD_VALUES = ["None", "[]", "{}", "''", "0", "(lambda *a, **k: a)", "torch", "print", "[x for x in range(3)]", "type"]


def scrambled(text, generator):
    header, body = text.split("\n\n\n", 1) if "\n\n\n" in text else ("", text)
    words = [word for word in re.findall(r"[A-Za-z_]\w*", body) if not keyword.iskeyword(word)]

    def replacement(match):
        if keyword.iskeyword(match[0]) or generator.random() > 0.06:
            return match[0]
        return generator.choice(ODD_VALUES if generator.random() < 0.3 else words)

    return header + "\n" + re.sub(r"[A-Za-z_]\w*", replacement, body)


class Forks(ast.NodeTransformer):
    """Gives values an odd alternative, as `x if flag else None` does."""

    def __init__(self, generator):
        self.generator = generator

    def visit(self, node):
        is_value = isinstance(node, ast.Call) or isinstance(getattr(node, "ctx", None), ast.Load)
        node = node if isinstance(node, ast.pattern) else self.generic_visit(node)
        if not is_value or self.generator.random() > 0.05:
            return node
        flag = ast.Name(f"flag{self.generator.randrange(4)}")
        odd = self.generator.choice([*ODD_VALUES, "None", "None", f"[{ast.unparse(node)}]"])
        return ast.IfExp(flag, node, ast.parse(odd, mode="eval").body)


def forked(text, generator):
    try:
        return ast.unparse(Forks(generator).visit(ast.parse(text)))
    except SyntaxError:
        return text


@pytest.mark.parametrize("change", [scrambled, forked])
def test_no_scrambled_program_crashes_or_spends_the_budget(ranklint, change):
    generator = random.Random(1)
    ranklint.write({f"p{n}.py": change(generator.choice(FIXTURES).read_text(), generator) for n in range(600)})
    report = ranklint.report(".")
    assert report["findings"]
    assert [entry for entry in report["skipped"] if "syntax error" not in entry["reason"]] == []


def test_a_keyword_named_self_spends_no_budget(ranklint):
    program = "from transformers import Trainer, TrainingArguments\nTrainer(model, TrainingArguments(self=8)).train()\n"
    ranklint.write({"train.py": program})
    assert ranklint.report("train.py")["skipped"] == []


def test_a_list_that_may_hold_itself_is_reduced(ranklint):
    program = (
        "import torch.distributed as dist\nitems = []\nitems.append(items if flag else 1)\ndist.all_reduce(items)\n"
    )
    ranklint.write({"train.py": program})
    assert ranklint.report("train.py")["skipped"] == []
