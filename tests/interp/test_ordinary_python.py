"""Each idiom is understood in both directions: the remedy in it is seen, and it hides no bug.

An idiom runs once in each epoch, and calls `set_epoch` on the sampler `a` but not on `b`. CPython confirms that.
"""

import sys
import textwrap

import pytest

IMPORTS = """\
import collections, concurrent.futures, contextlib, dataclasses, enum, functools, itertools, operator, types, typing
import collections.abc, inspect
"""
PROGRAM = """\
{imports}
import torch
from torch.utils.data import DataLoader, DistributedSampler

def main(data, rate):
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 2))
    optimizer = torch.optim.SGD(model.parameters(), rate)
    a, b = DistributedSampler(data), DistributedSampler(data)
    loader = DataLoader(data, sampler={sampler})
{before}
    for epoch in range(3):
{each}
        for x, y in {batches}:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()
"""
# What stands above a line of dashes runs before the first epoch.
IDIOMS = """
# partial
functools.partial(lambda s, e: s.set_epoch(e), a)(epoch)
# a union of types
(a if isinstance(1, int | None) and isinstance(None, str | None) else b).set_epoch(epoch)
# types in nested tuples
nested = isinstance("x", (int, (str, dict)))
(a if nested and isinstance(None, type(None)) and isinstance(a, object) else b).set_epoch(epoch)
# kinds of containers
(a if isinstance({}, collections.abc.Mapping) and not isinstance([], collections.abc.Mapping) else b).set_epoch(epoch)
# kinds of functions
is_partial = isinstance(functools.partial(print), functools.partial)
(a if is_partial and isinstance(lambda: 0, types.FunctionType) else b).set_epoch(epoch)
# a class as a value
class Base: pass
class Derived(Base): pass
---
(a if inspect.isclass(Base) and issubclass(Derived, Base) and not issubclass(Base, Derived) else b).set_epoch(epoch)
# names that are put together
held = types.SimpleNamespace(train_sampler=a, test_sampler=b)
---
name = "_".join(["{}".format("%s" % "x.train".removeprefix("x.")), "loader"])
getattr(held, name.replace("loader", "sampler")).set_epoch(epoch)
# one of several prefixes
(a if "train".startswith(("fit", "tr")) else b).set_epoch(epoch)
# a list's method as a value
held = []
add = held.append
add(a)
---
held[0].set_epoch(epoch)
# remove, index and a reversed slice
held = [b, None, a, b]
held.remove(None)
---
held[::-1][held.index(a)].set_epoch(epoch)
# a function that is bound by hand
(lambda self, e: self.set_epoch(e)).__get__(a)(epoch)
# an operator in place
class Held:
    def __iadd__(self, other):
        self.one = other
        return self
held = Held()
held += a
---
held.one.set_epoch(epoch)
# a slice that is assigned
held = [b]
held[:] = (a,)
---
held[0].set_epoch(epoch)
# abs and round
[b, a][abs(-round(1.4))].set_epoch(epoch)
# partialmethod
class Both:
    def tell(self, s, e): s.set_epoch(e)
    first = functools.partialmethod(tell, a)
    second = functools.partialmethod(tell, b)
---
Both().first(epoch)
# wraps
functools.wraps(b.set_epoch)(lambda e: a.set_epoch(e))(epoch)
# reduce
functools.reduce(lambda kept, s: s, [b, a]).set_epoch(epoch)
# cache
@functools.cache
def box(name): return []
box("a").append(a)
box("b").append(b)
---
box("a")[0].set_epoch(epoch)
# lru_cache
@functools.lru_cache(maxsize=None)
def box(): return {"s": b}
box()["s"] = a
---
box()["s"].set_epoch(epoch)
# cached_property
class Owner:
    @functools.cached_property
    def box(self): return {"s": b}
owner = Owner()
owner.box["s"] = a
---
owner.box["s"].set_epoch(epoch)
# cached_property_deleted
class Owner:
    @functools.cached_property
    def box(self): return {"s": a}
owner = Owner()
owner.box["s"] = b
del owner.box
---
owner.box["s"].set_epoch(epoch)
# singledispatch
@functools.singledispatch
def pick(kind): return b
@pick.register(str)
def _(kind): return a
---
pick("text").set_epoch(epoch)
# starmap
list(itertools.starmap(lambda s, other: s.set_epoch(epoch), [(a, b)]))
# accumulate
list(itertools.accumulate([b, b], lambda kept, s: a))[1].set_epoch(epoch)
# compress
for s in itertools.compress([a, b], [True, False]): s.set_epoch(epoch)
# filterfalse
for s in itertools.filterfalse(lambda s: s is b, [a, b]): s.set_epoch(epoch)
# takewhile
for s in itertools.takewhile(lambda s: s is a, [a, b]): s.set_epoch(epoch)
# pairwise
for s, _ in itertools.pairwise([a, b]): s.set_epoch(epoch)
# product
for s, _ in itertools.product([a], [b]): s.set_epoch(epoch)
# zip_longest
for s, _ in itertools.zip_longest([a], [b]): s.set_epoch(epoch)
# groupby
for s, _ in itertools.groupby([b], lambda s: a): s.set_epoch(epoch)
# contextmanager_as_decorator
@contextlib.contextmanager
def told(s, other):
    s.set_epoch(epoch)
    yield
---
@told(a, b)
def begin(): pass
begin()
# context_decorator
class Told(contextlib.ContextDecorator):
    def __enter__(self): a.set_epoch(epoch)
    def __exit__(self, *error): pass
---
Told()(lambda s: None)(b)
# exit_stack_unwinds_backwards
box = {}
with contextlib.ExitStack() as stack:
    stack.callback(lambda: box.update(s=a))
    stack.callback(lambda: box.update(s=b))
box["s"].set_epoch(epoch)
# exit_stack_pop_all
with contextlib.ExitStack() as stack:
    stack.callback(b.set_epoch, epoch)
    stack.pop_all()
    stack.callback(a.set_epoch, epoch)
# enter_context
with contextlib.ExitStack() as stack:
    stack.enter_context(contextlib.nullcontext(b))
    stack.enter_context(contextlib.nullcontext(a)).set_epoch(epoch)
# closing
with contextlib.closing(types.SimpleNamespace(close=lambda: a.set_epoch(epoch), other=b)): pass
# suppress
with contextlib.suppress(KeyError): a.set_epoch(epoch)
# enum_members
class Phase(enum.Enum):
    ONE = enum.auto()
    TWO = enum.auto()
    FIRST = ONE
---
for phase in Phase:
    if phase is Phase.FIRST: a.set_epoch(epoch)
    if phase.value == 3 or phase.name == "FIRST": b.set_epoch(epoch)
# enum_lookup
class Side(str, enum.Enum):
    LEFT = "l"
    RIGHT = "r"
---
(a if Side("l") is Side["LEFT"] == "l" and isinstance(Side.LEFT, Side) else b).set_epoch(epoch)
# enum_methods
@enum.unique
class Side(enum.Enum):
    LEFT = (1, 2)
    RIGHT = (3, 4)
    @property
    def is_left(self): return self is Side.LEFT
    def pick(self): return a if self.is_left else b
---
Side.LEFT.pick().set_epoch(epoch)
# enum_matched
class Side(enum.StrEnum):
    LEFT = enum.auto()
    RIGHT = enum.auto()
---
match Side("right"):
    case Side.LEFT: b.set_epoch(epoch)
    case Side.RIGHT: a.set_epoch(epoch)
# dataclass_fields
@dataclasses.dataclass
class Pair:
    unused: object = dataclasses.field(init=False, default=None)
    other: object = None
    s: object = dataclasses.field(default_factory=lambda: a)
---
Pair(b).s.set_epoch(epoch)
# dataclass_replace
@dataclasses.dataclass(frozen=True)
class Pair:
    s: object
old = Pair(a)
new = dataclasses.replace(old, s=b)
---
(old if new.s is b else new).s.set_epoch(epoch)
# dataclass_init_var
@dataclasses.dataclass(frozen=True)
class Pair:
    given: dataclasses.InitVar[object]
    other: object
    def __post_init__(self, given): object.__setattr__(self, "s", given)
---
Pair(a, b).s.set_epoch(epoch)
# dataclass_asdict
@dataclasses.dataclass
class Plan:
    first: bool = True
    second: bool = False
---
(a if dataclasses.asdict(Plan())["first"] and not dataclasses.astuple(Plan())[1] else b).set_epoch(epoch)
# defaultdict
hooks = collections.defaultdict(list)
hooks["start"].append(a.set_epoch)
hooks["end"].append(b.set_epoch)
---
for hook in hooks["start"] + hooks["other"]: hook(epoch)
# namedtuple
Pair = collections.namedtuple("Pair", "other, s", defaults=[b])
---
_, s = Pair(b)._replace(s=a)
s.set_epoch(epoch)
# typed_namedtuple
class Pair(typing.NamedTuple):
    other: object
    s: object = a
---
Pair(b)[1].set_epoch(epoch)
# chain_map
collections.ChainMap({"s": a}, {"s": b})["s"].set_epoch(epoch)
# deque
queue = collections.deque([b])
queue.appendleft(a)
queue.popleft().set_epoch(epoch)
# user_dict
class Table(collections.UserDict): pass
---
Table(s=a, other=b)["s"].set_epoch(epoch)
# getters
operator.attrgetter("inner.s")(types.SimpleNamespace(inner=types.SimpleNamespace(s=a), s=b)).set_epoch(epoch)
# methodcaller
operator.methodcaller("set_epoch", epoch)(operator.itemgetter(1)([b, a]))
# operators
(a if operator.lt(operator.add(1, 1), 3) else b).set_epoch(epoch)
# thread_pool
with concurrent.futures.ThreadPoolExecutor() as pool:
    future = pool.submit(lambda s, other: s, a, b)
for done in concurrent.futures.as_completed([future]): done.result().set_epoch(epoch)
# thread_pool_map
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    pool.map(lambda s, other: s.set_epoch(epoch), [a], [b])
# method_type
types.MethodType(lambda s, other: s.set_epoch(epoch), a)(b)
# property_setter
class Clock:
    @property
    def now(self): return b
    @now.setter
    def now(self, e): a.set_epoch(e)
---
Clock().now = epoch
# descriptor
class Forwarded:
    def __set_name__(self, owner, name): self.name = name
    def __get__(self, instance, owner): return {"first": a, "second": b}[self.name]
    def __set__(self, instance, e): self.__get__(instance, None).set_epoch(e)
class Clock:
    first = Forwarded()
    second = Forwarded()
---
Clock().first = epoch
# special_methods
class Switch:
    def __bool__(self): return False
    def __matmul__(self, s): return s
---
(b if Switch() else Switch() @ a).set_epoch(epoch)
# any_and_all
(a if any(n > 1 for n in (1, 2)) and not all([True, False]) else b).set_epoch(epoch)
# del_item
table = {"s": a, "other": b}
del table["other"]
for s in table.values(): s.set_epoch(epoch)
# dict_union
table = {"s": b} | {"other": a}
table |= {"s": a}
for s in table.values(): s.set_epoch(epoch)
# dict_fromkeys
dict.fromkeys("s other".split(), a).get("s", b).set_epoch(epoch)
# list_methods
stack = [a, b]
stack.reverse()
stack.insert(0, b)
stack.pop().set_epoch(epoch)
# reversed_and_filter
[*filter(None, reversed([b, a, None]))][0].set_epoch(epoch)
"""
CASES = {name: code for name, _, code in (case.partition("\n") for case in IDIOMS.split("\n# ")[1:])}
WRAPPED_LOADERS = [
    ("", "(batch for group in itertools.batched(loader, 4) for batch in group)"),
    ("", "itertools.tee(loader)[0]"),
    ("", "itertools.dropwhile(lambda batch: False, loader)"),
    ("from rich.progress import track", "track(loader)"),
    ("import rich.progress", "rich.progress.Progress().track(loader)"),
    ("from tqdm.rich import tqdm", "tqdm(loader)"),
    ("from tqdm.contrib import tmap", "tmap(tuple, loader)"),
    ("from alive_progress import alive_it", "alive_it(loader)"),
    ("from fastprogress.fastprogress import progress_bar", "progress_bar(loader)"),
    ("import progressbar", "progressbar.progressbar(loader)"),
]


