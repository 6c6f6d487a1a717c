import torch
import torch.nn.functional as F
from accelerate import Accelerator, DataLoaderConfiguration
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

accelerator = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(split_batches=True))
loader = DataLoader(TensorDataset(torch.eye(64), torch.ones(64, 1)), batch_size=16)
model = nn.Linear(64, 1, bias=False)
optimizer = torch.optim.SGD(model.parameters(), lr=0.02 * accelerator.num_processes)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)

for _ in range(2):
    for x, y in loader:
        optimizer.zero_grad()
        accelerator.backward(F.mse_loss(model(x), y))
        optimizer.step()
