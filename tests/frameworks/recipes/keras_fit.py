import keras
import tensorflow as tf

strategy = tf.distribute.MirroredStrategy(tf.config.list_logical_devices("CPU"))
data = tf.data.Dataset.from_tensor_slices((tf.eye(64), tf.ones((64, 1))))
with strategy.scope():
    model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(1, use_bias=False)])
    model.compile(keras.optimizers.SGD(0.03), keras.losses.MeanSquaredError())
model.fit(data.batch(8), epochs=2, verbose=0)
