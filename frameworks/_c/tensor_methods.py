"""The methods that LibTorch's tensors and options have beyond those in `_opaque.py`, and those of its modules."""

import ranklint as rl

value = data_ptr = mutable_data_ptr = const_data_ptr = get = ptr = toType = contiguous = to = rl.first


def data(tensor: rl.Value) -> rl.Value:
    return rl.detach(tensor)


def grad(tensor: rl.Value) -> rl.Value:
    return rl.gradients_held_by(tensor) if rl.has_parameters(tensor) else rl.derive(tensor)


mutable_grad = grad


def defined(tensor: rl.Value) -> bool:
    return True


def indexed(container: rl.Value, index: rl.Value) -> rl.Value:
    return container if rl.is_tensor(container) else rl.derive(container)


def called(function: rl.Value, *args: rl.Value) -> rl.Value:
    return rl.samples(args) if rl.is_tensor(rl.derive(args)) else rl.c_unknown(function, *args)


forward = called
