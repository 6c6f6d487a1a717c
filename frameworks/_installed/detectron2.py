"""detectron2's launcher, trainers and helpers for ranks. Its networks, its data and all else count as unseen."""

import _ranks
import ranklint as rl
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer
from torch.utils.data import DataLoader, _shard_for_engine

from . import detectron2 as _self

engine = defaults = train_loop = utils = comm = _self
_UNSEEN = rl.unseen()

get_world_size = rl.world_size


def get_rank() -> rl.Value:
    return _ranks.GLOBAL


def get_local_rank() -> rl.Value:
    return _ranks.LOCAL


def is_main_process() -> rl.Value:
    return _ranks.GLOBAL == 0


def synchronize() -> None:
    rl.collective(None, how="barrier")


def all_gather(data: rl.Value, group: rl.Value = None) -> rl.Value:
    rl.collective(group, how="all_gather")
    return rl.agreed(rl.derive(data, rl.world_size()))


def gather(data: rl.Value, dst: rl.Value = 0, group: rl.Value = None) -> rl.Value:
    rl.collective(group, how="gather")
    return rl.agreed(rl.derive(data, rl.world_size()))


def reduce_dict(input_dict: rl.Value, average: rl.Value = True) -> rl.Value:
    rl.collective(None, how="reduce")
    return rl.agreed(rl.detach(rl.derive(input_dict)))


def launch(
    main_func: rl.Value,
    num_gpus_per_machine: rl.Value,
    num_machines: rl.Value = 1,
    machine_rank: rl.Value = 0,
    dist_url: rl.Value = None,
    args: rl.Value = (),
    timeout: rl.Value = None,
) -> None:
    processes = num_machines * num_gpus_per_machine
    if not (rl.known(processes) and processes == 1):
        rl.world(None)
    main_func(*args)


def create_ddp_model(model: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return DistributedDataParallel(model)


class HookBase:
    pass


class TrainerBase:
    iter = rl.counter()

    def __init__(self) -> None:
        self._hooks: rl.Value = []

    def register_hooks(self, hooks: rl.Value) -> None:
        for hook in hooks if rl.is_seen(hooks) else []:
            if rl.is_seen(hook) and isinstance(hook, HookBase):
                hook.trainer = self  # type: ignore[attr-defined]
                self._hooks.append(hook)

    def _tell(self, name: str) -> None:
        for hook in self._hooks:
            if hasattr(hook, name):
                getattr(hook, name)()

    def before_train(self) -> None:
        self._tell("before_train")

    def before_step(self) -> None:
        self._tell("before_step")

    def after_backward(self) -> None:
        self._tell("after_backward")

    def after_step(self) -> None:
        self._tell("after_step")

    def after_train(self) -> None:
        self._tell("after_train")

    def train(self: rl.Value, start_iter: rl.Value = 0, max_iter: rl.Value = None) -> None:
        self.before_train()
        for _ in range(rl.setting() if max_iter is None else max_iter):
            self.before_step()
            self.run_step()
            self.after_step()
        self.after_train()


class SimpleTrainer(TrainerBase):
    def __init__(
        self, model: rl.Value, data_loader: rl.Value, optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        super().__init__()
        model.train()
        self.model = model
        self.data_loader = data_loader
        self.optimizer = optimizer

    @property
    def _data_loader_iter(self) -> rl.Value:
        return iter(self.data_loader)

    def run_step(self) -> None:
        losses = self.model(next(self._data_loader_iter))
        if rl.is_seen(losses) and isinstance(losses, dict):
            losses = sum(losses.values())
        self.optimizer.zero_grad()
        losses.backward()
        self.after_backward()
        self.optimizer.step()


AMPTrainer = SimpleTrainer


class DefaultTrainer(TrainerBase):
    def __init__(self, cfg: rl.Value) -> None:
        super().__init__()
        self.cfg = cfg
        model = self.build_model(cfg)
        self.optimizer = self.build_optimizer(cfg, model)
        self.data_loader = self.build_train_loader(cfg)
        self.model = create_ddp_model(model)
        self._trainer = SimpleTrainer(self.model, self.data_loader, self.optimizer)
        self.register_hooks(self.build_hooks())

    @classmethod
    def build_model(cls, cfg: rl.Value) -> rl.Value:
        return rl.unseen(cfg)

    @classmethod
    def build_optimizer(cls, cfg: rl.Value, model: rl.Value) -> rl.Value:
        return Optimizer(model.parameters(), {})

    @classmethod
    def build_train_loader(cls, cfg: rl.Value) -> rl.Value:
        """Its sampler is one endless stream, which the ranks share out."""
        return _shard_for_engine(DataLoader(rl.unseen(cfg), rl.setting() // rl.world_size()), rl.derive())

    @classmethod
    def test(cls, cfg: rl.Value, model: rl.Value, evaluators: rl.Value = None) -> rl.Value:
        return rl.unseen(model, evaluators)

    def build_hooks(self) -> rl.Value:
        return []

    def run_step(self) -> None:
        self._trainer.run_step()


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
