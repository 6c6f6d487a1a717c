"""Prints as JSON what Accelerate, Lightning, Transformers and PyTorch's own wrappers do for their user."""

import accelerate
import lightning
import torch
import transformers
from lightning.fabric.plugins.environments import LightningEnvironment
from probe import (
    BATCH,
    DATASET,
    PASSES,
    RANKS,
    is_collective,
    new_loader,
    new_model,
    numbers,
    own_batch,
    print_measured,
    ratio,
    sharing,
    sharing_of,
)
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.utils.data import DistributedSampler
from transformers import Trainer


def in_accelerate(rank):
    accelerator = accelerate.Accelerator(cpu=True)
    batch = own_batch(rank)

    def gradient(choose=lambda model: model):
        model = accelerator.prepare(new_model())
        accelerator.backward(choose(model)(batch).mean())
        return ratio(model.module.weight.grad)

    yield "gradient", gradient()
    yield "gradient through unwrap_model", gradient(accelerator.unwrap_model)
    accelerator.gradient_accumulation_steps = PASSES
    yield "gradient of one of 4 passes", gradient()
    yield "loader", sharing_of(accelerator.prepare(new_loader(shuffle=True)))
    twice = accelerator.prepare(new_loader(sampler=DistributedSampler(DATASET)))
    yield "share with a DistributedSampler", sharing_of(twice)["share"]
    yield "reduce of ones", accelerator.reduce(torch.ones(1)).item()
    yield "utils.reduce of ones", accelerate.utils.reduce(torch.ones(1)).item()
    calls = {
        "gather": [batch],
        "gather_for_metrics": [batch],
        "pad_across_processes": [batch],
        "check_trigger": [],
        "wait_for_everyone": [],
        "save": [batch, "saved"],
        "save_state": ["state"],
        "get_state_dict": [new_model()],
    }
    yield "collective", [name for name, given in calls.items() if is_collective(getattr(accelerator, name), *given)]

    optimizer = torch.optim.SGD(new_model().parameters(), 1.0)
    schedules = [torch.optim.lr_scheduler.StepLR(optimizer, 5) for _ in range(2)]
    accelerator.register_for_checkpointing(schedules[0])
    accelerator.save_state("resumed")
    accelerator.wait_for_everyone()
    for schedule in schedules:
        schedule.last_epoch = 7
    accelerator.load_state("resumed", map_location="cpu")
    yield "load_state restores a registered schedule, and another", [each.last_epoch == 0 for each in schedules]


def on_these_ranks():
    # Left to find its environment, Lightning would ask MPI.
    return {"accelerator": "cpu", "strategy": "ddp", "devices": RANKS, "plugins": [LightningEnvironment()]}


def in_fabric(rank):
    fabric = lightning.Fabric(**on_these_ranks())
    fabric.launch()

    def gradient(choose):
        module = new_model()
        wrapper = fabric.setup(module)
        fabric.backward(choose(module, wrapper)(own_batch(rank)).mean())
        return ratio(module.weight.grad)

    yield "gradient", gradient(lambda module, wrapper: wrapper)
    yield "gradient through the name from before setup", gradient(lambda module, wrapper: module)
    yield "loader", sharing_of(fabric.setup_dataloaders(new_loader(shuffle=True)))
    own_sampler = new_loader(sampler=DistributedSampler(DATASET))
    yield "loader with a DistributedSampler", sharing_of(fabric.setup_dataloaders(own_sampler))
    yield "all_reduce of ones", fabric.all_reduce(torch.ones(1)).item()
    calls = {"save": ["saved", {}], "load": ["saved"], "all_gather": [torch.ones(1)], "log": ["loss", 1.0]}
    yield "collective", [name for name, given in calls.items() if is_collective(getattr(fabric, name), *given)]


class Watched(lightning.LightningModule):
    """Always trains on the rank's own batch, and notes what the loader gave it."""

    def __init__(self, sync_dist=False):
        super().__init__()
        self.layer, self.dropout, self.sync_dist = new_model(), nn.Dropout(), sync_dist
        self.epochs, self.modes, self.gradients = [[], []], {"training": set(), "validation": set()}, []

    def training_step(self, batch, index):
        self.epochs[self.current_epoch] += numbers(batch)
        self.modes["training"].add(self.dropout.training)
        return self.layer(own_batch(self.global_rank)).mean()

    def on_before_optimizer_step(self, optimizer):
        self.gradients.append(ratio(self.layer.weight.grad))

    def validation_step(self, batch, index):
        self.modes["validation"].add(self.dropout.training)
        # It improves on rank 0 and on average, and gets worse on rank 1.
        self.log("metric", self.current_epoch * (1.0 if self.global_rank else -3.0), sync_dist=self.sync_dist)

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=1.0)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=0)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": plateau, "monitor": "metric"}}


