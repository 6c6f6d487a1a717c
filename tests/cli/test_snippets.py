"""Pasted code: no imports, no set-up, perhaps indented, perhaps a method with no class."""

import textwrap

import pytest

LOOP = """\
for x, y in loader:
    loss = F.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
"""
TENSORFLOW = """\
with tf.GradientTape() as tape:
    errors = tf.keras.losses.MeanSquaredError(reduction="none")(targets, self.net(images, training=True))
    loss = tf.nn.compute_average_loss(errors, self.global_batch_size)
"""
SUMMED = """\
for x, y in loader:
    optimizer.zero_grad()
    F.cross_entropy(model(x), y).backward()
    for p in model.parameters():
        dist.all_reduce(p.grad)
    optimizer.step()
"""
SCALED = """\
for x, y in loader:
    optimizer.zero_grad()
    scaler.scale(F.cross_entropy(model(x), y)).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    scaler.step(optimizer)
    scaler.update()
"""
ACCELERATE = """\
if accelerator.is_main_process:
    losses = accelerator.gather(loss)
    accelerator.backward(loss)
"""
METHOD = """\
    def training_step(self, batch, index):
        loss = F.cross_entropy(self.net(batch[0]), batch[1])
        if self.global_rank == 0:
            self.log("loss", loss, sync_dist=True)
        return loss
"""


def rules_in(ranklint, text):
    ranklint.write({"paste.py": text})
    report = ranklint.report("paste.py")
    assert report["skipped"] == []
    return sorted({finding["rule"] for finding in report["findings"]})


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (TENSORFLOW, "batch-size-as-sample-weight"),
        (SUMMED, "missing-global-average"),
        (SUMMED.replace("dist.all_reduce(p.grad)", "p.grad = xm.all_reduce('sum', p.grad)"), "missing-global-average"),
        (SCALED, "clip-before-unscale"),
        (ACCELERATE, "rank-divergent-collective"),
        (METHOD, "rank-divergent-collective"),
        (textwrap.dedent(METHOD), "rank-divergent-collective"),
        (textwrap.indent(TENSORFLOW, "\t"), "batch-size-as-sample-weight"),
        ("        steps += 1\n" + textwrap.indent(SUMMED, "    ") + "    return steps\n", "missing-global-average"),
    ],
)
def test_a_bug_in_a_snippet_is_found(ranklint, text, rule):
    assert rules_in(ranklint, text) == [rule]


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("tf", "tensorflow"),
        ("torch", "torch"),
        ("nn", "torch.nn"),
        ("F", "torch.nn.functional"),
        ("dist", "torch.distributed"),
        ("xm", "torch_xla.core.xla_model"),
        ("hvd", "horovod.torch"),
        ("jax", "jax"),
        ("accelerator", "an accelerate.Accelerator"),
        ("scaler", "a torch.amp.GradScaler"),
    ],
)
def test_each_assumption_is_told(ranklint, name, meaning):
    ranklint.write({"paste.py": f"x = 1\nprint({name})\n"})
    (assumed,) = ranklint.report("paste.py")["assumed"]
    assert (assumed["message"], assumed["path"], assumed["line"]) == (f"`{name}` is {meaning}", "paste.py", 2)
    assert f"paste.py: assumed that `{name}` is {meaning}\n" in ranklint("check", "paste.py").stdout


def test_horovod_follows_the_framework(ranklint):
    ranklint.write({"paste.py": "tape = hvd.DistributedGradientTape(tf.GradientTape())\n"})
    assert "`hvd` is horovod.tensorflow" in ranklint("check", "paste.py").stdout


def test_a_finding_that_rests_on_a_name_says_so_and_is_no_error(ranklint):
    ranklint.write({"whole.py": "import tensorflow as tf\n" + TENSORFLOW, "paste.py": TENSORFLOW})
    pasted, whole = ranklint.report("paste.py", "whole.py")["findings"]
    assert (pasted["severity"], whole["severity"]) == ("warning", "error")
    assert pasted["notes"][-1]["message"] == "assuming that `tf` is tensorflow"


@pytest.mark.parametrize(
    "text",
    [
        "from helpers import *\nprint(tf)\n",
        "def make():\n    global scaler\n    scaler = 1\nprint(scaler)\n",
        "if False:\n    import scipy.stats as dist\nprint(dist)\n",
        "def mean(F):\n    return F.sum()\nmean(1)\n",
    ],
)
def test_a_name_that_may_be_bound_is_not_assumed(ranklint, text):
    ranklint.write({"paste.py": text})
    assert ranklint.report("paste.py")["assumed"] == []


def test_a_line_of_dots_may_hold_what_is_missing(ranklint):
    made = "optimizer = optim.SGD(model.parameters(), lr=0.1)\n"
    assert rules_in(ranklint, made + LOOP) == ["missing-zero-grad"]
    assert rules_in(ranklint, made + LOOP + "    ...\n") == []
    assert rules_in(ranklint, SUMMED.replace("    optimizer.step", "    ...\n    optimizer.step")) == []


@pytest.mark.parametrize(
    "text",
    [
        "if dist.get_rank() == 0:\n    dist.barrier()\n",  # the other ranks' half may come before
        "scaler.scale(loss).backward()\nscaler.step(optimizer)\n",
        "model = nn.Linear(4, 2)\noptimizer = optim.SGD(model.parameters(), lr=0.1)\n"
        + SUMMED.replace("p.grad)", "p.grad, op=dist.ReduceOp.AVG)"),  # the seed may have been set
    ],
)
def test_what_is_cut_off_is_not_missing(ranklint, text):
    assert rules_in(ranklint, text) == []


def test_a_stray_indent_is_still_a_syntax_error(ranklint):
    ranklint.write({"paste.py": "  x = 1\n    y = 2\n"})
    assert ranklint.report("paste.py")["skipped"] == [{"path": "paste.py", "reason": "syntax error on line 2"}]
