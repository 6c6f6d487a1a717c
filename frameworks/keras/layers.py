import ranklint as rl
from tensorflow import distribute

_WITH_DROPOUT_OPTION = ("LSTM", "GRU", "SimpleRNN", "MultiHeadAttention", "Attention")


class Weights:
    seed = None  # TensorFlow's global one


class Precision:
    is_float16: rl.Value = False  # by the global policy
    is_scaled = False  # some loss has been multiplied by a loss scale
    awaits_unscaling: rl.Value = False


def Input(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.samples()


class Layer:
    _mode_word = "if training"
    _is_built = False
    _width: rl.Value = None

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def build(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def _make_variables(self) -> None:
        """Called by a model that has them from now on."""
        if not self._is_built:
            self._is_built = True
            rl.initialize(self, other=distribute._Current.scope, amount=Weights.seed, how="variables")

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # The outermost call sets the mode, and Keras hands it down.
        if not rl.in_forward():
            training = kwargs.get("training")
            if training is not None:
                rl.set_mode(self, when=training, how="argument")
            elif len(args) > 1 or rl.mentions(self, "training=True"):
                rl.set_mode(self, when=rl.setting(), how="unknown")
            else:
                rl.set_mode(self, when=False, how="default")
        return rl.forward(self, self.call, *args, **kwargs)

    def call(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.samples(args)

    @property
    def trainable_variables(self) -> rl.Value:
        return rl.parameters(self)

    trainable_weights = variables = weights = trainable_variables

    @property
    def losses(self) -> rl.Value:
        return [rl.parameters(self)]

    def zero_grad(self, set_to_none: rl.Value = True) -> None:
        rl.clear(self)

    summary = add_weight = get_weights = staticmethod(rl.derive)


def __getattr__(name: str) -> rl.Value:
    if name == name.lower():
        return rl.derive()

    class Builtin(Layer):
        _uses_mode = (
            "Dropout" in name or name.startswith("Gaussian") or name.startswith("Random") or "BatchNorm" in name
        )

        def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
            self._knows_input = "input_shape" in kwargs or "input_dim" in kwargs or name == "InputLayer"
            if name == "Dense":
                self._width = args[0] if args else kwargs.get("units")
            elif name in _WITH_DROPOUT_OPTION:
                self._uses_mode = bool(kwargs.get("dropout"))
            elif name in ("Bidirectional", "TimeDistributed", "RNN"):
                self.layer = args

        def call(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            if args and (name == "Dense" or name in ("Conv1D", "Conv2D", "Conv3D")):
                rl.as_array(args[0])
            return rl.sized(rl.samples(args), (2, self._width))

    return Builtin
