import ranklint as rl

from ..amp import _Cuda

# The other losses refuse operands of two shapes.
_BROADCASTING = (
    "mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "MSELoss", "L1Loss", "SmoothL1Loss", "HuberLoss",
)  # fmt: skip
_OTHER_LOSSES = ("cross_entropy", "binary_cross_entropy", "binary_cross_entropy_with_logits", "kl_div")
_COMPUTED = rl.derive()


def _operands(args: rl.Value, kwargs: rl.Value) -> rl.Value:
    """The output and the target, also where they are given by name."""
    named = list(kwargs)
    if "target" not in named:
        return args
    return (kwargs["input"] if "input" in named else args[0], kwargs["target"]) if args or "input" in named else args


def _check_operands(name: rl.Value, args: rl.Value, module: rl.Value = None) -> rl.Value:
    is_refused = name in ("binary_cross_entropy", "BCELoss")
    if _Cuda.autocast is not None and (is_refused or module is not None):
        rl.hazard(None, other=module, amount=_Cuda.autocast, when=is_refused, how="autocast")
    return rl.matched(args[0], args[1]) if name in _BROADCASTING and len(args) > 1 else None


def _reduce(args: rl.Value, kwargs: rl.Value, reduction: rl.Value, remark: rl.Value = None) -> rl.Value:
    for tensor in args:
        rl.as_array(tensor)
    losses = rl.sample_losses(args, kwargs, remark)
    if not rl.known(reduction):
        return rl.unknown_reduction(losses)
    if reduction == "none":
        return rl.shaped_like(losses, args[0]) if args and remark is None and rl.is_column(args[0]) else losses
    if reduction == "sum":
        return rl.total(losses)
    return rl.mean(rl.of_tokens(losses) if _ignores_padding(kwargs.get("ignore_index")) else losses)


def _ignores_padding(index: rl.Value) -> rl.Value:
    """Packed text is often given -1, which it never holds, and segmentation has 255."""
    return (index in (-100, 0)) if rl.known(index) else rl.is_named(index, "pad|PAD|IGNORE_INDEX|IGNORE_TOKEN")


def _sets_reduction(args: rl.Value) -> rl.Value:
    """Each loss has its reduction, and the flags that it replaced, at a position of its own."""
    for argument in args:
        if rl.is_seen(argument) and isinstance(argument, (bool, str)):
            return True
    return False


def _drops_in_every_mode(rate: rl.Value) -> None:
    if rl.in_forward() and rate:
        usual = rate if rl.known(rate) else rl.default_of(rate)
        rl.hazard(None, when=bool(usual), how="dropout")


def dropout(input: rl.Value, p: rl.Value = 0.5, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if not args and "training" not in kwargs:
        _drops_in_every_mode(p)
    return _COMPUTED(input, p, *args, **kwargs)


dropout1d = dropout2d = dropout3d = dropout


def scaled_dot_product_attention(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    _drops_in_every_mode(args[4] if len(args) > 4 else kwargs.get("dropout_p"))
    return _COMPUTED(*args, **kwargs)


def __getattr__(name: str) -> rl.Value:
    def _loss(
        *args: rl.Value,
        reduction: rl.Value = "mean",
        size_average: rl.Value = None,
        reduce: rl.Value = None,
        **kwargs: rl.Value,
    ) -> rl.Value:
        legacy = size_average is not None or reduce is not None or len(args) > 4 or _sets_reduction(args)
        return _reduce(
            args, kwargs, rl.setting() if legacy else reduction, _check_operands(name, _operands(args, kwargs))
        )

    return _loss if name.endswith("_loss") or name in _OTHER_LOSSES else rl.derive()
