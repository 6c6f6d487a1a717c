"""Which fixes are made, and what is said of them."""

import pytest

DIVIDED = "loss = torch.nn.functional.cross_entropy(model(x), y)"

TWO_TERMS = """\
import tensorflow as tf


def train(model, dataset):
    strategy = tf.distribute.MirroredStrategy()
    optimizer = tf.keras.optimizers.SGD(dataset.rate)

    def step(x, y):
        with tf.GradientTape() as tape:
            error = model(x) - y
            loss = tf.reduce_mean(error * error)
            loss += tf.reduce_mean(tf.abs(error))
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
        return loss

    for batch in strategy.experimental_distribute_dataset(dataset):
        print(strategy.reduce(tf.distribute.ReduceOp.MEAN, strategy.run(step, args=batch), axis=None))
"""

SHARED_LOOP = """\
import torch
from torchvision.models import resnet18


def run(model, loader, optimizer=None):
    for x, y in loader:
        loss = torch.nn.functional.cross_entropy(model(x), y)
        if optimizer is not None:
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        print(loss.item())


def main(train_loader, val_loader, rate):
    model = resnet18()
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    for epoch in range(10):
        run(model, train_loader, optimizer)
        run(model, val_loader)
"""


def fixed(ranklint, program, *flags):
    ranklint.write({"train.py": program})
    done = ranklint("check", "--fix", *flags)
    return (ranklint.folder / "train.py").read_text(), done


def test_unsafe_fix_needs_its_flag(ranklint, buggy, correct):
    program = buggy.replace(DIVIDED, DIVIDED + " / dist.get_world_size()")
    ranklint.write({"train.py": program})
    assert "1 can be fixed with --fix, and 1 more with --fix --unsafe-fixes." in ranklint("check").stdout
    text, done = fixed(ranklint, program)
    assert done.returncode == 1
    assert done.stderr == "train.py:13:9: fixed[missing-set-epoch]: call `set_epoch` in each epoch\n"
    assert "set_epoch" in text and "get_world_size" in text
    assert fixed(ranklint, program, "--unsafe-fixes")[0] == correct


@pytest.mark.parametrize("flags", [("--ignore", "missing-set-epoch"), ("--select", "double-reduction")])
def test_only_selected_rules_are_fixed(ranklint, buggy, flags):
    assert fixed(ranklint, buggy, *flags)[0] == buggy


def test_silenced_finding_is_not_fixed(ranklint, buggy):
    program = buggy.replace("in loader:", "in loader:  # ranklint: ignore[missing-set-epoch]")
    assert fixed(ranklint, program)[0] == program


def test_exit_code_can_tell_of_a_fix(ranklint, buggy):
    assert fixed(ranklint, buggy, "--exit-non-zero-on-fix")[1].returncode == 1


def test_fix_that_would_not_remove_the_finding_is_refused(ranklint, buggy):
    program = buggy.replace("in loader:", "in restart(loader):") + "\n\ndef restart(loader):\n"
    program += "    loader.sampler.set_epoch(0)\n    return loader\n"
    text, done = fixed(ranklint, program)
    assert text == program
    assert "not fixed[missing-set-epoch]: the finding would remain" in done.stderr


def test_sampler_that_one_process_lacks_is_guarded(ranklint, buggy):
    program = buggy.replace(
        "DistributedSampler(dataset)", "DistributedSampler(dataset) if dist.is_initialized() else None"
    )
    guarded = '        if hasattr(loader.sampler, "set_epoch"):\n            loader.sampler.set_epoch(epoch)\n'
    assert fixed(ranklint, program)[0] == program.replace("        for x, y", guarded + "        for x, y")


def test_loop_that_also_trains_is_fixed_at_its_caller(ranklint):
    call = "        run(model, val_loader)\n"
    assert fixed(ranklint, SHARED_LOOP)[0] == SHARED_LOOP.replace(
        call, f"        model.eval()\n{call}        model.train()\n"
    )


def test_all_terms_and_the_log_change_together(ranklint):
    text, done = fixed(ranklint, TWO_TERMS, "--unsafe-fixes")
    assert text.count(" / strategy.num_replicas_in_sync\n") == 2
    assert "ReduceOp.SUM" in text
    assert (done.returncode, done.stderr.count("fixed[")) == (0, 1)


def test_json_has_the_edits(ranklint, buggy):
    ranklint.write({"train.py": buggy})
    edit = {"path": "train.py", "line": 13, "column": 1, "end_line": 13, "end_column": 1, "cell": None}
    assert ranklint.report()["findings"][0]["fix"] == {
        "applicability": "safe",
        "message": "call `set_epoch` in each epoch",
        "edits": [{**edit, "text": "        sampler.set_epoch(epoch)\n"}],
    }
