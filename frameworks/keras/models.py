import ranklint as rl
from tensorflow import GradientTape, distribute
from tensorflow.data import Dataset

from . import losses
from .layers import Layer, Precision

load_model = clone_model = rl.unseen


class ModelCheckpoint:
    def __init__(self, filepath: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._path = filepath


class Model(Layer):
    def __init__(self, inputs: rl.Value = None, outputs: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        if outputs is not None and rl.is_tensor(rl.gather(outputs)):
            self._layers = rl.layers_of(outputs)
            self._width = 1 if rl.is_column(outputs) else None
            self._make_variables()
        self.distribute_strategy = distribute.get_strategy()

    def call(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.sized(rl.opaque_output(args), (2, self._width))

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if not rl.in_forward():
            self._make_variables()
        return super().__call__(*args, **kwargs)

    def build(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._make_variables()

    def save(self, filepath: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.state("saves", self)
        rl.save(None, amount=filepath)

    save_weights = save

    def load_weights(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.load(self)
        return rl.derive()

    def compile(self, optimizer: rl.Value = None, loss: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.optimizer = optimizer if rl.is_seen(optimizer) and not rl.known(optimizer) else rl.unseen(optimizer)
        self.loss = loss

    def compute_loss(
        self, x: rl.Value = None, y: rl.Value = None, y_pred: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return losses._compiled(self.loss, y, y_pred)

    def compiled_loss(
        self, y: rl.Value = None, y_pred: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return losses._compiled(self.loss, kwargs.get("y_true", y), y_pred)  # as Keras 2 names it

    def train_step(self, data: rl.Value) -> None:
        with GradientTape() as tape:
            loss = self.compute_loss(data[0], data[1], self(data[0], training=True))
        variables = self.trainable_variables
        Precision.is_scaled = True
        self.optimizer.apply_gradients([(tape.gradient(loss, variables), variables)])

    def test_step(self, data: rl.Value) -> rl.Value:
        pass

    def _each_batch(self, step: rl.Value, x: rl.Value, batch_size: rl.Value) -> None:
        dataset = x if rl.is_seen(x) and isinstance(x, Dataset) else Dataset(batch_size)
        for data in self.distribute_strategy.experimental_distribute_dataset(dataset):
            self.distribute_strategy.run(step, (data,))

    def fit(
        self,
        x: rl.Value = None,
        y: rl.Value = None,
        batch_size: rl.Value = None,
        epochs: rl.Value = 1,
        verbose: rl.Value = "auto",
        callbacks: rl.Value = None,
        validation_split: rl.Value = 0.0,
        validation_data: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> rl.Value:
        if callbacks is not None:
            # A callback may set the learning rate.
            rl.unseen(self.optimizer)
        rl.state("engine", "Keras")
        self._each_batch(self.train_step, x, batch_size)
        if validation_data is not None:
            self.evaluate(validation_data)
        for callback in callbacks if rl.is_seen(callbacks) and callbacks else ():
            if rl.is_closed(callback) and isinstance(callback, ModelCheckpoint):
                self.save(callback._path)
        return rl.derive()

    def evaluate(
        self, x: rl.Value = None, y: rl.Value = None, batch_size: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        rl.state("validates", True)
        self._each_batch(lambda data: rl.score(None, self.test_step(data)), x, batch_size)
        return rl.derive()

    predict = staticmethod(rl.derive)

    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """How Keras would drive a model that the file only defines."""
        self.fit()
        self.evaluate()


class Sequential(Model):
    def __init__(self, layers: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__()
        self.layers: list[rl.Value] = []
        for layer in layers or ():
            self.add(layer)

    def add(self, layer: rl.Value, rebuild: rl.Value = True) -> None:
        self.layers.append(layer)
        self._width = getattr(layer, "_width", None) if rl.is_seen(layer) else None
        if rl.is_tensor(layer) or (rl.is_seen(layer) and getattr(layer, "_knows_input", False)):
            self._make_variables()

    def call(self, inputs: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.sized(rl.samples(inputs), (2, self._width))
