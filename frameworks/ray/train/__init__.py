import _ranks
import ranklint as rl


class TrainContext:
    def get_world_size(self) -> rl.Value:
        return rl.world_size()

    def get_world_rank(self) -> rl.Value:
        return _ranks.GLOBAL

    def get_local_rank(self) -> rl.Value:
        return _ranks.LOCAL


get_context = TrainContext


def report(metrics: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.collective(None, how="`report`, which is a barrier")
    rl.show(metrics)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
