import ranklint as rl

isnan = isinf = isfinite = rl.verdict
ceil = floor = rl.to_int


def sqrt(number: rl.Value) -> rl.Value:
    return number**0.5


def pow(base: rl.Value, exponent: rl.Value) -> rl.Value:
    return base**exponent
