"""Optax. A chain of transformations is taken for the optimizer in it."""

import jax
import optax as _self
import ranklint as rl

losses = schedules = transforms = _self


class GradientTransformation:
    def __init__(self, learning_rate: rl.Value = None, family: rl.Value = "") -> None:
        self._rate = learning_rate
        self._family = family
        rl.state("rate", learning_rate, of=self)

    def init(self, params: rl.Value) -> rl.Value:
        rl.sample(None, how="start")
        return rl.derive()

    def update(
        self, updates: rl.Value, state: rl.Value = None, params: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        if self._rate is not None:
            is_schedule = rl.is_seen(self._rate) and callable(self._rate)
            rl.rate(self, amount=self._rate(rl.counter()) if is_schedule else self._rate)
        return jax._updates_and_state(self, updates, self._family)


def constant_schedule(value: rl.Value) -> rl.Value:
    return lambda count: value


def _schedule(shape: rl.Value, rate: rl.Value, length: rl.Value, *others: rl.Value) -> rl.Value:
    schedule = rl.derive(rate, length, others)
    rl.state("schedule", shape, of=schedule)
    rl.state("schedule rate", rate, of=schedule)
    rl.state("schedule steps", length, of=schedule)
    return schedule


def cosine_decay_schedule(init_value: rl.Value, decay_steps: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _schedule("cosine", init_value, decay_steps, args, kwargs)


def warmup_cosine_decay_schedule(
    init_value: rl.Value,
    peak_value: rl.Value,
    warmup_steps: rl.Value,
    decay_steps: rl.Value,
    *args: rl.Value,
    **kwargs: rl.Value,
) -> rl.Value:
    return _schedule("warm-up and cosine", peak_value, decay_steps, init_value, warmup_steps, args, kwargs)


def clip_by_global_norm(max_norm: rl.Value) -> rl.Value:
    rl.state("clip", max_norm)
    clip = rl.derive(max_norm)
    clip._clips = True
    return clip


def _named(name: str, family: str) -> rl.Value:
    def make(learning_rate: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        optimizer = GradientTransformation(learning_rate, family)
        rl.state("optimizer", name, of=optimizer)
        return optimizer

    return make


sgd = _named("SGD", "sgd")
adam = _named("Adam", "adaptive")
adamw = _named("AdamW", "adaptive")
adamax = _named("Adamax", "adaptive")
adagrad = _named("Adagrad", "adaptive")
adadelta = _named("Adadelta", "adaptive")
adafactor = _named("Adafactor", "adaptive")
rmsprop = _named("RMSprop", "adaptive")
lamb = _named("LAMB", "adaptive")
lars = _named("LARS", "adaptive")
lion = _named("Lion", "adaptive")
radam = _named("RAdam", "adaptive")
nadam = _named("NAdam", "adaptive")


def scale_by_schedule(step_size_fn: rl.Value) -> rl.Value:
    rl.state("rescales", True)
    return rl.derive(step_size_fn)


def scale(step_size: rl.Value) -> rl.Value:
    return scale_by_schedule(step_size)


def stateless(f: rl.Value) -> rl.Value:
    if rl.mentions(f, "pmean|psum"):
        rl.reduce(None, how="other")
    return rl.derive()


def _clips_an_update(steps: rl.Value) -> rl.Value:
    if not rl.known(len(steps)) or len(steps) < 2 or rl.is_seen(steps[-1]) or not rl.known(steps[-1]._clips):
        return False
    return rl.is_seen(steps[0]) and isinstance(steps[0], GradientTransformation) and steps[0]._family != ""


def chain(*args: rl.Value) -> rl.Value:
    if _clips_an_update(args):
        rl.hazard(None, how="update")
    for transformation in args:
        if rl.has_world_size(transformation):
            return GradientTransformation(rl.derive(rl.world_size()))
    for transformation in args:
        if rl.is_seen(transformation) and isinstance(transformation, GradientTransformation):
            return transformation
    return GradientTransformation()


def MultiSteps(opt: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.state("passes", args[0] if args else kwargs.get("every_k_schedule"))
    rl.state("divides", kwargs.get("use_grad_mean", True))
    return chain(opt)


def apply_updates(params: rl.Value, updates: rl.Value) -> rl.Value:
    return params


def softmax_cross_entropy(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.score(None, args)
    return rl.sample_losses(args, kwargs)


softmax_cross_entropy_with_integer_labels = sigmoid_binary_cross_entropy = softmax_cross_entropy
l2_loss = squared_error = huber_loss = softmax_cross_entropy
