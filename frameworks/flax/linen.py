import jax
import ranklint as rl


def _with_dropout(args: rl.Value, keys: rl.Value) -> rl.Value:
    """The arguments of a pass, and what it draws from its dropout key."""
    if rl.is_seen(keys) and isinstance(keys, dict) and "dropout" in keys:
        return (*args, rl.sample(keys["dropout"], keys["dropout"]))
    return args


class Module:
    _mode_word = "Dropout|BatchNorm"
    _uses_mode = None

    def init(self, rngs: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if jax._Program.mapped is not None:
            jax._Program.is_ensemble = True
        return rl.derive(rngs)

    def apply(self, variables: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        args = _with_dropout(args, kwargs.get("rngs"))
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