def in_lightning(rank):
    def fitted(model, loader, **options):
        quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
        trainer = lightning.Trainer(max_epochs=2, num_sanity_val_steps=0, **on_these_ranks(), **quiet, **options)
        trainer.fit(model, loader, new_loader())
        return model

    def rates(model):
        return model.all_gather(model.trainer.optimizers[0].param_groups[0]["lr"]).tolist()

    plain = fitted(Watched(), new_loader(shuffle=True), accumulate_grad_batches=PASSES)
    yield "gradient of 4 passes", plain.gradients[0]
    yield "loader", sharing(plain.epochs)
    yield "train mode", {stage: list(modes) for stage, modes in plain.modes.items()}
    yield "rates after a monitor with no sync_dist", rates(plain)
    yield "save_checkpoint is collective", is_collective(plain.trainer.save_checkpoint, "saved")

    other = fitted(Watched(sync_dist=True).eval(), new_loader(sampler=DistributedSampler(DATASET)))
    yield "loader with a DistributedSampler", sharing(other.epochs)
    yield "train mode of a model given in eval mode", list(other.modes["training"])
    yield "rates after a monitor with sync_dist", rates(other)


def in_transformers(rank):
    class Subclass(Trainer):
        def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
            self.epochs[int(self.state.epoch)] += numbers([inputs["features"]])
            self.modes.add(self.model.training)
            return (self.model if self.bypasses else model)(own_batch(rank)).mean()

        def _get_train_sampler(self, *arguments):
            return self.sampler or super()._get_train_sampler(*arguments)

    def trained(bypasses=False, sampler=None, passes=1):
        arguments = transformers.TrainingArguments(
            "output",
            use_cpu=True,
            ddp_backend="gloo",
            per_device_train_batch_size=BATCH,
            gradient_accumulation_steps=passes,
            num_train_epochs=2,
            max_grad_norm=0,
            remove_unused_columns=False,
            report_to="none",
            save_strategy="no",
            disable_tqdm=True,
        )
        model = new_model().eval()
        optimizer = torch.optim.SGD(model.parameters(), lr=1)
        rows = [{"features": features} for (features,) in DATASET]
        trainer = Subclass(model, arguments, train_dataset=rows, optimizers=(optimizer, None))
        vars(trainer).update(bypasses=bypasses, sampler=sampler, epochs=[[], []], modes=set(), gradients=[])
        optimizer.register_step_pre_hook(lambda *_: trainer.gradients.append(ratio(model.weight.grad)))
        trainer.train()
        return trainer

    plain = trained(passes=PASSES)
    yield "gradient of 4 passes", plain.gradients[0]
    yield "loader", sharing(plain.epochs)
    yield "train mode of a model given in eval mode", list(plain.modes)
    yield "gradient through self.model", trained(bypasses=True).gradients[0]
    yield "share with a DistributedSampler", sharing(trained(sampler=DistributedSampler(DATASET)).epochs)["share"]


def in_pytorch(rank):
    second = fully_shard(new_model(), mesh=init_device_mesh("cpu", (RANKS,)))
    second(own_batch(rank)).mean().backward()
    yield "FSDP 2's gradient", ratio(second.weight.grad.full_tensor())
    yield "FSDP 2's state_dict is collective", is_collective(second.state_dict)

    first = FullyShardedDataParallel(new_model(), device_id=torch.device("cpu"), use_orig_params=True)
    first(own_batch(rank)).mean().backward()
    with FullyShardedDataParallel.summon_full_params(first, with_grads=True):
        yield "FSDP 1's gradient", ratio(first.module.weight.grad)
    yield "FSDP 1's state_dict is collective", is_collective(first.state_dict)
    yield "FSDP 1's clip_grad_norm_ is collective", is_collective(first.clip_grad_norm_, 1.0)

    outside = FullyShardedDataParallel(new_model(), device_id=torch.device("cpu"), use_orig_params=True)
    with outside.no_sync():
        loss = outside(own_batch(rank)).mean()
    loss.backward()
    with FullyShardedDataParallel.summon_full_params(outside, with_grads=True):
        yield "FSDP 1's gradient, with only the forward pass in no_sync", ratio(outside.module.weight.grad)

    thawed = nn.Linear(2, 1)
    thawed.weight.requires_grad_(False)
    wrapper = nn.parallel.DistributedDataParallel(thawed)
    thawed.weight.requires_grad_(True)
    wrapper(own_batch(rank)).mean().backward()
    yield "gradient of a weight that is unfrozen after DDP", ratio(thawed.weight.grad)

    # In eval mode, since SyncBatchNorm trains only on a GPU.
    late = nn.SyncBatchNorm.convert_sync_batchnorm(
        nn.parallel.DistributedDataParallel(nn.Sequential(nn.BatchNorm1d(2, eps=1e-12)))
    )
    late.eval()(own_batch(rank)).mean(dim=0).sum().backward()
    yield "layer converted after wrapping", type(late.module[0]).__name__
    yield "its gradient", ratio(late.module[0].weight.grad)


if __name__ == "__main__":
    print_measured(
        accelerate=in_accelerate,
        fabric=in_fabric,
        lightning=in_lightning,
        transformers=in_transformers,
        pytorch=in_pytorch,
    )