def parts_of(code):
    before, _, each = code.rpartition("---\n")
    return before, each


def verdicts(ranklint, code, imports="", batches="loader"):
    """For each sampler in the loader: the rules that fire, and those that unseen code silences."""
    before, each = parts_of(code)
    parts = {"before": textwrap.indent(before, " " * 4), "each": textwrap.indent(each, " " * 8), "batches": batches}
    for sampler in "ab":
        ranklint.write({f"{sampler}.py": PROGRAM.format(imports=IMPORTS + imports, sampler=sampler, **parts)})
    report = ranklint.report("--select", "missing-set-epoch")
    assert report["skipped"] == []
    silenced = [program["path"] for program in report["programs"] if program["lost"] or not program["whole"]]
    return [finding["path"] for finding in report["findings"]], silenced


@pytest.mark.parametrize("name", CASES)
def test_an_idiom_is_followed(ranklint, name):
    assert verdicts(ranklint, CASES[name]) == (["b.py"], [])


@pytest.mark.skipif(sys.version_info < (3, 11), reason="StrEnum came with Python 3.11")
@pytest.mark.parametrize("name", CASES)
def test_python_agrees(name):
    class Sampler:
        def __init__(self):
            self.epochs = []

        def set_epoch(self, epoch):
            self.epochs.append(epoch)

    before, each = parts_of(CASES[name])
    names = {"a": Sampler(), "b": Sampler(), "__name__": __name__}
    exec(f"{IMPORTS}{before}for epoch in range(3):\n{textwrap.indent(each, ' ' * 4)}", names)
    assert (set(names["a"].epochs), names["b"].epochs) == ({0, 1, 2}, [])


@pytest.mark.parametrize(("imports", "batches"), WRAPPED_LOADERS)
def test_a_wrapped_loader_is_still_that_loader(ranklint, imports, batches):
    assert verdicts(ranklint, "a.set_epoch(epoch)", imports, batches) == (["b.py"], [])


def test_a_progress_bar_on_one_rank_does_not_part_the_ranks(ranklint):
    def trace(batches):
        parts = {"imports": "from tqdm import tqdm", "sampler": "a", "before": "", "each": "", "batches": batches}
        ranklint.write({"a.py": PROGRAM.format(**parts)})
        return [line for line in ranklint("trace", "a.py").stdout.splitlines() if "backward" in line]

    assert trace("tqdm(loader) if torch.distributed.get_rank() == 0 else loader") == trace("loader") != []
