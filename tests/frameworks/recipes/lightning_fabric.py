import lightning
import torch
import torch.nn.functional as F
from lightning.fabric.plugins.environments import LightningEnvironment
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

fabric = lightning.Fabric(accelerator="cpu", strategy="ddp", devices=2, plugins=[LightningEnvironment()])
fabric.launch()
model = nn.Linear(64, 1, bias=False)
model, optimizer = fabric.setup(model, torch.optim.SGD(model.parameters(), lr=0.1))
loader = fabric.setup_dataloaders(
    DataLoader(TensorDataset(torch.eye(64), torch.ones(64, 1)), batch_size=4, shuffle=True)
)

for _ in range(2):
    for index, (x, y) in enumerate(loader):
        fabric.backward(F.mse_loss(model(x), y) / 4)
        if index % 2 == 1:
            fabric.clip_gradients(model, optimizer, max_norm=0.05)
            optimizer.step()
            optimizer.zero_grad()
fabric.save("last.ckpt", {"model": model, "optimizer": optimizer})
