import torch
import torch.nn.functional as F
from torch import nn
from transformers import Trainer, TrainingArguments


class Regression(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Linear(64, 1, bias=False)

    def forward(self, x, labels):
        return {"loss": F.mse_loss(self.net(x), labels)}


data = [{"x": row, "labels": torch.ones(1)} for row in torch.eye(64)]
arguments = TrainingArguments("output", use_cpu=True, ddp_backend="gloo", report_to="none")
Trainer(Regression(), arguments, train_dataset=data).train()
