import ranklint as rl
from torch.utils.data import Dataset


def __getattr__(name: str) -> rl.Value:
    if name == name.lower():
        return rl.derive()

    class Stock(Dataset):
        def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
            self.root = rl.derive(args[0] if args else kwargs.get("root"))

    return Stock
