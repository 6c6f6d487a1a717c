import jax
import ranklint as rl
from jax.random import _drawn_with


def _with_draws(args: rl.Value, keys: rl.Value) -> rl.Value:
    """The arguments of a pass, and what it draws from its keys. Flax folds each stream's name into its key."""
    if not rl.is_seen(keys) or not isinstance(keys, dict):
        return args
    return (*args, *[_drawn_with(key, name == "dropout") for name, key in keys.items() if name != "params"])


class Module:
    _mode_word = "Dropout|BatchNorm"
    _uses_mode = None

    def init(self, rngs: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        jax._note_new_weights()
        return rl.derive(rl.chance_of(rngs))

    def apply(self, variables: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        args = _with_draws(args, kwargs.get("rngs"))
        training = (
            not kwargs["deterministic"] if "deterministic" in kwargs else kwargs.get("train", kwargs.get("training"))
        )
        if training is None:
            rl.set_mode(self, when=rl.setting(), how="unknown")
        else:
            rl.set_mode(self, when=training, how="argument")
        output = rl.forward(self, None, variables, *args)
        return output if rl.is_live(rl.derive(variables)) else rl.derive(rl.detach(output))


def __getattr__(name: str) -> rl.Value:
    return rl.derive() if name == name.lower() else Module
