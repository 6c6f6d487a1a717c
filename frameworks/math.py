import ranklint as rl

isnan = isinf = isfinite = rl.verdict
ceil = floor = rl.to_int


def sqrt(number):
    return number**0.5


def pow(base, exponent):
    return base**exponent
