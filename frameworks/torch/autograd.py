import ranklint as rl


class _GradMode:
    def __init__(self, enabled):
        self._enabled = enabled

    def __enter__(self):
        self._before = rl.recording()
        rl.set_recording(self._enabled)

    def __exit__(self, *exception):
        rl.set_recording(self._before)

    def __call__(self, function):
        def decorated(*args, **kwargs):
            with _GradMode(self._enabled):
                return function(*args, **kwargs)

        return decorated


def no_grad(function=None):
    return _GradMode(False) if function is None else _GradMode(False)(function)


def enable_grad(function=None):
    return _GradMode(True) if function is None else _GradMode(True)(function)


def inference_mode(mode=True):
    return no_grad(mode) if rl.is_seen(mode) and callable(mode) else _GradMode(not mode and rl.recording())


class set_grad_enabled(_GradMode):
    """Takes effect at once, with or without a `with`."""

    def __init__(self, mode):
        self._enabled = mode
        super().__enter__()

    def __enter__(self):
        pass

    def __call__(self, function):
        self.__exit__()
        return super().__call__(function)


def Variable(data, *args, volatile=False, **kwargs):
    return data


def backward(tensors, *args, **kwargs):
    rl.backward(None, rl.opaque_output(tensors) if args or kwargs else rl.gather(tensors))


def grad(outputs, inputs, *args, **kwargs):
    rl.backward(None, rl.opaque_output(outputs))
    return rl.opaque_output(outputs)


class Function:
    @classmethod
    def apply(cls, *args, **kwargs):
        # Its own `backward` may scale or reduce the gradient, so no loss that passes through it has a known scale.
        return rl.derive(args, rl.world_size())
