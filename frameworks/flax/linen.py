import jax
import ranklint as rl


class Module:
    def init(self, rngs: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if jax._Program.mapped is not None:
            jax._Program.is_ensemble = True
        return rl.derive(rngs)

    def apply(self, variables: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        keys: rl.Value = kwargs.get("rngs")
        if rl.is_seen(keys) and isinstance(keys, dict) and "dropout" in keys:
            args = (*args, rl.sample(keys["dropout"], keys["dropout"]))
        return rl.opaque_output(variables, args) if rl.is_live(rl.derive(variables)) else rl.derive(variables, args)


def __getattr__(name: str) -> rl.Value:
    return rl.derive() if name == name.lower() else Module
