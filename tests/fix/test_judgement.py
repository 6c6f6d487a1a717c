"""A fix does what it is meant to and nothing else, for every caller; or it is unsafe, or absent.

In each program, a line that starts with `+` is one that the fix must add, and with `-` one that it must take away.
"""

import subprocess

import pytest

ALONE = """\
import torch
from torch import nn
from torch.nn.functional import mse_loss
from torch.utils.data import DataLoader

net = nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.1))
critic = nn.Linear(4, 1)
sgd = torch.optim.SGD(net.parameters(), lr=0.01)
adam = torch.optim.Adam(critic.parameters())
scaler = torch.amp.GradScaler()
batches = DataLoader(torch.load("a.pt"), 16)
held_out = DataLoader(torch.load("b.pt"), 16)
"""
TOGETHER = """\
import os
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.functional import mse_loss
from torch.utils.data import DataLoader, DistributedSampler

dist.init_process_group()
torch.manual_seed(1)
net = nn.Linear(4, 4)
sgd = torch.optim.SGD(net.parameters(), lr=0.01)
rows = torch.load("a.pt")
"""
WRAPPED = TOGETHER + "net = nn.parallel.DistributedDataParallel(net)\n"
SHUFFLED = WRAPPED + "batches = DataLoader(rows, 64, sampler=DistributedSampler(rows))\n"
SHARDED = "batches = DataLoader(rows, 64, sampler=DistributedSampler(rows, shuffle=False))\n"
KERAS = """\
import tensorflow as tf

net = tf.keras.Sequential([tf.keras.layers.Dropout(0.1), tf.keras.layers.Dense(1)])
sgd = tf.keras.optimizers.SGD()
"""
KERAS_LOOP = """\
for a, b in tf.data.Dataset.load("rows"):
    with tf.GradientTape() as tape:
        error = tf.reduce_mean(tf.abs(run(a) - b))
    sgd.apply_gradients(zip(tape.gradient(error, net.trainable_variables), net.trainable_variables))
"""
LOOP = """\
for a, b in batches:
    sgd.zero_grad()
    mse_loss(net(a), b).backward()
    sgd.step()
"""


def within(text):
    return "".join("    " + line for line in text.splitlines(keepends=True))


