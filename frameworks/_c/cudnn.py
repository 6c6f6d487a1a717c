"""cuDNN's layers that have a mode. A layer is known by its weights, or for dropout by its descriptor."""

import ranklint as rl


def _forward(layer: rl.Value, training: bool, x: rl.Value, y: rl.Value) -> None:
    rl.c_layer_forward(layer, training)
    rl.c_write(rl.c_element(y, rl.counter(), True), rl.c_unknown(x, layer))


def cudnnBatchNormalizationForwardTraining(*args: rl.Value) -> None:
    _forward(args[9], True, args[5], args[7])


def cudnnBatchNormalizationForwardInference(*args: rl.Value) -> None:
    _forward(args[9], False, args[5], args[7])


def cudnnBatchNormalizationBackward(*args: rl.Value) -> None:
    rl.c_layer_backward(args[13], args[7], args[9])
    for result in (args[11], args[14], args[15]):
        rl.c_compute(result, args[7], args[9], args[13])


def cudnnRNNForwardTraining(*args: rl.Value) -> None:
    _forward(args[10], True, args[4], args[12])


def cudnnRNNForwardInference(*args: rl.Value) -> None:
    _forward(args[10], False, args[4], args[12])


def cudnnCreateDropoutDescriptor(descriptor: rl.Value) -> None:
    rl.c_write(descriptor, rl.c_cell("dropout"))


def cudnnDropoutForward(*args: rl.Value) -> None:
    _forward(args[1], True, args[3], args[5])


def cudnnDropoutBackward(*args: rl.Value) -> None:
    rl.c_layer_backward(args[1], args[3])
    rl.c_compute(args[5], args[3])
