"""Ignite's engine with its handlers, and its helpers for ranks. Its metrics, loggers and all else count as unseen."""

import _ranks
import ranklint as rl
from torch import no_grad
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset

from . import ignite as _self

engine = events = distributed = auto = utils = _self
_UNSEEN = rl.unseen()


class _Event:
    def __init__(self, names: rl.Value, is_filtered: rl.Value = False) -> None:
        self._names = names
        self._is_filtered = is_filtered

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        every = kwargs.get("every")
        return self if rl.known(every) and every == 1 else _Event(self._names, True)

    def __or__(self, other: rl.Value) -> rl.Value:
        if not rl.is_closed(other):
            return rl.unseen()
        return _Event(self._names + other._names, self._is_filtered or other._is_filtered)


class Events:
    STARTED = _Event(["started"])
    EPOCH_STARTED = _Event(["epoch started"])
    ITERATION_STARTED = _Event(["iteration started"])
    ITERATION_COMPLETED = _Event(["iteration completed"])
    EPOCH_COMPLETED = _Event(["epoch completed"])
    COMPLETED = _Event(["completed"])


class _State:
    epoch = iteration = rl.counter()

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class Engine:
    def __init__(self, process_function: rl.Value) -> None:
        self._process_function = process_function
        self._handlers: rl.Value = []
        self.state: rl.Value = _State()

    def add_event_handler(self, event_name: rl.Value, handler: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        if rl.is_closed(event_name) and rl.is_seen(handler):
            self._handlers.append((event_name, handler, args, kwargs))
        else:
            rl.unseen(handler, *args, **kwargs)

    def on(self, event_name: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        def register(handler: rl.Value) -> rl.Value:
            self.add_event_handler(event_name, handler, *args, **kwargs)
            return handler

        return register

    def _fire(self, name: str) -> None:
        for event, handler, args, kwargs in self._handlers:
            if name in event._names and (not event._is_filtered or rl.counter()):
                # The engine comes first only where the handler has room for it.
                if rl.takes(handler, len(args) + len(kwargs) + 1):
                    handler(self, *args, **kwargs)
                else:
                    handler(*args, **kwargs)

    def run(self, data: rl.Value = None, max_epochs: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self.state.dataloader = data
        self._fire("started")
        for epoch in range(1 if rl.known(max_epochs) and max_epochs is None else max_epochs):
            self.state.epoch = epoch + 1
            self._fire("epoch started")
            # Unseen code that got both the engine and the sampler may have added a handler that sets the epoch.
            if rl.has_escaped(self) and rl.is_seen(data) and isinstance(data, DataLoader):
                if rl.has_escaped(data) or rl.has_escaped(data.sampler):
                    rl.unseen(data.sampler)
            for batch in rl.unseen() if data is None else data:
                self.state.iteration = rl.counter()
                self.state.batch = batch
                self._fire("iteration started")
                self.state.output = self._process_function(self, batch)
                self._fire("iteration completed")
            self._fire("epoch completed")
        self._fire("completed")
        return self.state

    def fire_event(self, event_name: rl.Value) -> None:
        rl.unseen(self)


DeterministicEngine = Engine
convert_tensor = rl.first


def _split_batch(batch: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return batch[0], batch[1]


def _predict(model: rl.Value, batch: rl.Value, options: rl.Value) -> rl.Value:
    x, y = options.get("prepare_batch", _split_batch)(batch, device=rl.setting(), non_blocking=False)
    output = options["model_fn"](model, x) if "model_fn" in options else model(x)
    return x, y, options.get("model_transform", rl.first)(output)


def create_supervised_trainer(
    model: rl.Value,
    optimizer: rl.Value,
    loss_fn: rl.Value,
    *args: rl.Value,
    gradient_accumulation_steps: rl.Value = 1,
    **kwargs: rl.Value,
) -> rl.Value:
    def update(engine: rl.Value, batch: rl.Value) -> rl.Value:
        optimizer.zero_grad()
        model.train()
        x, y, y_pred = _predict(model, batch, kwargs)
        loss = loss_fn(y_pred, y)
        passes = gradient_accumulation_steps
        rl.backward(None, loss if rl.known(passes) and passes == 1 else rl.per_accumulation(loss, passes))
        optimizer.step()
        return kwargs["output_transform"](x, y, y_pred, loss) if "output_transform" in kwargs else loss.item()

    return Engine(update)


def create_supervised_evaluator(model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    def evaluate(engine: rl.Value, batch: rl.Value) -> rl.Value:
        model.eval()
        with no_grad():
            x, y, y_pred = _predict(model, batch, kwargs)
            return kwargs["output_transform"](x, y, y_pred) if "output_transform" in kwargs else (y_pred, y)

    return Engine(evaluate)


class _Ranks:
    are_started = False


def initialize(backend: rl.Value, **kwargs: rl.Value) -> None:
    if not (rl.known(backend) and backend is None):
        _Ranks.are_started = True
        rl.world(None)


class Parallel:
    def __init__(self, backend: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        initialize(backend)

    def __enter__(self) -> rl.Value:
        return self

    def run(self, func: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        func(_ranks.LOCAL, *args, **kwargs)


get_world_size = rl.world_size
auto_optim = rl.first
device = backend = rl.setting


def get_rank() -> rl.Value:
    return _ranks.GLOBAL


def get_local_rank() -> rl.Value:
    return _ranks.LOCAL


def barrier() -> None:
    rl.collective(None, how="barrier")


all_reduce = _ranks.exchange("all_reduce")
all_gather = _ranks.exchange("all_gather")
broadcast = _ranks.exchange("broadcast")


def auto_model(model: rl.Value, sync_bn: rl.Value = False, **kwargs: rl.Value) -> rl.Value:
    if not _Ranks.are_started:
        return rl.unseen(model)
    if sync_bn:
        rl.normalize(model, how="converted")
    return DistributedDataParallel(model)


def auto_dataloader(dataset: rl.Value, batch_size: rl.Value = 1, **kwargs: rl.Value) -> rl.Value:
    if not _Ranks.are_started:
        return DataLoader(rl.unseen(dataset, **kwargs), batch_size)
    is_stream = rl.is_seen(dataset) and isinstance(dataset, IterableDataset)
    if is_stream or "sampler" in kwargs or "batch_sampler" in kwargs:
        return rl.unseen(dataset, **kwargs)
    sampler = DistributedSampler(dataset, shuffle=kwargs.get("shuffle", True))
    return DataLoader(dataset, batch_size // rl.world_size(), sampler=sampler)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
