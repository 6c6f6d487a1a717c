"""What the conventional names mean in pasted code, whose imports and set-up were cut off."""

import ranklint as rl
from accelerate import Accelerator
from torch.amp import GradScaler

_IMPORTS = {
    "torch": "torch",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
    "optim": "torch.optim",
    "dist": "torch.distributed",
    "DDP": "torch.nn.parallel.DistributedDataParallel",
    "DistributedDataParallel": "torch.nn.parallel.DistributedDataParallel",
    "DataLoader": "torch.utils.data.DataLoader",
    "DistributedSampler": "torch.utils.data.DistributedSampler",
    "autocast": "torch.amp.autocast",
    "GradScaler": "torch.amp.GradScaler",
    "Accelerator": "accelerate.Accelerator",
    "xm": "torch_xla.core.xla_model",
    "hvd": "horovod.torch",
    "tf": "tensorflow",
    "keras": "keras",
    "jax": "jax",
    "jnp": "jax.numpy",
    "lax": "jax.lax",
    "optax": "optax",
    "np": "numpy",
    "os": "os",
    "tqdm": "tqdm.tqdm",
    # The front end gives these bases to methods that have no class.
    "<class of training_step>": "lightning.pytorch.LightningModule",
    "<class of validation_step>": "lightning.pytorch.LightningModule",
    "<class of train_step>": "keras.Model",
    "<class of compute_loss>": "transformers.Trainer",
}
_OTHERS = {"accelerator": "an accelerate.Accelerator", "scaler": "a torch.amp.GradScaler", "<left out>": ""}
_WORLDS = {"dist": "", "xm": "xla", "hvd": "horovod"}


class _Assumed:
    world: rl.Value = None


def meaning(name: rl.Value) -> rl.Value:
    """What to tell the user; None for a name that means nothing."""
    if name == "hvd" and rl.uses_name("tf"):
        return "horovod.tensorflow"
    if name == "<class of train_step>" and not rl.uses_name("tf"):
        return None
    return _IMPORTS[name] if name in _IMPORTS else _OTHERS.get(name)


def value(name: rl.Value) -> rl.Value:
    if name in _WORLDS:
        _Assumed.world = _WORLDS[name]
    if name == "accelerator":
        accelerator = Accelerator(gradient_accumulation_steps=rl.setting(), dataloader_config=rl.setting())
        accelerator._has_unseen_model = True
        return accelerator
    if name == "scaler":
        return GradScaler()
    return _left_out if name == "<left out>" else rl.imported(meaning(name))


def _left_out() -> None:
    """A line that holds only `...`."""
    rl.escape(None, how="anything")
    rl.escape(None, how="gradients")


def has_trained() -> None:
    """Whoever trains with these libraries has started the ranks."""
    if _Assumed.world is not None:
        rl.world(None, how=_Assumed.world)
