import ranklint as rl
from tqdm import tqdm

print = rl.show


class progress:
    @staticmethod
    def track(sequence: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return tqdm(sequence)

    class Progress:
        def __init__(self, *columns: rl.Value, **options: rl.Value) -> None:
            pass

        def track(self, sequence: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            return tqdm(sequence)

        def update(self, *args: rl.Value, **fields: rl.Value) -> None:
            rl.show(fields)
