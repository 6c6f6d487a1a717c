"""What a method probably does when we cannot see its object: a tensor, or a model or an optimizer from unseen code."""

import ranklint as rl
from tensorflow import data, distribute


class Shape:
    def __init__(self, tensor):
        self._tensor = tensor

    def __getitem__(self, index):
        if rl.known(index) and index == 0:
            return rl.first_axis(self._tensor)
        if rl.known(index) and index == -1:
            return rl.last_axis(self._tensor)
        if rl.is_seen(index) and isinstance(index, list) and index.stop is None and index.start == 1:
            return rl.last_axis(self._tensor)
        return count_in(self._tensor)

    def as_list(self):
        return self


def count_in(tensor):
    """A number that depends on the tensor's size."""
    return rl.derive(rl.first_axis(tensor))


class Opaque:
    def _assigned(self, name, value):
        """Called for `tensor.name = value`. Returns whether that is all there is to it."""
        if name == "requires_grad" and rl.has_parameters(self):
            rl.freeze(None, self, when=not value)
        return name in ("data", "grad", "requires_grad")

    # Tensors

    def _same(self, *args, **kwargs):
        return self

    def _moved(self, *args, **kwargs):
        return rl.as_array(self)

    to = cuda = cpu = _moved
    float = half = double = bfloat16 = long = type = type_as = astype = contiguous = _same
    view = reshape = squeeze = flatten = clamp = clip = neg = _same

    def _detached(self, *args, **kwargs):
        return rl.detach(self)

    detach = _detached

    def item(self, *args, **kwargs):
        return rl.detach(rl.read(self))

    numpy = tolist = item

    def isnan(self):
        return rl.verdict(self)

    isinf = isfinite = isnan

    def any(self, *args, **kwargs):
        return rl.detach(self) if rl.is_tensor(self) else rl.derive(self)

    all = any

    def copy_(self, source, *args, **kwargs):
        return self if rl.has_parameters(self) or rl.has_gradients(self) else rl.replace(self, rl.derive(source))

    def wait(self, *args, **kwargs):
        rl.wait(None)
        return rl.unseen(self)

    synchronize = wait

    def _unknown_reduction(self, *args, **kwargs):
        return rl.unknown_reduction(self)

    norm = max = min = amax = amin = std = var = prod = logsumexp = median = trace = dot = _unknown_reduction

    def clone(self, *args, **kwargs):
        return rl.clone(self)

    def mean(self, dim=None, *args, axis=None, **kwargs):
        return rl.mean(self, dim if axis is None else axis)

    def sum(self, dim=None, *args, axis=None, **kwargs):
        return rl.total(self, dim if axis is None else axis)

    def mul(self, other):
        return self * other

    def div(self, other, **kwargs):
        return self / other

    def add(self, other=None, *args, **kwargs):
        return self + other if rl.is_tensor(self) else rl.unseen(self, other, *args, **kwargs)

    def mul_(self, other):
        return rl.replace(self, self * other)

    def div_(self, other, **kwargs):
        return rl.replace(self, self / other)

    def add_(self, other, *args, **kwargs):
        return self if rl.has_parameters(self) or rl.has_gradients(self) else rl.replace(self, self + other)

    def size(self, dim=None):
        if not rl.is_tensor(self):
            return rl.derive(self)
        return Shape(self) if dim is None else Shape(self)[dim]

    def numel(self):
        return count_in(self)

    nelement = dim = numel

    @property
    def shape(self):
        return Shape(self) if rl.is_tensor(self) else rl.member(self, "shape")

    @property
    def data(self):
        return rl.detach(self) if rl.is_tensor(self) else rl.member(self, "data")

    @property
    def grad(self):
        return rl.gradients_held_by(self) if rl.has_parameters(self) else rl.member(self, "grad")

    @property
    def device(self):
        return rl.derive()

    dtype = weight = bias = device

    def backward(self, *args, **kwargs):
        if rl.is_tensor(self) and not args:
            rl.backward(None, self)
        else:
            # An engine's method, or a gradient that is handed in: either way the scale is not ours to know.
            rl.backward(None, rl.opaque_output(self, args))
            rl.unseen(self, *args)

    def register_hook(self, hook):
        if rl.has_parameters(self):
            rl.reduce(None, self, how="other")

    register_post_accumulate_grad_hook = register_hook

    # Models

    def train(self, mode=True, *args, **kwargs):
        if args or kwargs or not rl.is_seen(mode) or not isinstance(mode, bool):
            # A trainer's method of the same name.
            rl.unseen(self, mode, *args, **kwargs)
        else:
            rl.set_mode(self, when=mode)
        return self

    def eval(self, *args, **kwargs):
        if args or kwargs:
            return rl.unseen(self, *args, **kwargs)
        rl.set_mode(self, when=False)
        return self

    @property
    def training(self):
        return rl.is_training(self) if rl.is_tracked(self) else rl.member(self, "training")

    def forward(self, *args, **kwargs):
        return self(*args, **kwargs)

    def parameters(self, *args, **kwargs):
        return rl.parameters(self)

    named_parameters = parameters

    @property
    def trainable_variables(self):
        # So it is a Keras model, whose mode each call decides anew.
        rl.set_mode(self, when=rl.setting())
        return rl.parameters(self)

    trainable_weights = trainable_variables

    def state_dict(self, *args, **kwargs):
        return rl.parameters(self) if rl.is_tracked(self) else rl.derive()

    def load_state_dict(self, *args, **kwargs):
        rl.load(self)

    def requires_grad_(self, requires_grad=True):
        if rl.has_parameters(self):
            rl.freeze(None, self, when=not requires_grad)
        elif not rl.is_tensor(self):
            rl.freeze(self, when=not requires_grad)
        return self

    # Optimizers

    def zero_grad(self, *args, **kwargs):
        pass

    def step(self, *args, **kwargs):
        if not args and not kwargs and rl.is_named(self, "opt"):
            rl.step(self)
            return None
        return rl.unseen(self, *args, **kwargs)

    def apply_gradients(self, grads_and_vars, *args, **kwargs):
        # An unseen optimizer with options may well skip the sum over replicas.
        distribute.apply_gradients(self, grads_and_vars, summed=not kwargs)

    # tf.data and tf.distribute

    def batch(self, batch_size=None, *args, **kwargs):
        return data.Dataset(batch_size)

    padded_batch = batch

    def run(self, *args, **kwargs):
        if rl.is_named(self, "strat"):
            return distribute.MirroredStrategy().run(*args, **kwargs)
        return rl.unseen(self, *args, **kwargs)

    experimental_run_v2 = run

    def experimental_distribute_dataset(self, dataset, *args, **kwargs):
        return distribute.MirroredStrategy().experimental_distribute_dataset(dataset)

    # Settings and logs

    def get(self, key=None, *args, **kwargs):
        return rl.member(self, key)

    def info(self, *args, **kwargs):
        rl.show(args)

    add_scalar = debug = info
