from torch.utils.data import DataLoader, DistributedSampler
from torchvision.datasets import ImageFolder


def make_loader(folder, args):
    images = ImageFolder(folder)
    sampler = DistributedSampler(images) if args.distributed else None
    return DataLoader(images, args.batch_size, sampler=sampler)
