"""A trainer's class is found however the script comes by it: only the script shows that its step divides twice."""

import json

import pytest

STEP = """\
    def __init__(self, model):
        self.model = model
        self.optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    def advance(self, x, y):
        self.optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(self.model(x), y)
        (loss / torch.distributed.get_world_size()).backward()
        self.optimizer.step()
"""
SCRIPT = """\
import importlib
import sys
import torch
import elsewhere
from torch.utils.data import DataLoader, DistributedSampler
from pkg import core
{imports}

if __name__ == "__main__":
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 2))
    {making}
    for x, y in DataLoader(elsewhere.data, sampler=DistributedSampler(elsewhere.data)):
        worker.advance(x, y)
"""
CORE = """\
import abc

FUNCTIONS = {}

def register(kind):
    FUNCTIONS[kind.__name__] = kind
    return kind

class Registry:
    def __init__(self):
        self.table = {}

    def register(self):
        def add(kind):
            self.table[kind.__name__] = kind
            return kind
        return add

    def get(self, name):
        found = self.table.get(name)
        if found is None:
            raise KeyError(name)
        return found

WORKERS = Registry()

class Base(abc.ABC):
    @abc.abstractmethod
    def advance(self, x, y): ...

class Configured:
    class Config:
        def build(self, model):
            return self.owner(model)

    def __init_subclass__(cls):
        cls.__dict__["Config"].owner = cls
"""
# The head of the class, the script's imports, and how it makes the worker.
WAYS = {
    "registry": ("@WORKERS.register()\nclass Worker:", "", "worker = core.WORKERS.get(sys.argv[1])(model)"),
    "registry by key": ("@WORKERS.register()\nclass Worker:", "", "worker = core.WORKERS.get('Worker')(model)"),
    "plain registry": ("@register\nclass Worker:", "", "worker = core.FUNCTIONS[sys.argv[1]](model)"),
    "abstract": ("class Worker(Base):", "", "worker = core.Base(model)"),
    "import_module": ("class Worker:", "", "worker = importlib.import_module('pkg.work').Worker(model)"),
    "getattr": ("class Worker:", "from pkg import work", "worker = getattr(work, sys.argv[1])(model)"),
    "method": ("class Worker:", "from pkg import work", "worker = elsewhere.pick(work)(model)"),
    "config": (
        "class Worker(Configured):\n    class Config(Configured.Config): pass",
        "from pkg.work import Worker",
        "config: 'Worker.Config | None' = elsewhere.read()\n    worker = config.build(model)",
    ),
}


def write(ranklint, head, imports, making):
    work = f"import torch\nfrom pkg.core import WORKERS, Base, Configured, register\n{head}\n{STEP}"
    script = SCRIPT.format(imports=imports, making=making)
    ranklint.write({"pkg/__init__.py": "", "pkg/core.py": CORE, "pkg/work.py": work, "run.py": script})


def found(ranklint, path):
    report = json.loads(ranklint("check", "--output-format", "json", "--select", "double-reduction", path).stdout)
    return [finding["path"] for finding in report["findings"]]


@pytest.mark.parametrize("path", [".", "pkg/work.py"])
@pytest.mark.parametrize("way", WAYS)
def test_the_class_is_found(ranklint, way, path):
    write(ranklint, *WAYS[way])
    assert found(ranklint, path) == ["pkg/work.py"]


def test_a_class_that_nothing_leads_to_is_not_taken(ranklint):
    write(ranklint, "class Worker:", "", "worker = elsewhere.Worker(model)")
    assert found(ranklint, ".") == []


def test_an_annotation_shows_the_trainer(ranklint):
    write(ranklint, "class Worker:", "from pkg.work import Worker", "worker: Worker = elsewhere.build(model)")
    assert "backward" in ranklint("trace", "run.py").stdout


def test_a_training_call_is_followed_after_a_costly_helper(ranklint):
    waste = "".join(f"    table[{i}] = [str(n) for n in (1, 2, 3)]\n" for i in range(400))
    write(ranklint, "class Worker:", "from pkg.plain import make", "worker = make(model)")
    plain = "from pkg.work import Worker\ndef b(x): return Worker(x)\n"
    plain += f"def make(x):\n    table = {{}}\n{waste}    return b(x)\n"
    ranklint.write({"pkg/plain.py": plain})
    assert found(ranklint, ".") == ["pkg/work.py"]


SECTIONS = """\
class Registry:
    mapping = {"workers": {}, "models": {}}

    @classmethod
    def register_worker(cls, name):
        def add(kind):
            cls.mapping["workers"][name] = kind
            return kind
        return add

    @classmethod
    def get_worker_class(cls, name):
        return cls.mapping["workers"].get(name, None)

registry = Registry()
"""


@pytest.mark.parametrize("key", ['"plain"', "sys.argv[1]"])
def test_a_registry_with_sections(ranklint, key):
    head = 'from pkg.sections import registry\n@registry.register_worker("plain")\nclass Worker:'
    write(ranklint, head, "from pkg.sections import registry", f"worker = registry.get_worker_class({key})(model)")
    ranklint.write({"pkg/sections.py": SECTIONS})
    assert "backward" in ranklint("trace", "run.py").stdout
    assert found(ranklint, ".") == ["pkg/work.py"]


def test_a_registry_in_a_top_folder_that_is_no_package(ranklint):
    making = "worker = core.FUNCTIONS[sys.argv[1]](model)"
    script = SCRIPT.format(imports="", making=making).replace("from pkg import", "from top.tools import")
    work = f"import torch\nfrom top.tools import core\n@core.register\nclass Worker:\n{STEP}"
    files = {"top/tools/core.py": CORE, "top/workers/work.py": work, "run.py": script}
    ranklint.write(files | {"top/tools/__init__.py": "", "top/workers/__init__.py": ""})
    assert found(ranklint, ".") == ["top/workers/work.py"]


@pytest.mark.parametrize("cut", ['module, name = path.rsplit(".", 1)', 'module, _, name = path.rpartition(".")'])
def test_a_dotted_path_in_a_file_of_settings(ranklint, cut):
    making = f"""path = yaml.safe_load(open("run.yaml"))["target"]
    {cut}
    worker = getattr(importlib.import_module(module), name)(model)"""
    write(ranklint, "class Worker:", "import yaml", making)
    others = {f"pkg/other_{i}.py": f"import torch\nclass Other:\n{STEP}" for i in range(4)}
    ranklint.write(others | {"run.yaml": "target: pkg.work.Worker\n"})
    assert "backward  (accumulates) at pkg/work.py" in ranklint("trace", "run.py").stdout
