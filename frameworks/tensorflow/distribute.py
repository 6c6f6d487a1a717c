import ranklint as rl

from . import distribute as experimental
from .data import Dataset


class ReduceOp:
    SUM = "sum"
    MEAN = "mean"


class _Current:
    scope = None  # the strategy whose scope we are in
    replicated = False  # whether we are in a step that runs on several replicas
    strategy: rl.Value = None  # that runs this step, if we saw it being made
    expects_reduction = False  # whether several processes train together with no strategy


class _Scope:
    def __init__(self, strategy: rl.Value) -> None:
        self._strategy = strategy

    def __enter__(self) -> None:
        self._outer = _Current.scope
        _Current.scope = self._strategy

    def __exit__(self, *exception: rl.Value) -> None:
        _Current.scope = self._outer


class InputContext:
    num_replicas_in_sync = num_input_pipelines = rl.world_size()
    input_pipeline_id = rl.new_rank()

    def get_per_replica_batch_size(self, global_batch_size: rl.Value) -> rl.Value:
        return global_batch_size / rl.world_size()


class OneDeviceStrategy:
    _replicates = False
    _is_seen = False
    num_replicas_in_sync = 1

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def scope(self) -> rl.Value:
        return _Scope(self)

    def run(self, fn: rl.Value, args: rl.Value = (), kwargs: rl.Value = None, options: rl.Value = None) -> rl.Value:
        outer = _Current.replicated
        _Current.replicated = self._replicates
        _Current.strategy = self if self._is_seen else None
        with self.scope():
            result = fn(*args, **(kwargs or {}))
        _Current.replicated = outer
        return result

    experimental_run_v2 = run

    def reduce(self, reduce_op: rl.Value, value: rl.Value, axis: rl.Value = None) -> rl.Value:
        return value

    def experimental_distribute_dataset(self, dataset: rl.Value, options: rl.Value = None) -> rl.Value:
        if not rl.is_seen(dataset) or not isinstance(dataset, Dataset):
            return Dataset()
        if rl.known(dataset._batch_size) and dataset._batch_size is None:
            return Dataset()
        distributed = Dataset(dataset._batch_size / self.num_replicas_in_sync)
        distributed._reshuffles = dataset._reshuffles
        if dataset._shards_itself:
            rl.state("split", True, of=distributed)
        return distributed

    def distribute_datasets_from_function(self, dataset_fn: rl.Value, options: rl.Value = None) -> rl.Value:
        dataset = dataset_fn(InputContext())
        return dataset if rl.is_seen(dataset) else Dataset()

    experimental_distribute_datasets_from_function = distribute_datasets_from_function

    def gather(self, value: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.derive(value, rl.world_size())

    experimental_local_results = unwrap = gather


class MirroredStrategy(OneDeviceStrategy):
    _replicates = _is_seen = True
    num_replicas_in_sync = rl.world_size()

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.world(None, how="devices")

    def reduce(self, reduce_op: rl.Value, value: rl.Value, axis: rl.Value = None) -> rl.Value:
        return _reduced(reduce_op, value) if axis is None else self.gather(value)


class MultiWorkerMirroredStrategy(MirroredStrategy):
    def experimental_distribute_dataset(self, dataset: rl.Value, options: rl.Value = None) -> rl.Value:
        if rl.is_seen(dataset) and isinstance(dataset, Dataset) and dataset._shards_itself:
            rl.shard(None, dataset, how="automatic")
        return super().experimental_distribute_dataset(dataset)


class _UnseenStrategy(MirroredStrategy):
    _is_seen = False


TPUStrategy = CentralStorageStrategy = MirroredStrategy
_DEFAULT = OneDeviceStrategy()


def _reduced(reduce_op: rl.Value, value: rl.Value) -> rl.Value:
    return rl.across_ranks(value, reduce_op.lower() if rl.known(reduce_op) else "other")


def get_strategy() -> rl.Value:
    if _Current.scope is None:
        return _DEFAULT
    return _Current.scope if rl.is_seen(_Current.scope) else _UnseenStrategy()


def experimental_set_strategy(strategy: rl.Value) -> None:
    _Current.scope = strategy


def has_strategy() -> rl.Value:
    return _Current.scope is not None


class ReplicaContext:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.strategy = get_strategy()
        self.num_replicas_in_sync = self.strategy.num_replicas_in_sync
        self.replica_id_in_sync_group = rl.new_rank()

    def all_reduce(self, reduce_op: rl.Value, value: rl.Value, options: rl.Value = None) -> rl.Value:
        if not _Current.replicated:
            return value
        if rl.has_gradients(value):
            return _reduced(reduce_op, value)
        if not rl.known(reduce_op) or not rl.is_tensor(value):
            return self.all_gather(value)
        if not rl.is_live(value):
            return _reduced(reduce_op, value)
        # The tape sees this reduction, so each replica gets the gradients of all.
        return rl.multiply(value, rl.world_size(), implicit=True) if reduce_op.lower() == "sum" else value

    def all_gather(self, value: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.derive(value, rl.world_size())


get_replica_context = ReplicaContext


def apply_gradients(
    optimizer: rl.Value, grads_and_vars: rl.Value, summed: rl.Value = True, family: rl.Value = ""
) -> None:
    """What every optimizer does in a replica's step: it sums the replicas' gradients."""
    rl.state("framework", "TensorFlow")
    if not _Current.replicated:
        if _Current.expects_reduction:
            for gradient, _ in grads_and_vars:
                rl.write_back(gradient)
            rl.reduce(None, how="expected")
        rl.step(optimizer, how=family)
        return
    for gradient, _ in grads_and_vars:
        if summed:
            rl.step(optimizer, rl.across_ranks(gradient, "sum"), other=_Current.strategy, how=family)
        elif rl.has_world_size(gradient) and family:
            rl.step(optimizer, gradient, how=family)
