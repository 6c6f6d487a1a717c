import ranklint as rl


def wait_all(futures: rl.Value) -> rl.Value:
    rl.wait(None)
    return rl.derive()


def collect_all(futures: rl.Value) -> rl.Value:
    """Waiting for the result waits for everything."""
    return rl.derive()
