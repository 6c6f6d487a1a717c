import jax
import jax.numpy as jnp
import optax
import torch
from torch.utils.data import DataLoader, TensorDataset

loader = DataLoader(TensorDataset(torch.eye(64), torch.ones(64)), batch_size=16, shuffle=True)
optimizer = optax.adamw(1e-3)


def loss_of(weights, x, y):
    return jnp.mean(optax.squared_error(x @ weights, y))


def step(weights, state, x, y):
    gradient = jax.lax.psum(jax.grad(loss_of)(weights, x, y), "devices")
    updates, state = optimizer.update(gradient, state)
    return optax.apply_updates(weights, updates), state


def by_device(tensor):
    return tensor.numpy().reshape(jax.device_count(), -1, *tensor.shape[1:])


train = jax.pmap(step, axis_name="devices")
weights = jnp.zeros((jax.device_count(), 64))
state = jax.pmap(optimizer.init)(weights)
for _ in range(2):
    for x, y in loader:
        weights, state = train(weights, state, by_device(x), by_device(y))
