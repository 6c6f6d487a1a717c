"""Enough of Accelerate to know that it synchronises, shards and reshuffles what it has prepared."""

import ranklint as rl
from torch.utils.data import DataLoader


class Accelerator:
    def __init__(
        self, *args: rl.Value, split_batches: rl.Value = False, dataloader_config: rl.Value = None, **kwargs: rl.Value
    ) -> None:
        rl.world(None)
        self._may_split_batches = split_batches or dataloader_config is not None
        self.num_processes = rl.world_size()
        self.process_index = self.local_process_index = rl.new_rank()
        self.is_main_process = self.is_local_main_process = self.process_index == 0

    def prepare(self, *objects: rl.Value, **kwargs: rl.Value) -> rl.Value:
        for prepared in objects:
            rl.wrap(prepared, other=self, how="engine")
            if rl.is_seen(prepared) and isinstance(prepared, DataLoader):
                rl.shard(prepared)
            if self._may_split_batches and rl.is_seen(prepared) and isinstance(prepared, DataLoader):
                prepared.batch_sampler.batch_size = None
        return objects[0] if len(objects) == 1 else objects

    prepare_model = prepare_optimizer = prepare_data_loader = prepare_scheduler = prepare

    def unwrap_model(self, model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return model

    def backward(self, loss: rl.Value, **kwargs: rl.Value) -> None:
        rl.collective(None, how="backward")
        rl.reduce(None, how="wrapper")
        rl.backward(None, loss)

    def gather(self, tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.collective(None, how="gather")
        return rl.agreed(rl.derive(tensor, rl.world_size()))

    def wait_for_everyone(self) -> None:
        rl.collective(None, how="barrier")

    gather_for_metrics = reduce = pad_across_processes = gather
    print = log = staticmethod(rl.show)

    def accumulate(self, *models: rl.Value) -> rl.Value:
        return rl.derive()

    no_sync = get_state_dict = accumulate


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
