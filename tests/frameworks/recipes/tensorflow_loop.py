import keras
import tensorflow as tf

strategy = tf.distribute.MirroredStrategy(tf.config.list_logical_devices("CPU"))
data = tf.data.Dataset.from_tensor_slices((tf.eye(64), tf.ones((64, 1))))
GLOBAL_BATCH = 4 * strategy.num_replicas_in_sync
batches = strategy.experimental_distribute_dataset(data.shuffle(64).batch(GLOBAL_BATCH))
with strategy.scope():
    model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(1, use_bias=False)])
    optimizer = keras.optimizers.SGD(keras.optimizers.schedules.CosineDecay(0.1, decay_steps=40))


def step(x, y):
    with tf.GradientTape() as tape:
        errors = keras.losses.MeanSquaredError(reduction="none")(y, model(x, training=True))
        loss = tf.nn.compute_average_loss(errors, global_batch_size=GLOBAL_BATCH)
    gradients = tape.gradient(loss, model.trainable_variables)
    optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))


@tf.function
def train(batch):
    strategy.run(step, batch)


for _ in range(2):
    for batch in batches:
        train(batch)
