import ranklint as rl
from torch import load as load_file


def save_file(tensors: rl.Value, filename: rl.Value, metadata: rl.Value = None) -> None:
    rl.save(None, tensors, amount=filename)


def load_model(model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.load(model)
    return rl.derive()
