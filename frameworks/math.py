import ranklint as rl

isnan = isinf = isfinite = rl.verdict
floor = rl.to_int


def ceil(number: rl.Value) -> rl.Value:
    return -(-number // 1) if rl.known(number) else rl.to_int(number)


def sqrt(number: rl.Value) -> rl.Value:
    return number**0.5


def pow(base: rl.Value, exponent: rl.Value) -> rl.Value:
    return base**exponent
