import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

GLOBAL_BATCH = 12
PASSES = 3

dist.init_process_group("gloo")
data = TensorDataset(torch.eye(64), torch.ones(64, 1))
batch = GLOBAL_BATCH // (PASSES * dist.get_world_size())
batches = iter(DataLoader(data, batch, sampler=DistributedSampler(data, shuffle=False)))
model = DistributedDataParallel(nn.Linear(64, 1, bias=False))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=20)

for _ in range(4):
    optimizer.zero_grad()
    for _ in range(PASSES):
        x, y = next(batches)
        F.mse_loss(model(x), y).backward()
    optimizer.step()
    schedule.step()
