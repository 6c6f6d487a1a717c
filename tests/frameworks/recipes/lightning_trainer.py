import lightning
import torch
import torch.nn.functional as F
from lightning.fabric.plugins.environments import LightningEnvironment
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Regression(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Linear(64, 1, bias=False)

    def training_step(self, batch, index):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, index):
        self.log("error", F.mse_loss(self.net(batch[0]), batch[1]), sync_dist=True)

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), lr=2e-3)
        return [optimizer], [torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=5)]


data = TensorDataset(torch.eye(64), torch.ones(64, 1))
trainer = lightning.Trainer(
    accelerator="cpu",
    strategy="ddp",
    devices=2,
    plugins=[LightningEnvironment()],
    max_epochs=3,
    accumulate_grad_batches=2,
    gradient_clip_val=0.2,
    precision="bf16-mixed",
    logger=False,
)
trainer.fit(Regression(), DataLoader(data, batch_size=4), DataLoader(data, batch_size=16))
