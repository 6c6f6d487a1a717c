import jax
import ranklint as rl


class common_utils:
    shard = staticmethod(rl.first)
    shard_prng_key = staticmethod(jax.random.split)


class checkpoints:
    @staticmethod
    def restore_checkpoint(ckpt_dir: rl.Value, target: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.restore(None)
        return rl.stored() if target is None else target


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
