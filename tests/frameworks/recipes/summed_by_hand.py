import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

dist.init_process_group("gloo")
torch.manual_seed(0)
data = TensorDataset(torch.eye(64), torch.ones(64, 1))
loader = DataLoader(data, 8, sampler=DistributedSampler(data))
model = nn.Linear(64, 1, bias=False)
optimizer = torch.optim.Adam(model.parameters())

for _ in range(2):
    for x, y in loader:
        optimizer.zero_grad()
        F.mse_loss(model(x), y, reduction="sum").backward()
        for parameter in model.parameters():
            dist.all_reduce(parameter.grad)
        optimizer.step()
