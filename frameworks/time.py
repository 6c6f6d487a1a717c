import ranklint as rl


def time() -> rl.Value:
    return rl.derive(rl.clock())


monotonic = perf_counter = time_ns = monotonic_ns = time


def _shows_seconds(layout: rl.Value) -> rl.Value:
    """Ranks start within one minute, as a rule."""
    return rl.holds_text(layout, "%S|%s|%f|%X|%T|%c")


def strftime(layout: rl.Value, *args: rl.Value) -> rl.Value:
    return time() if _shows_seconds(layout) else rl.derive()
