import ranklint as rl


def run(
    func: rl.Value, args: rl.Value = (), kwargs: rl.Value = None, *others: rl.Value, **options: rl.Value
) -> rl.Value:
    return [func(*args, **(kwargs or {}))]


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
