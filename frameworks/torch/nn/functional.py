import ranklint as rl

_OTHER_LOSSES = ("cross_entropy", "binary_cross_entropy", "binary_cross_entropy_with_logits", "kl_div")


def _reduce(args: rl.Value, kwargs: rl.Value, reduction: rl.Value) -> rl.Value:
    for tensor in args:
        rl.as_array(tensor)
    losses = rl.sample_losses(args, kwargs)
    if not rl.known(reduction):
        return rl.unknown_reduction(losses)
    if reduction == "none":
        return losses
    return rl.total(losses) if reduction == "sum" else rl.mean(losses)


def _sets_reduction(args: rl.Value) -> rl.Value:
    """Each loss has its reduction, and the flags that it replaced, at a position of its own."""
    for argument in args:
        if rl.is_seen(argument) and isinstance(argument, (bool, str)):
            return True
    return False


def _loss(
    *args: rl.Value,
    reduction: rl.Value = "mean",
    size_average: rl.Value = None,
    reduce: rl.Value = None,
    **kwargs: rl.Value,
) -> rl.Value:
    legacy = size_average is not None or reduce is not None or len(args) > 4 or _sets_reduction(args)
    return _reduce(args, kwargs, rl.setting() if legacy else reduction)


def __getattr__(name: str) -> rl.Value:
    return _loss if name.endswith("_loss") or name in _OTHER_LOSSES else rl.derive()
