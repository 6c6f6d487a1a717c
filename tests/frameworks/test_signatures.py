"""A call that a real function accepts must bind to the same parameters in its model, by position and by name."""

import json
from pathlib import Path

import pytest

# Each stands for many signatures, and takes the reduction for unknown where it may have been given by position.
READS_POSITIONS_ITSELF = {
    "keras.losses.__getattr__.<locals>.Builtin.__init__",
    "torch.nn._Loss.__init__",
    "torch.nn.functional.__getattr__.<locals>._loss",
}
# The real class is abstract or has a factory, so only the models call these.
INTERNAL = {
    "tensorflow.data.Dataset.__init__",
    "tensorflow.train.Optimizer.__init__",
    "deepspeed.DeepSpeedEngine.__init__",
}
NO_COUNTERPART = {
    "keras._version.version": "a helper of the models",
    "tensorflow.distribute.apply_gradients": "a helper of the models",
    "tensorflow.data.permuted": "a helper of the models",
    "tensorflow.data.sharded": "a helper of the models",
    "torch.nn.module.Weights.seed_devices": "a helper of the models",
    "torch.nn.module.UnseenNetwork.forward": "a helper of the models",
    "lightning.fabric.LightningLite.save": "Lightning 1 only",
    "lightning.fabric.LightningLite.load": "Lightning 1 only",
    "deepspeed.DeepSpeedEngine.train_batch": "only its subclass for pipelines has it",
    "deepspeed.DeepSpeedEngine.eval_batch": "only its subclass for pipelines has it",
    "horovod._common.operation": "a helper of the models",
    "keras.layers.Layer.zero_grad": "only with PyTorch as its back end",
    "keras.optimizers.Optimizer.get_scaled_loss": "Keras 2 only",
    "keras.optimizers.Optimizer.get_unscaled_gradients": "Keras 2 only",
    "keras.models.ModelCheckpoint.__init__": "the real one is in keras.callbacks",
    "keras.backend.set_value": "Keras 2 only",
    "keras.optimizers.Optimizer.minimize": "Keras 2 only",
    **dict.fromkeys(
        [
            "flax.training.checkpoints.restore_checkpoint",
            "lightning.pytorch.LightningCLI.__init__",
            "torch.distributed.fsdp.ShardedGradScaler.__init__",
        ],
        "the real one is in a submodule that its package does not import",
    ),
    **dict.fromkeys(
        [
            "horovod.tensorflow.DistributedGradientTape.gradient",
            "horovod.torch.DistributedOptimizer.load_state_dict",
            "horovod.torch.DistributedOptimizer.state_dict",
            "horovod.torch.DistributedOptimizer.skip_synchronize",
            "horovod.torch.DistributedOptimizer.step",
            "horovod.torch.DistributedOptimizer.synchronize",
            "horovod.torch.DistributedOptimizer.zero_grad",
        ],
        "the real one is a function, which makes its class when it is called",
    ),
}


def is_excused(difference):
    return difference["model"] in INTERNAL or (
        difference["model"] in READS_POSITIONS_ITSELF and "can be given at position" in difference["text"]
    )


@pytest.mark.parametrize(
    ("environment", "packages", "sample"),
    [
        ("frameworks", ["torch", "tensorflow", "keras"], "tensorflow.nn.compute_average_loss"),
        ("xla", ["torch_xla"], "torch_xla.core.xla_model.optimizer_step"),
        (
            "engines",
            ["accelerate", "lightning", "transformers", "mpi4py", "jax", "flax", "optax", "safetensors"],
            "mpi4py.MPI.Comm.Allreduce",
        ),
        ("heavy", ["deepspeed", "ray", "torchvision"], "ray.train.torch.prepare_data_loader"),
        ("horovod", ["horovod"], "horovod.torch.allreduce_"),
    ],
    ids=["pytorch-tensorflow-keras", "xla", "engines", "heavy", "horovod"],
)
def test_arguments_bind_as_in_the_real_framework(request, environment, packages, sample):
    run = request.getfixturevalue(environment)
    report = json.loads(run(Path(__file__).with_name("compare_signatures.py"), *packages))
    print(f"{', '.join(packages)}: {len(report['compared'])} compared; none to read for {report['no signature']}")
    assert sample in report["compared"]
    assert {name.partition(".")[0] for name in report["compared"]} >= set(packages)
    assert not ["{name}: {text}".format(**found) for found in report["differences"] if not is_excused(found)]
    assert set(report["absent"]) <= set(NO_COUNTERPART)
