import argparse

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

parser = argparse.ArgumentParser()
parser.add_argument("--batch-size", type=int, default=4)
parser.add_argument("--accumulate", type=int, default=2)
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--epochs", type=int, default=3)
parser.add_argument("--clip", type=float, default=0.25)
parser.add_argument("--amp", action="store_true")
parser.add_argument("--resume")
args = parser.parse_args()

dist.init_process_group("gloo")
data = TensorDataset(torch.eye(64), torch.ones(64, 1))
sampler = DistributedSampler(data)
loader = DataLoader(data, args.batch_size, sampler=sampler)
held_out = DataLoader(data, 16, sampler=DistributedSampler(data, shuffle=False))
model = DistributedDataParallel(nn.Linear(64, 1, bias=False))
optimizer = torch.optim.AdamW(model.parameters(), lr=args.lr * dist.get_world_size())
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs)
if args.resume:
    state = torch.load(args.resume)
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])

for epoch in range(args.epochs):
    sampler.set_epoch(epoch)
    model.train()
    for index, (x, y) in enumerate(loader):
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=args.amp):
            loss = F.mse_loss(model(x), y)
        (loss / args.accumulate).backward()
        if (index + 1) % args.accumulate == 0:
            if args.clip > 0:
                nn.utils.clip_grad_norm_(model.parameters(), args.clip)
            optimizer.step()
            optimizer.zero_grad()
    schedule.step()
    model.eval()
    with torch.no_grad():
        for x, y in held_out:
            error = F.mse_loss(model(x), y)
            dist.all_reduce(error)
    if dist.get_rank() == 0:
        torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, "last.pt")
