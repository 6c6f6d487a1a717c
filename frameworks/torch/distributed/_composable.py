from . import _composable as fsdp
from .fsdp import fully_shard
