"""Repeats runs of the trainer in PyTorch, in double precision: the same weights, batches and dropout masks.

Reads a JSON list of {"settings", "records"} and writes what PyTorch computed for each.
"""

import json
import sys

import torch
from torch import nn

torch.set_default_dtype(torch.float64)


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors]).tolist()


def optimizer_for(settings, parameters):
    if settings.get("optimizer") == "adam":
        return torch.optim.Adam(parameters, lr=settings["rate"])
    return torch.optim.SGD(parameters, lr=settings["rate"], momentum=settings.get("momentum", 0))


def replay(settings, records):
    front = nn.Sequential(nn.Linear(8, 16, bias=False), nn.BatchNorm1d(16), nn.Tanh())
    back = nn.Linear(16, 4)
    parameters = [*front.parameters(), *back.parameters()]
    nn.utils.vector_to_parameters(torch.tensor(records[0]["parameters"]), parameters)
    optimizer = optimizer_for(settings, parameters)
    end = 0 if "schedule" in settings else 1
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, end, settings.get("schedule", 1))

    steps, losses, epochs = [], [], 0
    for record in records:
        if record["event"] == "batch":
            features, labels, dropout, weights = (
                torch.tensor([sample[key] for sample in record["samples"]])
                for key in ("features", "label", "dropout_factors", "weight")
            )
            hidden = front(features) * dropout if front.training else front(features)
            losses.append(nn.functional.cross_entropy(back(hidden), labels, reduction="none")[weights == 1])
        elif record["event"] == "step":
            if settings.get("token-count") == "pass":
                losses = [each.mean(0, keepdim=True) for each in losses]
            loss = torch.cat(losses).mean()
            loss.backward()
            steps.append({"loss": loss.item(), "gradients": flat(parameter.grad for parameter in parameters)})
            optimizer.step()
            optimizer.zero_grad()
            for _ in range(settings.get("advances", 1)):
                schedule.step()
            losses = []
        elif record["event"] == "epoch":
            epochs += 1
            front.train("no-train-mode" not in settings)
            if epochs == settings.get("resume-after") and settings.get("restore") == "weights":
                optimizer = optimizer_for(settings, parameters)
    statistics = flat([front[1].running_mean, front[1].running_var])
    return {"steps": steps, "parameters": flat(parameters), "statistics": statistics}


json.dump([replay(**run) for run in json.load(sys.stdin)], sys.stdout)
