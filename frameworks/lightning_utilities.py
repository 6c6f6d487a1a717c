import _ranks
import lightning_utilities as _self
import ranklint as rl

core = rank_zero = _self
rank_zero_only = _ranks.on_first_rank


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