SAFE = {
    "validation that returns early": f"""{ALONE}
def measure():
    for a, b in held_out:
        if mse_loss(net(a), b).item() > 9:
            return False
    return True

for epoch in range(5):
{within(LOOP)}\
+    net.eval()
    print(measure())
+    net.train()
""",
    "validation that a caller runs in eval mode": f"""{ALONE}
def measure():
    with torch.no_grad():
        for a, b in held_out:
            print(mse_loss(net(a), b))

for epoch in range(5):
{within(LOOP)}\
+    net.eval()
    measure()
+    net.train()
net.eval()
measure()
torch.jit.save(torch.jit.script(net), "net.pt")
""",
    "validation with its own train()": f"""{ALONE}
for epoch in range(5):
{within(LOOP)}\
+    net.eval()
    for a, b in held_out:
        print(mse_loss(net(a), b).item())
    net.train()
""",
    "two losses through one helper": f"""{ALONE}
def learn(a, b):
    mse_loss(net(a), b).backward()

for a, b in batches:
+    sgd.zero_grad()
    learn(a, b)
    learn(-a, -b)
    sgd.step()
""",
    "a critic that another loss passes through": f"""{ALONE}
for a, b in batches:
    sgd.zero_grad()
    critic(net(a)).mean().backward()
    sgd.step()
+    adam.zero_grad()
    critic(net(a).detach()).mean().backward()
    adam.step()
""",
    "accumulation behind a continue": f"""{ALONE}
for count, (a, b) in enumerate(batches, 1):
    (mse_loss(net(a), b) / 4).backward()
    if count % 4:
        continue
    sgd.step()
+    sgd.zero_grad()
""",
    "a comment moves with its line": f"""{ALONE}
for a, b in batches:
    mse_loss(net(a), b).backward()
-    sgd.zero_grad()  # for the next batch
    sgd.step()
+    sgd.zero_grad()  # for the next batch
""",
    "one clipping for two optimizers": f"""{ALONE}
for a, b in batches:
    sgd.zero_grad()
    adam.zero_grad()
    scaler.scale(mse_loss(critic(net(a)), b)).backward()
+    scaler.unscale_(sgd)
+    scaler.unscale_(adam)
    nn.utils.clip_grad_norm_([*net.parameters(), *critic.parameters()], 5)
    scaler.step(sgd)
    scaler.step(adam)
    scaler.update()
""",
    "a step that is skipped after the clipping": f"""{ALONE}
for a, b in batches:
    sgd.zero_grad()
    scaler.scale(mse_loss(net(a), b)).backward()
+    scaler.unscale_(sgd)
    if nn.utils.clip_grad_norm_(net.parameters(), 5) > 100:
+        scaler.update()
        continue
    scaler.step(sgd)
    scaler.update()
""",
    "two steps around the scaler": f"""{ALONE}
for a, b in batches:
    sgd.zero_grad()
    adam.zero_grad()
    scaler.scale(mse_loss(critic(net(a)), b)).backward()
-    sgd.step()
-    adam.step()
+    scaler.step(sgd)
+    scaler.step(adam)
+    scaler.update()
""",
    "a sigmoid with a keyword": f"""{ALONE}
for a, b in batches:
    sgd.zero_grad()
    with torch.autocast("cuda", torch.bfloat16):
-        error = nn.functional.binary_cross_entropy(torch.sigmoid(input=net(a)), b)
+        error = nn.functional.binary_cross_entropy_with_logits(net(a), b)
    error.backward()
    sgd.step()
""",
    "a counter whose name is reused": f"""{SHUFFLED}
for n in range(5):
+    batches.sampler.set_epoch(n)
    for n in ("net", "sgd"):
        print(n)
{within(LOOP)}""",
    "a placeholder that is read": f"""{SHUFFLED}
for _ in range(5):
+    batches.sampler.set_epoch(_)
{within(LOOP)}\
    print(_)
""",
    "a caller with another sampler": f"""{SHUFFLED}
def fit(batches):
    for epoch in range(5):
+        if hasattr(batches.sampler, "set_epoch"):
+            batches.sampler.set_epoch(epoch)
{within(within(LOOP))}
fit(batches)
fit(DataLoader(rows[dist.get_rank() :: dist.get_world_size()], 64))
""",
    "a sampler that is made before the group": TOGETHER.replace(
        "dist.init_process_group()\n",
        """\
rows = torch.load("a.pt")
-sampler = DistributedSampler(rows, 8, int(os.environ["LOCAL_RANK"]), shuffle=False)
+sampler = DistributedSampler(rows, 8, int(os.environ["RANK"]), shuffle=False)
dist.init_process_group()
""",
    )
    + f"net = nn.parallel.DistributedDataParallel(net)\nbatches = DataLoader(rows, 64, sampler=sampler)\n{LOOP}",
    "a handle that one rank lacks": f"""{TOGETHER}
count, handle = torch.tensor(3), None
if dist.get_world_size() != 1:
    handle = dist.all_reduce(count, async_op=True)
+    handle.wait()
print(count.item())
""",
    "loops of collectives": f"""{TOGETHER}{SHARDED}
for a, b in batches:
    sgd.zero_grad()
    mse_loss(net(a), b).backward()
    for weight in net.parameters():
        handle = dist.all_reduce(weight.grad, dist.ReduceOp.AVG, async_op=True)
+        handle.wait()
    sgd.step()
""",
}

