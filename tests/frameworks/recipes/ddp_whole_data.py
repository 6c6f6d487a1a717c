import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, TensorDataset

dist.init_process_group("gloo")
loader = DataLoader(TensorDataset(torch.eye(64), torch.ones(64, 1)), batch_size=8)
model = DistributedDataParallel(nn.Linear(64, 1, bias=False).bfloat16())
optimizer = torch.optim.RMSprop(model.parameters(), lr=3e-4 * dist.get_world_size() ** 0.5)

for _ in range(2):
    for x, y in loader:
        optimizer.zero_grad()
        loss = F.mse_loss(model(x.bfloat16()), y.bfloat16()) / dist.get_world_size()
        loss.backward()
        optimizer.step()
if dist.get_rank() == 0:
    torch.save(model.state_dict(), "weights.pt")
