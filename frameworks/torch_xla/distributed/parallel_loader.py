class MpDeviceLoader:
    def __init__(self, loader, *args, **kwargs):
        self._loader = loader

    def __iter__(self):
        return iter(self._loader)

    def __len__(self):
        return len(self._loader)


class ParallelLoader(MpDeviceLoader):
    def per_device_loader(self, device):
        return self
