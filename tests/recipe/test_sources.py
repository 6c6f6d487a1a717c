"""Lines that rest on a library's stream, on a reader of the program's own, or on a distributed checkpoint."""

import pytest
from recipe.test_lines import NO_WRAPPER, VALIDATION, at_end, recipe_of

LOADER = "loader = DataLoader(data, args.batch, sampler=sampler)"


def loader(code):
    return {LOADER: f"import litdata, webdataset as wds\n{code}"}


FILLER = ", ".join(["wds.map(unseen.f)"] * 14)
STREAMS = [
    "loader = DataLoader(wds.WebDataset('a.tar', nodesplitter=wds.split_by_node).shuffle(9).batched(8), None)",
    f"loader = wds.WebLoader(wds.DataPipeline(wds.split_by_node, {FILLER}, wds.batched(8)), batch_size=None)",
    "stream = wds.DataPipeline(wds.split_by_node, wds.batched(2))\n"
    "loader = wds.WebLoader(stream, batch_size=None).unbatched().batched(8)",
    "loader = litdata.StreamingDataLoader(litdata.StreamingDataset('folder'), batch_size=8)",
]


@pytest.mark.parametrize("code", STREAMS)
def test_a_stream_that_splits_itself(ranklint, code):
    lines = recipe_of(ranklint, loader(code), "--ranks=4")["lines"]
    assert lines["batch"]["text"] == "32 samples a step = 8 x 4 ranks"
    assert lines["data"]["text"] == "split over the ranks"


def test_a_stream_that_is_batched_twice_and_not_seen_to_split(ranklint):
    lines = recipe_of(ranklint, loader("loader = DataLoader(wds.WebDataset('a.tar').batched(8), 2)"))["lines"]
    assert not lines["batch"]["known"]
    assert not lines["data"]["known"]


READER = """\
import argparse, torch, unseen
import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument("--batch-size", type=int, default=8)
args = parser.parse_args()
dist.init_process_group("nccl")

class Reader:
    def __init__(self, B):
        self.B, self.tokens, self.position = B, unseen.tokens(), {start}

    def next_batch(self):
        part = self.tokens[self.position * 64 : self.position * 64 + 64]
        self.position += {stride}
        return part.view({shape})

reader = Reader(args.batch_size)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 2))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(100):
    model(reader.next_batch()).mean().backward()
    optimizer.step()
    optimizer.zero_grad()
"""


def test_a_reader_that_shapes_its_batches_and_strides_by_rank(ranklint):
    ranklint.write(
        {"train.py": READER.format(start="dist.get_rank()", stride="dist.get_world_size()", shape="self.B, 8")}
    )
    text = ranklint("explain", "--ranks=4").stdout
    assert "32 samples a step = 8 x 4 ranks" in text
    assert "split over the ranks" in text


def test_a_reader_that_shows_neither(ranklint):
    ranklint.write({"train.py": READER.format(start="0", stride="1", shape="-1, self.B")})
    text = ranklint("explain", "--ranks=4").stdout
    assert "b was not seen" in text
    assert "no loader was seen" in text


def test_objects_in_a_distributed_checkpoint(ranklint):
    others = ", ".join(f"'{letter}': 0" for letter in "abcdefghijklmn")
    state = f"import torch.distributed.checkpoint as dcp\nstate = {{{others}, 'm': model, 'o': optimizer}}"
    changes = {"# set-up": f"{state}\ndcp.load(state, checkpoint_id='a')"} | at_end(
        "dcp.save(state, checkpoint_id='a')"
    )
    assert recipe_of(ranklint, changes)["lines"]["checkpoint"]["text"] == "saves and restores model, optimizer"


def test_a_cast_of_one_layer(ranklint):
    network = """class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = torch.nn.Linear(4, 4), torch.nn.Linear(4, 2)
    def forward(self, x): return self.last(self.first(x))
network = Network()
network.first.to(dtype=torch.bfloat16)
model = """
    line = recipe_of(ranklint, {"torch.nn.Linear(4, 2))": "network)", "model = ": network})["lines"]["precision"]
    assert line["text"] == "no autocast; some of the weights are cast to bfloat16"


@pytest.mark.parametrize(("switch", "is_known"), [("model.eval()", True), ("if unseen.flag(): model.eval()", False)])
def test_unseen_code_between_a_validations_eval_and_its_passes(ranklint, switch, is_known):
    validate = f"def validate():\n    {switch}\n    unseen.touch(model)\n    {VALIDATION}"
    changes = NO_WRAPPER | {"# set-up": validate} | at_end("validate()")
    line = recipe_of(ranklint, changes)["lines"]["validation"]
    assert line["text"].startswith("eval mode") == is_known


LIGHTNING = """\
import lightning, torch, unseen
from torch.utils.data import DataLoader

class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 2)
    def training_step(self, batch, index): return self.layer(batch).mean()
    def validation_step(self, batch, index): self.log("error", self.layer(batch).mean())
    def configure_optimizers(self): return torch.optim.SGD(self.parameters(), 0.1)

lightning.Trainer().fit(Module(), DataLoader(unseen.data){more})
"""


@pytest.mark.parametrize("more", ["", ", DataLoader(unseen.held_out)"])
def test_lightning_validates_only_if_it_has_a_loader_for_that(ranklint, more):
    ranklint.write({"train.py": LIGHTNING.format(more=more)})
    assert ("eval mode" in ranklint("explain").stdout) == bool(more)
