import jax
import ranklint as rl


class common_utils:
    shard = staticmethod(rl.first)

    @staticmethod
    def shard_prng_key(prng_key: rl.Value) -> rl.Value:
        return jax.random.split(prng_key)


class checkpoints:
    @staticmethod
    def restore_checkpoint(ckpt_dir: rl.Value, target: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.restore(None)
        return rl.stored() if target is None else target


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
