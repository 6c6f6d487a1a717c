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
arguments = TrainingArguments(
    "output",
    use_cpu=True,
    ddp_backend="gloo",
    report_to="none",
    per_device_train_batch_size=2,
    gradient_accumulation_steps=4,
    learning_rate=1e-3,
    lr_scheduler_type="cosine",
    max_steps=10,
    max_grad_norm=0.3,
    bf16=True,
    save_strategy="no",
    eval_strategy="epoch",
)
Trainer(Regression(), arguments, train_dataset=data, eval_dataset=data).train()
