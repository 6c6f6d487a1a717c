import ranklint as rl
from tensorflow import GradientTape, distribute
from tensorflow.data import Dataset

from . import losses
from .layers import Layer

load_model = clone_model = rl.unseen


class Model(Layer):
    def __init__(self, inputs=None, outputs=None, *args, **kwargs):
        if outputs is not None and rl.is_tensor(rl.gather(outputs)):
            self._layers = rl.layers_of(outputs)
        self.distribute_strategy = distribute.get_strategy()

    def call(self, *args, **kwargs):
        return rl.opaque_output(args)

    def load_weights(self, *args, **kwargs):
        rl.load(self)
        return rl.derive()

    def compile(self, optimizer=None, loss=None, *args, **kwargs):
        self.optimizer = optimizer if rl.is_seen(optimizer) and not rl.known(optimizer) else rl.unseen(optimizer)
        self.loss = loss

    def compute_loss(self, x=None, y=None, y_pred=None, *args, **kwargs):
        return losses._compiled(self.loss, y, y_pred)

    def compiled_loss(self, y_true, y_pred, *args, **kwargs):
        return losses._compiled(self.loss, y_true, y_pred)

    def train_step(self, data):
        with GradientTape() as tape:
            loss = self.compute_loss(data[0], data[1], self(data[0], training=True))
        variables = self.trainable_variables
        self.optimizer.apply_gradients([(tape.gradient(loss, variables), variables)])

    def test_step(self, data):
        pass

    def _each_batch(self, step, x, batch_size):
        dataset = x if rl.is_seen(x) and isinstance(x, Dataset) else Dataset(batch_size)
        for data in self.distribute_strategy.experimental_distribute_dataset(dataset):
            self.distribute_strategy.run(step, (data,))

    def fit(self, x=None, y=None, batch_size=None, *args, callbacks=None, validation_data=None, **kwargs):
        if callbacks is not None:
            # A callback may set the learning rate.
            rl.unseen(self.optimizer)
        self._each_batch(self.train_step, x, batch_size)
        if validation_data is not None:
            self.evaluate(validation_data)
        return rl.derive()

    def evaluate(self, x=None, y=None, batch_size=None, *args, **kwargs):
        self._each_batch(self.test_step, x, batch_size)
        return rl.derive()

    predict = staticmethod(rl.derive)

    def _run_hooks(self, *args, **kwargs):
        """How Keras would drive a model that the file only defines."""
        self.fit()
        self.evaluate()


class Sequential(Model):
    def __init__(self, layers=None, *args, **kwargs):
        super().__init__()
        self.layers = [] if layers is None else [*layers]

    def add(self, layer):
        self.layers.append(layer)

    def call(self, inputs, *args, **kwargs):
        return rl.samples(inputs)
