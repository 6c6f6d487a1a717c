"""Batches are followed through what fetches them ahead of their use."""

import pytest

PROGRAM = """\
import queue
import threading
import torch
from project import net, options, training_set
from torch.utils.data import DataLoader, DistributedSampler

{prefetcher}
optimizer = torch.optim.SGD(net.parameters())
sampler = DistributedSampler(training_set)
loader = DataLoader(training_set, sampler=sampler)
for epoch in range(options.epochs):
    {reseed}
    for batch in ahead(loader):
        optimizer.zero_grad()
        net(batch).backward()
        optimizer.step()
"""
PREFETCHERS = {
    "one batch held back": """
def ahead(source):
    held = None
    for batch in source:
        if held is not None:
            yield held
        held = batch
""",
    "a thread's target": """
def ahead(source):
    waiting = queue.Queue(2)
    def fill():
        for batch in source:
            waiting.put(batch)
        waiting.put(None)
    threading.Thread(target=fill, daemon=True).start()
    while (batch := waiting.get()) is not None:
        yield batch
""",
    "a class of threads": """
class ahead(threading.Thread):
    def __init__(self, source):
        super().__init__()
        self.source, self.waiting = source, queue.Queue(2)
        self.start()
    def run(self):
        for batch in self.source:
            self.waiting.put(batch)
    def __iter__(self):
        return self
    def __next__(self):
        return self.waiting.get()
""",
    "a library's thread": "from prefetch_generator import BackgroundGenerator as ahead",
    "chunks": "from more_itertools import chunked\nahead = lambda source: chunked(source, 2)",
}


@pytest.mark.parametrize("prefetcher", PREFETCHERS)
@pytest.mark.parametrize(("reseed", "expected"), [("pass", ["missing-set-epoch"]), ("sampler.set_epoch(epoch)", [])])
def test_sampler_is_followed(ranklint, prefetcher, reseed, expected):
    ranklint.write({"train.py": PROGRAM.format(prefetcher=PREFETCHERS[prefetcher], reseed=reseed)})
    report = ranklint.report()
    assert [finding["rule"] for finding in report["findings"]] == expected
    assert report["programs"][0]["whole"]


def test_a_pipeline_engine_draws_for_itself(ranklint):
    program = """\
import deepspeed
from project import net, options, training_set
from torch.utils.data import DataLoader

engine, _, _, _ = deepspeed.initialize(model=net)
batches = iter(DataLoader(training_set))
for _ in range(options.steps):
    engine.train_batch(batches)
"""
    ranklint.write({"train.py": program})
    assert ranklint.report()["programs"][0]["whole"]
