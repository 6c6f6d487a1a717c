import ranklint as rl

_WITH_DROPOUT_OPTION = ("LSTM", "GRU", "SimpleRNN", "MultiHeadAttention", "Attention")


def Input(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.samples()


class Layer:
    _mode_word = "if training"

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # The outermost call sets the mode, and Keras hands it down.
        if not rl.in_forward():
            training = kwargs.get("training")
            if training is not None:
                rl.set_mode(self, when=training, how="argument")
            elif len(args) > 1 or rl.mentions(self, "training=True"):
                rl.set_mode(self, when=rl.setting())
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

    build = summary = save = save_weights = add_weight = get_weights = staticmethod(rl.derive)


def __getattr__(name: str) -> rl.Value:
    if name == name.lower():
        return rl.derive()

    class Builtin(Layer):
        _uses_mode = (
            "Dropout" in name or name.startswith("Gaussian") or name.startswith("Random") or "BatchNorm" in name
        )

        def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
            if name in _WITH_DROPOUT_OPTION:
                self._uses_mode = bool(kwargs.get("dropout"))
            elif name in ("Bidirectional", "TimeDistributed", "RNN"):
                self.layer = args

        def call(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            if args and (name == "Dense" or name in ("Conv1D", "Conv2D", "Conv3D")):
                rl.as_array(args[0])
            return rl.samples(args)

    return Builtin