UNSAFE = {
    "a save after the group's end": f"""{WRAPPED}{SHARDED}{LOOP}
dist.destroy_process_group()
-torch.save(net.state_dict(), "net.pt")
+if int(os.environ["RANK"]) == 0:
+    torch.save(net.state_dict(), "net.pt")
""",
    "a rank in scope": f"""{WRAPPED}{SHARDED}{LOOP}
me = dist.get_rank()
-torch.save(net.state_dict(), "net.pt")
+if me == 0:
+    torch.save(net.state_dict(), "net.pt")
""",
    "a module's name that a function reuses": f"""{WRAPPED}{SHARDED}{LOOP}
def finish():
-    torch.save(net.state_dict(), "net.pt")
+    if torch.distributed.get_rank() == 0:
+        torch.save(net.state_dict(), "net.pt")
    dist = (rows[0] - rows[1]).norm()
    print(dist)

finish()
""".replace("DistributedSampler\n", "DistributedSampler\n+import torch.distributed\n"),
    "a size in scope": f"""{TOGETHER}{SHARDED}
size = dist.get_world_size()
for a, b in batches:
    sgd.zero_grad()
    mse_loss(net(a), b).backward()
    for weight in net.parameters():
        dist.all_reduce(weight.grad)
+        weight.grad /= size
    sgd.step()
""",
    "a division in brackets": f"""{WRAPPED}{SHARDED}
for a, b in batches:
    sgd.zero_grad()
    error = mse_loss(net(a), b)
-    (error / dist.get_world_size()).backward()
+    error.backward()
    sgd.step()
""",
    "a step under a test that may accumulate": f"""{ALONE}
for a, b in batches:
+    sgd.zero_grad()
    mse_loss(net(a), b).backward()
    if is_time():
        sgd.step()
""",
    "a caller that nothing calls": f"""{KERAS}
def run(a):
-    return net(a)
+    return net(a, training=True)

def serve(request):
    return run(request.rows)

{KERAS_LOOP}""",
}

REFUSED = {
    "a helper that infers too": (
        f"{KERAS}def run(a):\n    return net(a)\n{KERAS_LOOP}print(run(tf.ones([1, 4])))\n",
        "a pass that trains nothing would run in train mode",
    ),
    "a helper that sums a count too": (
        f"""{TOGETHER}{SHARDED}
def add_up(values):
    dist.all_reduce(values)

for a, b in batches:
    sgd.zero_grad()
    mse_loss(net(a), b).backward()
    for weight in net.parameters():
        add_up(weight.grad)
    add_up(torch.tensor(len(a)))
    sgd.step()
""",
        "the edited code also runs for a caller that does not need the edit",
    ),
    "gradients that are logged after the step": (
        f"""{ALONE}
for count, (a, b) in enumerate(batches, 1):
    (mse_loss(net(a), b) / 4).backward()
    if count % 4 == 0:
        sgd.step()
        print([weight.grad.norm() for weight in net.parameters()])
""",
        "the gradients are still needed there",
    ),
    "a comment inside what would go": (
        SAFE["a sigmoid with a keyword"].replace("(input=", "(  # to a probability\n            "),
        "it would drop a comment",
    ),
}


def version(program, sign):
    """The program before the fix, for "-", or after it."""
    other = "+" if sign == "-" else "-"
    return "".join(line.removeprefix(sign) for line in program.splitlines(keepends=True) if not line.startswith(other))


def applicabilities(ranklint, *words):
    return {finding["fix"]["applicability"] for finding in ranklint.report(*words)["findings"] if finding["fix"]}


@pytest.mark.parametrize("program", SAFE.values(), ids=SAFE)
def test_safe(ranklint, program):
    ranklint.write({"train.py": version(program, "-")})
    assert applicabilities(ranklint) == {"safe"}
    assert ranklint("check", "--fix").returncode == 0
    assert (ranklint.folder / "train.py").read_text() == version(program, "+")


@pytest.mark.parametrize("program", UNSAFE.values(), ids=UNSAFE)
def test_unsafe(ranklint, program):
    ranklint.write({"train.py": version(program, "-")})
    assert applicabilities(ranklint) == {"unsafe"}
    assert ranklint("check", "--diff").stdout == ""
    assert ranklint("check", "--fix", "--unsafe-fixes").returncode == 0
    assert (ranklint.folder / "train.py").read_text() == version(program, "+")


@pytest.mark.parametrize(("program", "reason"), REFUSED.values(), ids=REFUSED)
def test_refused(ranklint, program, reason):
    ranklint.write({"train.py": version(program, "-")})
    assert applicabilities(ranklint) == set()
    done = ranklint("check", "--diff", "--unsafe-fixes")
    assert (done.stdout, done.stderr.rpartition("]: ")[2]) == ("", reason + "\n")


