"""DeepSpeed's engine averages, divides for accumulation, scales, clips, steps and clears by itself."""

import _backward
import _ranks
import ranklint as rl
from torch import cuda
from torch import distributed as comm
from torch.nn.parallel import DataParallel
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import DataLoader, _shard_for_engine


def get_accelerator() -> rl.Value:
    return cuda


class accelerator:
    get_accelerator = staticmethod(get_accelerator)


def init_distributed(*args: rl.Value, **kwargs: rl.Value) -> None:
    rl.world(None, how="group")


def _gathers_to_save(config: rl.Value) -> rl.Value:
    """Whether the settings, be they a dict or the path of a file, surely have ZeRO shard the weights."""
    if rl.known(config) and isinstance(config, str):
        return rl.default_of(rl.loaded(rl.file_at(config), "json")["zero_optimization"]["stage"]) == 3
    zero = config.get("zero_optimization") if rl.is_seen(config) and isinstance(config, dict) else None
    return rl.is_seen(zero) and isinstance(zero, dict) and rl.known(zero.get("stage")) and zero.get("stage") == 3


class _Zero:
    @staticmethod
    def GatheredParameters(
        params: rl.Value, modifier_rank: rl.Value = None, fwd_module: rl.Value = None, enabled: rl.Value = True
    ) -> rl.Value:
        if enabled and not _ranks.Sharding.is_by_fsdp:
            rl.collective(None, how="`GatheredParameters`, which gathers the shards")
        return rl.derive()

    def __getattr__(self, name: str) -> rl.Value:
        return rl.unseen()


zero = _Zero()


class _Utilities:
    @staticmethod
    def RepeatingLoader(loader: rl.Value) -> rl.Value:
        while True:
            yield from loader

    def __getattr__(self, name: str) -> rl.Value:
        return rl.unseen()


utils = _Utilities()


class DeepSpeedEngine(DataParallel):
    _schedule: rl.Value = None  # behind a function

    def __init__(self, model: rl.Value, optimizer: rl.Value, config: rl.Value) -> None:
        rl.wrap(model, other=self, how="engine")
        self.module = model
        self.optimizer = optimizer
        self.global_rank = _ranks.GLOBAL
        self.local_rank = _ranks.LOCAL
        self.world_size = rl.world_size()
        self._passes = rl.setting()
        self._is_sharded = _gathers_to_save(config)
        if self._is_sharded and rl.is_seen(model):
            model._gathers_in_forward = True
        if rl.is_seen(config) and isinstance(config, dict):
            self._passes = config.get("gradient_accumulation_steps", self._passes)
        rl.state("engine", "DeepSpeed")
        rl.state("passes", self._passes)
        rl.state("precision", rl.derive())

    def __getattr__(self, name: str) -> rl.Value:
        return getattr(self.module, name)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.recording():
            _backward.Hooked.engine = self
        elif self._is_sharded:
            rl.collective(None, how="forward pass, which gathers the shards")
        return self.module(*args, **kwargs)

    def _take(self, loss: rl.Value, scale_wrt_gas: rl.Value = True) -> rl.Value:
        _backward.Hooked.engine = None
        rl.collective(None, how="backward")
        rl.reduce(self.module, how="wrapper")
        divides = scale_wrt_gas and not (rl.known(self._passes) and self._passes == 1)
        return rl.per_accumulation(loss, self._passes) if divides else loss

    def gradient_accumulation_steps(self) -> rl.Value:
        return self._passes

    def backward(
        self, loss: rl.Value, retain_graph: rl.Value = False, scale_wrt_gas: rl.Value = True, **kwargs: rl.Value
    ) -> rl.Value:
        loss = rl.as_loss(loss)
        rl.backward(None, self._take(loss, scale_wrt_gas))
        return loss

    def step(self, lr_kwargs: rl.Value = None) -> None:
        rl.step(self)
        rl.clear(self.module)
        if self._schedule is not None:
            rl.advance(self._schedule(), how="engine")

    def train_batch(self, data_iter: rl.Value = None) -> rl.Value:
        """A pipeline's engine draws the batches and makes the whole step. The loss is that of all ranks."""
        self.module.train()
        batch = rl.unseen(self) if data_iter is None else next(data_iter)
        self.backward(rl.opaque_output(self(batch)))
        self.step()
        return rl.agreed(rl.unseen())

    def eval_batch(self, data_iter: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self.module.eval()
        rl.collective(None, how="`eval_batch`")
        return rl.agreed(rl.unseen(data_iter))

    def save_checkpoint(self, save_dir: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.collective(None, how="`save_checkpoint`, which holds a barrier")
        rl.save(None, amount=rl.text(save_dir, args[0] if args else kwargs.get("tag")), how="sharded")
        rl.store(None)
        return rl.derive()

    def load_checkpoint(self, load_dir: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.load(self.module)
        rl.restore(None)
        return rl.derive(), rl.setting()

    def is_gradient_accumulation_boundary(self) -> rl.Value:
        return rl.counter()

    def save_16bit_model(self, save_dir: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if self._is_sharded or rl.launched_with("ZERO_3"):
            rl.collective(None, how="`save_16bit_model`, which gathers the shards")
        return rl.derive()

    save_fp16_model = save_16bit_model
    no_sync = get_lr = get_global_grad_norm = staticmethod(rl.derive)
    train_micro_batch_size_per_gpu = train_batch_size = bfloat16_enabled = fp16_enabled = staticmethod(rl.setting)


def initialize(
    args: rl.Value = None,
    model: rl.Value = None,
    optimizer: rl.Value = None,
    model_parameters: rl.Value = None,
    training_data: rl.Value = None,
    lr_scheduler: rl.Value = None,
    *others: rl.Value,
    **kwargs: rl.Value,
) -> rl.Value:
    # On one GPU it serves for offloading.
    rl.world(None, how="optional")
    init_distributed()
    # The settings may name a scheduler, and the engine's optimizer is a wrapper that clears by itself.
    optimizer = rl.unseen(optimizer)
    engine = DeepSpeedEngine(model, optimizer, kwargs.get("config", kwargs.get("config_params")))
    rl.optimize(engine, rl.parameters(model) if model_parameters is None else model_parameters)
    loader = None if training_data is None else _shard_for_engine(DataLoader(training_data, rl.unseen()), engine)
    # Its own sampler shuffles, but by an epoch that the program would have to set.
    if loader is not None:
        rl.state("shuffled", rl.derive(), of=loader)
    if rl.is_closed(lr_scheduler) and isinstance(lr_scheduler, LRScheduler):
        engine._schedule = lambda: lr_scheduler
        return engine, optimizer, loader, lr_scheduler
    return engine, optimizer, loader, rl.unseen(lr_scheduler)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
