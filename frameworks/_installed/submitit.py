"""Slurm runs the submitted task once on each rank."""

import _ranks
import ranklint as rl


class AutoExecutor:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def submit(self, fn: rl.Value, /, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.derive(fn(*args, **kwargs))


SlurmExecutor = LocalExecutor = AutoExecutor


class JobEnvironment:
    def __init__(self) -> None:
        self.global_rank = _ranks.GLOBAL
        self.local_rank = _ranks.LOCAL
        self.num_tasks = rl.world_size()
