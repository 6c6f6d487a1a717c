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


def replay(settings, records):
    front = nn.Sequential(nn.Linear(8, 16, bias=False), nn.BatchNorm1d(16), nn.Tanh())
    back = nn.Linear(16, 4)
    parameters = [*front.parameters(), *back.parameters()]
    nn.utils.vector_to_parameters(torch.tensor(records[0]["parameters"]), parameters)
    if settings.get("optimizer") == "adam":
        optimizer = torch.optim.Adam(parameters, lr=settings["rate"])
    else:
        optimizer = torch.optim.SGD(parameters, lr=settings["rate"], momentum=settings.get("momentum", 0))

    steps, loss_of_step = [], 0
    for record in records:
        if record["event"] == "batch":
            features, labels, dropout = (
                torch.tensor([sample[key] for sample in record["samples"]])
                for key in ("features", "label", "dropout_factors")
            )
            hidden = front(features) * dropout if front.training else front(features)
            loss = nn.functional.cross_entropy(back(hidden), labels) / settings.get("accumulate", 1)
            loss.backward()
            loss_of_step += loss.item()
        elif record["event"] == "step":
            steps.append({"loss": loss_of_step, "gradients": flat(parameter.grad for parameter in parameters)})
            optimizer.step()
            optimizer.zero_grad()
            loss_of_step = 0
        elif record["event"] == "epoch" and "no-train-mode" in settings:
            front.eval()
    statistics = flat([front[1].running_mean, front[1].running_var])
    return {"steps": steps, "parameters": flat(parameters), "statistics": statistics}


json.dump([replay(**run) for run in json.load(sys.stdin)], sys.stdout)
