"""Git repositories for tests, and a program whose bug comes from a helper file."""

import os
import subprocess

# Nothing of the user's own Git settings, or of a hook that runs the tests, may reach these repositories.
GIT_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}

TRAINER = """\
import torch
import torch.distributed as dist
from data import make_loader


def train(net, dataset, rate):
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(net)
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    loader = make_loader(dataset)
    for epoch in range(10):
        for x, y in loader:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(x), y)
            loss.backward()
            optimizer.step()
"""
# With this helper, TRAINER has the finding missing-set-epoch on line 12.
SHUFFLING_HELPER = """\
from torch.utils.data import DataLoader, DistributedSampler


def make_loader(dataset):
    return DataLoader(dataset, sampler=DistributedSampler(dataset, shuffle=True))
"""
HARMLESS_HELPER = SHUFFLING_HELPER.replace("True", "False")


def environment(**variables):
    return {**{k: v for k, v in os.environ.items() if not k.startswith("GIT_")}, **GIT_VARIABLES, **variables}


def git(folder, *words):
    done = subprocess.run(["git", *words], cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder):
    """Commits everything, in a new repository if there is none, and returns the commit."""
    if not (folder / ".git/HEAD").exists():
        git(folder, "init", "--initial-branch", "main")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Change")
    return git(folder, "rev-parse", "HEAD")
