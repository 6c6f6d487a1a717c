"""A trainer with three bugs, none of which shows in any one function."""

import argparse

import torch
import torch.distributed as dist
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel
from torchvision.models import resnet18

from data import make_loader


class Trainer:
    def __init__(self, args):
        self.net = resnet18()
        self.ranks = 1
        if args.distributed:
            dist.init_process_group("nccl")
            self.net = DistributedDataParallel(self.net)
            self.ranks = dist.get_world_size()
        self.optimizer = torch.optim.SGD(self.net.parameters(), lr=args.lr)
        self.train_loader = make_loader(args.train, args)
        self.val_loader = make_loader(args.val, args)

    def run_epoch(self):
        for images, labels in self.train_loader:
            loss = cross_entropy(self.net(images), labels) / self.ranks
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()

    @torch.no_grad()
    def validate(self):
        self.net.eval()
        return sum((self.net(images).argmax(1) == labels).sum() for images, labels in self.val_loader)

    def fit(self, epochs):
        self.net.train()
        for epoch in range(epochs):
            self.run_epoch()
            print(epoch, self.validate())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("train")
    parser.add_argument("val")
    parser.add_argument("--distributed", action="store_true")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--lr", type=float, default=0.1)
    Trainer(parser.parse_args()).fit(epochs=90)
