import ranklint as rl
from jax import _replicated as replicate

unreplicate = prefetch_to_device = pad_shard_unpad = rl.first
