"""A trainer that is too large to follow whole spends its steps where the training is."""

import pytest

SCRIPT = """\
import argparse
import library

parser = argparse.ArgumentParser()
parser.add_argument("--extras", action="store_true")
library.train(library.add_options(parser).parse_args())
"""
LIBRARY = """\
import contextlib
import elsewhere
import torch

def add_options(parser):
    {options}
    return parser

@contextlib.contextmanager
def span(name):
    if name in elsewhere.traced:
        yield name
    else:
        yield None

def run_batch(model, optimizer, x):
    model(x).mean().backward()
    {after_backward}
    update(optimizer)

def probe(model):
    model(1).backward()

def update(optimizer):
    optimizer.step()

def train(args):
    model = torch.nn.Linear(8, 2)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    feature_0(model)
    {set_up}
    for x in torch.utils.data.DataLoader(elsewhere.data):
        run_batch(model, optimizer, x)
"""


def features(count):
    """Each takes some 40,000 steps, and may seem to train."""
    sums = "".join(f"    total = total * {i} + total - total\n" for i in range(5000))
    return "".join(
        f"\ndef feature_{i}(model):\n    total = 1\n{sums}    if False:\n        probe(model)\n" for i in range(count)
    )


def calls(first, last):
    return "; ".join(f"feature_{i}(model)" for i in range(first, last))


SIDE_ROAD = "if args.extras: " + calls(1, 24)


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param({"set_up": SIDE_ROAD}, id="a branch that is off by default"),
        pytest.param(
            {"set_up": "args = elsewhere.load() if elsewhere.flag else args\n    " + SIDE_ROAD}, id="reloaded"
        ),
    ],
)
def test_the_training_is_reached_after_costly_set_up(ranklint, parts):
    library = LIBRARY.format(**{"options": "pass", "after_backward": "pass", **parts}) + features(24)
    ranklint.write({"train.py": SCRIPT, "library.py": library})
    trace = ranklint("trace", "train.py").stdout
    assert trace.count("  step optimizer") == 2
    assert "budget of steps is spent" not in trace


def test_a_branch_that_is_on_by_default_is_followed(ranklint):
    library = LIBRARY.format(options="pass", after_backward="pass", set_up="if args.extras: " + calls(1, 3))
    ranklint.write({"train.py": SCRIPT.replace("store_true", "store_false"), "library.py": library + features(3)})
    assert "the defaults do not take" not in ranklint("trace", "train.py").stdout
    ranklint.write({"train.py": SCRIPT})
    assert "the defaults do not take" in ranklint("trace", "train.py").stdout


def test_further_passes_leave_room_for_the_step(ranklint):
    library = LIBRARY.format(options="pass", after_backward=calls(3, 30), set_up=calls(1, 3))
    library = library.replace("update(optimizer)\n", "optimizer.step(); update(optimizer)\n", 1)
    ranklint.write({"train.py": SCRIPT, "library.py": library + features(30)})
    trace = ranklint("trace", "train.py").stdout
    assert "an earlier backward pass of this step stands for it" in trace
    assert trace.count("  step optimizer") == 4


def test_a_call_that_is_not_followed_still_gives_back_its_argument(ranklint):
    work = "".join(f"    total = total * {i} + total\n" for i in range(1000))
    library = f"def tune(parser):\n    total = 1\n{work}    return parser\n"
    script = (
        "import argparse\nimport torch\nfrom library import tune\n\n"
        "parser = argparse.ArgumentParser()\nparser.add_argument('--size', default=32)\n"
        "for x in torch.utils.data.DataLoader([], tune(tune(parser)).parse_args().size):\n    x.backward()\n"
    )
    ranklint.write({"train.py": script, "library.py": library})
    assert " = 32 (default" in ranklint("trace", "train.py").stdout


def test_a_block_under_contexts_that_only_observe_runs_once(ranklint):
    set_up = "with span(1), span(2), span(3): model.train()"
    library = LIBRARY.format(options="pass", after_backward="pass", set_up=set_up)
    ranklint.write({"train.py": SCRIPT, "library.py": library + features(1)})
    assert ranklint("trace", "train.py").stdout.count("set_mode model") == 1


def test_a_factory_is_not_charged_for_what_it_has_made(ranklint):
    work = "".join(f"    total = total * {i} + total\n" for i in range(1000))
    library = (
        f"import torch\n\ndef table():\n    total = 1\n{work}\n"
        "def network():\n    return torch.nn.Linear(2, 2)\n\n"
        "KINDS = {'table': table, 'network': network}\n\ndef build(name):\n    return KINDS[name]()\n"
    )
    script = "from library import build\n\nbuild('table')\nmodel = build('network')\nmodel(1).backward()\n"
    ranklint.write({"train.py": script, "library.py": library})
    assert "made at library.py" in ranklint("trace", "train.py").stdout