@pytest.mark.parametrize("named", [".", "network.py"])
def test_a_helper_answers_to_a_script_that_has_no_finding(ranklint, named):
    files = {
        "network.py": f"{KERAS}def run(a):\n    return net(a)\n",
        "train.py": f"import tensorflow as tf\nfrom network import net, run, sgd\n{KERAS_LOOP}",
    }
    ranklint.write(files)
    assert applicabilities(ranklint, named) == {"safe"}
    ranklint.write({"infer.py": 'from network import run\nif __name__ == "__main__":\n    print(run([1.0]))\n'})
    assert applicabilities(ranklint, named) == set()


def test_help_names_the_divisor_that_is_right(ranklint):
    program = """\
import tensorflow as tf

strategy = tf.distribute.MirroredStrategy()
with strategy.scope():
    net, sgd = tf.keras.Sequential([tf.keras.layers.Conv2D(3, 1)]), tf.keras.optimizers.SGD()

def step(a, b):
    with tf.GradientTape() as tape:
        errors = tf.keras.losses.MeanSquaredError(reduction="none")(b, net(a, training=True))
        errors /= tf.cast(tf.reduce_prod(tf.shape(b)[1:]), tf.float32)
        error = tf.nn.compute_average_loss(errors)
    sgd.apply_gradients(zip(tape.gradient(error, net.trainable_variables), net.trainable_variables))

for batch in strategy.experimental_distribute_dataset(tf.data.Dataset.load("rows")):
    strategy.run(step, batch)
"""
    ranklint.write({"train.py": program})
    assert "help: divide by the product of `tf.shape(b)[1:-1]`" in ranklint("check").stdout
    assert ranklint("check", "--fix", "--unsafe-fixes").returncode == 0
    assert (ranklint.folder / "train.py").read_text() == program.replace("[1:]", "[1:-1]")


def test_a_sum_helper_in_c_keeps_its_other_sums(ranklint):
    program = """\
#include <mpi.h>
#include <stdio.h>

static void add_up(float *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int ranks;
  float weights[4] = {0}, slopes[4], rows[16][5];
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  while (fread(rows, sizeof rows, 1, stdin)) {
    for (int k = 0; k < 4; k++) slopes[k] = 0;
    for (int n = 0; n < 16; n++)
      for (int k = 0; k < 4; k++) slopes[k] += (weights[k] * rows[n][k] - rows[n][4]) * rows[n][k] / 16;
    float total = 16;
    add_up(&total, 1);
    add_up(slopes, 4);
-    for (int k = 0; k < 4; k++) weights[k] -= 0.1f * slopes[k];
+    for (int k = 0; k < 4; k++) weights[k] -= 0.1f * slopes[k] / ranks;
    printf("%f\\n", total);
  }
}
"""
    ranklint.write({"main.c": version(program, "-")})
    ranklint("check", "--fix", "--unsafe-fixes")
    assert (ranklint.folder / "main.c").read_text() == version(program, "+")


def test_many_fixes_in_one_file_are_each_judged(ranklint, buggy, correct):
    """Every third is wrong, since its loader's wrapper resets the epoch."""

    def many(program):
        head, _, body = program.partition("def train")
        deaf = buggy.partition("def train")[2].replace("in loader:", "in restart(loader):")
        functions = "".join(f"def train_{number}{deaf if number % 3 == 0 else body}\n\n" for number in range(210))
        return f"{head}{functions}def restart(loader):\n    loader.sampler.set_epoch(0)\n    return loader\n"

    ranklint.write({"train.py": many(buggy)})
    assert ranklint("check", "--fix").stderr.count("not fixed") == 70
    assert (ranklint.folder / "train.py").read_text() == many(correct)


@pytest.mark.parametrize("path", ["my runs/first try.py", 'odd\t"name".py'])
def test_the_diff_applies_whatever_the_path(ranklint, buggy, correct, path):
    ranklint.write({path: buggy})
    diff = ranklint("check", "--diff").stdout
    subprocess.run(["patch", "-p1", "--batch"], input=diff, text=True, cwd=ranklint.folder, check=True)
    assert (ranklint.folder / path).read_text() == correct
