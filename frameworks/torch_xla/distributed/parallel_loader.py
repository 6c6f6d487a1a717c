import ranklint as rl


class MpDeviceLoader:
    def __init__(self, loader: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._loader = loader

    def __iter__(self) -> rl.Value:
        return iter(self._loader)

    def __len__(self) -> rl.Value:
        return len(self._loader)


class ParallelLoader(MpDeviceLoader):
    def __init__(self, cpu_loader: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(cpu_loader)

    def per_device_loader(self, device: rl.Value) -> rl.Value:
        return self
