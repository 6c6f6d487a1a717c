"""A correct trainer, for `ranklint explain`."""

import torch
import torch.distributed as dist
import yaml
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler
from torchvision.datasets import ImageFolder
from torchvision.models import resnet50

with open("base.yaml") as file:
    config = yaml.safe_load(file)

dist.init_process_group("nccl")
torch.cuda.set_device(dist.get_rank() % torch.cuda.device_count())
images, held_out = ImageFolder("train"), ImageFolder("val")
sampler = DistributedSampler(images)
loader = DataLoader(images, config["batch_size"], sampler=sampler)
val_loader = DataLoader(held_out, 64, sampler=DistributedSampler(held_out, shuffle=False))
model = DistributedDataParallel(torch.nn.SyncBatchNorm.convert_sync_batchnorm(resnet50().cuda()))
optimizer = torch.optim.AdamW(model.parameters(), lr=config["lr"])
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, config["epochs"])

first_epoch = 0
if config["resume"]:
    state = torch.load(config["resume"])
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    schedule.load_state_dict(state["schedule"])
    first_epoch = state["epoch"] + 1

for epoch in range(first_epoch, config["epochs"]):
    sampler.set_epoch(epoch)
    model.train()
    for index, (x, y) in enumerate(loader):
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = cross_entropy(model(x.cuda()), y.cuda())
        (loss / config["passes"]).backward()
        if (index + 1) % config["passes"] == 0:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
    schedule.step()

    model.eval()
    with torch.no_grad():
        correct = sum((model(x.cuda()).argmax(1) == y.cuda()).sum() for x, y in val_loader)
    dist.all_reduce(correct)
    if dist.get_rank() == 0:
        print(epoch, correct.item() / len(held_out))
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
        torch.save({**state, "epoch": epoch}, "last.pt")