def test_a_long_function_of_the_checked_file_is_run_to_its_end(ranklint):
    tests = "".join(f"    if options.flag_{i}:\n        total = total + {i}\n" for i in range(10000))
    script = (
        f"import torch\n\ndef train(model, batches, options):\n    total = options.start\n{tests}"
        "    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)\n"
        "    for x in batches:\n        model(x).mean().backward()\n        optimizer.step()\n"
    )
    ranklint.write({"train.py": script})
    assert "missing-zero-grad" in ranklint("check", "--exit-zero", "train.py").stdout


@pytest.mark.parametrize(("model", "runs"), [("torch.nn.Linear(2, 2)", 2), ("shared", 4)])
def test_a_costly_experiment_with_its_own_model_is_not_repeated(ranklint, model, runs):
    work = "".join(f"    total = total * {i} + total\n" for i in range(9000))
    script = (
        f"import torch\n\nshared = torch.nn.Linear(2, 2)\n\ndef attempt(total):\n    model = {model}\n{work}"
        "    model(total).backward()\n\n" + "attempt(1)\n" * 4
    )
    ranklint.write({"train.py": script})
    assert ranklint("trace", "train.py").stdout.count("backward  (") == runs


@pytest.mark.parametrize("ending", ["pass", "model.train()", "elsewhere.restore(model)"])
def test_what_a_validation_leaves_is_found_although_the_next_step_is_beyond_the_budget(ranklint, ending):
    library = LIBRARY.format(options="pass", after_backward="pass", set_up="model.train(); " + calls(1, 4))
    library += "        validate(model)\n" + "".join(f"        feature_{i}(model)\n" for i in range(4, 48))
    library += f"\ndef validate(model):\n    model.eval()\n    print(model(1))\n    {ending}\n"
    ranklint.write({"train.py": SCRIPT, "library.py": library + features(48)})
    assert ranklint("trace", "train.py").stdout.count("  step optimizer") == 1
    report = ranklint("check", "--exit-zero").stdout
    assert ("assuming that the next pass trains as the first did" in report) == (ending == "pass")


def test_the_functions_under_one_decorator_have_budgets_of_their_own(ranklint):
    work = "".join(f"    total = total * {i} + total\n" for i in range(400))
    library = (
        "import torch\n\ndef quiet(function):\n    def wrapper(*args):\n        return function(*args)\n"
        f"    return wrapper\n\n@quiet\ndef report(total):\n{work}\n"
        "@quiet\ndef keep(path):\n    torch.save({}, path)\n"
    )
    script = (
        "import torch\nfrom library import keep, report\n\n"
        + "report(1)\n" * 8
        + "keep('a')\ntorch.ones(1).backward()\n"
    )
    ranklint.write({"train.py": script, "library.py": library})
    assert "  save " in ranklint("trace", "train.py").stdout


def test_a_short_helper_still_gives_back_the_model_after_many_calls(ranklint):
    work = "".join(f"    total = {i} + 1\n" for i in range(40))
    library = f"def bare(model):\n{work}    return model.module if hasattr(model, 'module') else model\n"
    script = "import torch\nfrom library import bare\n\nmodel = torch.nn.DataParallel(torch.nn.Linear(2, 2))\n"
    script += "inner = bare(model)\n" * 50 + "inner.eval()\nmodel(1).backward()\n"
    ranklint.write({"train.py": script, "library.py": library})
    assert "from unseen code" not in ranklint("trace", "train.py").stdout


def test_one_function_on_both_sides_of_a_rank_test_is_no_hang_where_the_budget_ends_one_call(ranklint):
    work = "".join(f"    total = total * {i} + total - total\n" for i in range(3000))
    library = f"import elsewhere\nimport torch\n\ndef add_up(total):\n{work}\n"
    library += "def meet(path):\n    for part in elsewhere.parts:\n        torch.distributed.barrier()\n"
    library += "    elsewhere.note(path)\n\n"
    library += "def finish(path):\n    for part in elsewhere.parts:\n        torch.save({}, path)\n"
    library += "        add_up(1)\n        meet(path)\n"
    script = "import torch\nfrom library import finish\n\ntorch.distributed.init_process_group('gloo')\n"
    script += "if torch.distributed.get_rank():\n    finish('a')\nelse:\n    finish('a')\n"
    ranklint.write({"train.py": script, "library.py": library})
    assert "it is deep inside a helper" in ranklint("trace", "train.py").stdout
    assert "rank-divergent" not in ranklint("check", "--exit-zero").stdout
