import ranklint as rl

from . import autograd as _self

function = grad_mode = variable = _self


class _GradMode:
    def __init__(self, enabled: rl.Value) -> None:
        self._enabled = enabled

    def __enter__(self) -> None:
        self._before = rl.recording()
        rl.set_recording(self._enabled)

    def __exit__(self, *exception: rl.Value) -> None:
        rl.set_recording(self._before)

    def __call__(self, orig_func: rl.Value) -> rl.Value:
        def decorated(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            with _GradMode(self._enabled):
                return orig_func(*args, **kwargs)

        return decorated


def no_grad(orig_func: rl.Value = None) -> rl.Value:
    return _GradMode(False) if orig_func is None else _GradMode(False)(orig_func)


def enable_grad(orig_func: rl.Value = None) -> rl.Value:
    return _GradMode(True) if orig_func is None else _GradMode(True)(orig_func)


def inference_mode(mode: rl.Value = True) -> rl.Value:
    return no_grad(mode) if rl.is_seen(mode) and callable(mode) else _GradMode(not mode and rl.recording())


class set_grad_enabled(_GradMode):
    """Takes effect at once, with or without a `with`."""

    def __init__(self, mode: rl.Value) -> None:
        self._enabled = mode
        super().__enter__()

    def __enter__(self) -> None:
        pass

    def __call__(self, orig_func: rl.Value) -> rl.Value:
        self.__exit__()
        return super().__call__(orig_func)


def Variable(data: rl.Value, *args: rl.Value, volatile: rl.Value = False, **kwargs: rl.Value) -> rl.Value:
    return data


def backward(tensors: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.backward(None, rl.opaque_output(tensors) if args or kwargs else rl.gather(tensors), how="accumulates")


def grad(outputs: rl.Value, inputs: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.backward(None, rl.opaque_output(outputs), how="ask")
    if rl.has_parameters(inputs) and not rl.is_activation(inputs) and not args and "create_graph" not in kwargs:
        return rl.own_copy(rl.gradients_held_by(rl.derive()))
    return rl.opaque_output(outputs)


class Function:
    @classmethod
    def apply(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # Its own `backward` may scale or reduce the gradient, so no loss that passes through it has a known scale.
        crosses_ranks = rl.mentions(cls, "dist|world|reduce|gather|scatter|group|comm|xm.|hvd.")
        result = rl.derive(args, rl.world_size() if crosses_ranks else None)
        exchanges = rl.mentions(cls, "all_gather|all_reduce|group=")
        return rl.agreed(rl.across_ranks(result, "other")) if exchanges else result


class functional:
    @staticmethod
    def jvp(func: rl.Value, inputs: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        result = func(*inputs) if rl.is_seen(inputs) and isinstance(inputs, tuple) else func(inputs)
        return result, rl.opaque_output(result)
