"""The types of a model's weights. A library's name for one is all that we know of it."""

import ranklint as rl


def _word(dtype: rl.Value) -> rl.Value:
    if rl.known(dtype):
        return dtype if dtype in ("bfloat16", "float16", "float32") else None
    if not rl.is_named(dtype, "float|half") or rl.is_seen(dtype) or rl.has_unseen(dtype):
        return None
    if rl.is_named(dtype, "float16|half"):
        return "bfloat16" if rl.is_named(dtype, "bfloat16") else "float16"
    return None if rl.is_named(dtype, "float64|float8") else "float32"


def word(dtype: rl.Value) -> rl.Value:
    return rl.each(dtype, _word)


def word_or_value(dtype: rl.Value) -> rl.Value:
    return rl.each(dtype, lambda one: _word(one) or one)


def cast(model: rl.Value, dtype: rl.Value) -> None:
    known = word(dtype)
    if known or dtype is not None:
        rl.cast(model, how=known or "unknown")


def move(model: rl.Value, args: rl.Value, kwargs: rl.Value) -> None:
    """`to` takes a device, a type or both."""
    if "dtype" in kwargs:
        cast(model, kwargs["dtype"])
    elif args and word(args[-1]):
        cast(model, args[-1])
