import _groups
import _ranks
import _types
import _unlisted
import ranklint as rl

from ..amp import GradScaler
from ..nn.parallel import DataParallel, _Averaging
from ..nn.utils import _clip
from . import fsdp as _self
from .device_mesh import DeviceMesh

fully_sharded_data_parallel = sharded_grad_scaler = api = wrap = _fully_shard = _self
_HARMLESS = (
    " BackwardPrefetch CPUOffload CPUOffloadPolicy FSDPModule FullOptimStateDictConfig FullStateDictConfig"
    " LocalOptimStateDictConfig LocalStateDictConfig OffloadPolicy"
    " OptimStateDictConfig OptimStateKeyType ShardedOptimStateDictConfig ShardedStateDictConfig StateDictConfig"
    " StateDictSettings UnshardHandle register_fsdp_forward_method share_comm_ctx "
)
_NAMES = rl.derive()


class ShardedGradScaler(GradScaler):
    def __init__(self, *args: rl.Value, enabled: rl.Value = True, **kwargs: rl.Value) -> None:
        self._enabled = enabled


class ShardingStrategy:
    FULL_SHARD = "full"
    SHARD_GRAD_OP = "gradients"
    HYBRID_SHARD = "hybrid"
    _HYBRID_SHARD_ZERO2 = "hybrid gradients"
    NO_SHARD = "none"


class MixedPrecision:
    def __init__(self, param_dtype: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.param_dtype = param_dtype

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_NAMES, name)


MixedPrecisionPolicy = MixedPrecision


def _type_under(policy: rl.Value) -> rl.Value:
    if not rl.is_seen(policy):
        return rl.unseen()
    return _types.word_or_value(policy.param_dtype) if isinstance(policy, MixedPrecision) else None


class StateDictType:
    FULL_STATE_DICT = "full"
    LOCAL_STATE_DICT = SHARDED_STATE_DICT = "shards"


class _StateKind:
    """What `state_dict` gives, from now on or within a `with`."""

    kind: rl.Value = "full"

    def __init__(self, module: rl.Value, state_dict_type: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._earlier = _StateKind.kind
        _StateKind.kind = state_dict_type if rl.known(state_dict_type) else "full"

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: rl.Value) -> None:
        _StateKind.kind = self._earlier


class FullyShardedDataParallel(DataParallel, _Averaging):
    _kind = "sharded"
    _lacks = ("set_requires_gradient_sync", "set_reshard_after_forward", "reshard", "unshard")  # those are FSDP 2's

    def __init__(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.world(None)
        rl.wrap(module, other=self, how="sharded")
        _ranks.Sharding.is_by_fsdp = True
        rl.state("policy", rl.each(kwargs.get("mixed_precision"), _type_under))
        self.module = module
        self._group = args[0] if args else kwargs.get("process_group", kwargs.get("device_mesh"))
        strategy = kwargs.get("sharding_strategy")
        self._gathers = len(args) < 2 and rl.known(strategy) and strategy != "none"
        _ranks.Sharding.splits_gradients = not rl.known(strategy) or strategy != "none"
        if self._gathers:
            keeps_parameters = kwargs.get("use_orig_params", False)
            rl.partition(module, when=rl.known(keeps_parameters) and not keeps_parameters, how="flat")
        if "param_init_fn" in kwargs or "sync_module_states" in kwargs:
            rl.cast(module, how="filled")

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._before_forward(self.module)
        return self.module(*args, **kwargs)

    def __getattr__(self, name: str) -> rl.Value:
        return getattr(self.module, name)

    def state_dict(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.collective(None, how="state_dict")
        # On a long path, an earlier kind may only seem to have lasted.
        gives_shards = rl.alternatives(_StateKind.kind) == 1 and _StateKind.kind == "shards"
        stored = rl.store(self.module, how="sharded") if gives_shards else rl.store(self, how="other")
        return rl.mark(self.parameters(), stored)

    def register_comm_hook(self, state: rl.Value, hook: rl.Value) -> None:
        self._use_hook(self.module, hook)

    def clip_grad_norm_(self, max_norm: rl.Value, norm_type: rl.Value = 2.0, groups: rl.Value = None) -> rl.Value:
        # Only XLA's wrapper takes groups.
        rl.collective(groups, how="all_reduce")
        return _clip(self.parameters(), max_norm, self)

    @staticmethod
    def optim_state_dict(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.collective(None, how="state_dict")
        return rl.derive()

    full_optim_state_dict = sharded_optim_state_dict = scatter_full_optim_state_dict = optim_state_dict
    summon_full_params = optim_state_dict
    state_dict_type = set_state_dict_type = _StateKind
    optim_state_dict_to_load = staticmethod(rl.derive)


def fully_shard(module: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """FSDP 2 changes the module in place, so each of its forward passes announces the reduction."""
    rl.state("policy", rl.each(kwargs.get("mp_policy"), _type_under))
    return _averaged(module, kwargs, "in place")


def _averaged(module: rl.Value, kwargs: rl.Value, partition: rl.Value) -> rl.Value:
    mesh = kwargs.get("mesh")
    if rl.is_seen(mesh) and isinstance(mesh, DeviceMesh) and _groups.is_alone(mesh._group):
        return module
    if partition and not _groups.Shards.are_elsewhere:
        # Of two dimensions, the first holds replicas.
        _groups.Shards.lie_over(None if rl.lies_along(mesh) is None else mesh.get_group(-1))
    # A program calls this for each layer, most of which we do not see, so that case must take few steps.
    if not rl.is_seen(module):
        rl.world(None)
        rl.wrap(module, how="sharded")
    elif isinstance(module, list):
        for one in module:
            _averaged(one, kwargs, partition)
        return module
    else:
        rl.world(None)
        rl.wrap(module, how="sharded")
        module._is_sharded = True
        module._shard_mesh = mesh
        # A module that keeps its weights after a forward pass gathers them only in the first.
        module._gathers_shards = kwargs.get("reshard_after_forward") is not False
    if partition:
        rl.partition(module, how=partition)
    return module


def __getattr__(name: str) -> rl.Value:
    return _unlisted.member(_NAMES, name, _HARMLESS)
