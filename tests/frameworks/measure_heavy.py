"""Prints as JSON what DeepSpeed and Ray Train do for their user. No Ray cluster is started."""

import sys
from unittest import mock

import deepspeed
import ray.train.torch
import torch
from probe import (
    BATCH,
    DATASET,
    PASSES,
    RANKS,
    is_collective,
    new_loader,
    new_model,
    own_batch,
    print_measured,
    ratio,
    sharing_of,
)
from torch.utils.data import DistributedSampler


def in_deepspeed(rank):
    # Otherwise it compiles an all-reduce of its own for the CPU.
    sys.modules["deepspeed.comm.torch"].build_shm_op = lambda: None

    def started(passes=1, **options):
        model = new_model()
        config = {
            "train_micro_batch_size_per_gpu": BATCH,
            "gradient_accumulation_steps": passes,
            "gradient_clipping": 0,
        }
        return deepspeed.initialize(
            model=model, optimizer=torch.optim.SGD(model.parameters(), 1), config=config, **options
        )

    def step(passes=1, choose=lambda engine: engine, **options):
        engine, *_ = started(passes)
        for _ in range(passes):
            engine.backward(choose(engine)(own_batch(rank)).mean(), **options)
            engine.step()
        return ratio(-engine.module.weight)

    yield "step of 4 passes", step(PASSES)
    yield "step of 4 passes with scale_wrt_gas off", step(PASSES, scale_wrt_gas=False)
    yield "step through engine.module", step(choose=lambda engine: engine.module)
    engine, _, loader, _ = started(training_data=DATASET)
    yield "loader", sharing_of(loader)
    engine.backward(engine(own_batch(rank)).mean())
    engine.step()
    yield "step clears", engine.module.weight.grad is None
    yield "save_checkpoint is collective", is_collective(engine.save_checkpoint, "saved")


def in_ray(rank):
    # All that these functions ask a cluster for.
    context = mock.Mock(get_world_size=lambda: RANKS, get_world_rank=lambda: rank, get_local_rank=lambda: rank)
    ray.train.get_context = lambda: context
    ray.train.torch.get_device = lambda: torch.device("cpu")
    model = ray.train.torch.prepare_model(new_model())
    model(own_batch(rank)).mean().backward()
    yield "gradient", ratio(model.module.weight.grad)
    yield "loader", sharing_of(ray.train.torch.prepare_data_loader(new_loader(shuffle=True)))
    own_sampler = new_loader(sampler=DistributedSampler(DATASET))
    yield "loader with a DistributedSampler", sharing_of(ray.train.torch.prepare_data_loader(own_sampler))
    yield "a cluster was started", ray.is_initialized()


if __name__ == "__main__":
    print_measured(deepspeed=in_deepspeed, ray=in_ray)
