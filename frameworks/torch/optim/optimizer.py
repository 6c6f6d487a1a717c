import ranklint as rl

from ..nn.utils import _use_up

# Signs that a subclass also reduces, scales or clears the gradients, or steps another optimizer.
_OTHER_WORK = ".step(|dist.|distributed|reduce|all_gather|broadcast|world|hvd.|xm.|scale"
_WORK_ON_GRADIENTS = (
    "zero_grad|grad.zero_(|data.zero_(|.grad =|.grad=|grad.div_|grad.mul_|grad /=|grad *=|grad.data.div_"
)


class Optimizer:
    _family = ""
    _is_named = True
    _has_state = False  # it makes its moments in its first step
    _asked_for_nothing = False
    _skips: rl.Value = None  # says whether an engine makes its calls do nothing
    _is_driven: rl.Value = False  # by an engine that clears with each step, and ignores `zero_grad`
    _hooks_before: rl.Value = ()
    _hooks_after: rl.Value = ()

    def __init__(self, params: rl.Value, defaults: rl.Value) -> None:
        rl.state("framework", "PyTorch")
        rl.state("optimizer", type(self) if self._is_named else rl.setting(), of=self)
        self.defaults = defaults
        self.param_groups: list[rl.Value] = []
        self.state = rl.derive()
        own: rl.Value = self
        if rl.mentions(self, "def step("):
            by_hand = rl.mentions(self, _WORK_ON_GRADIENTS)
            if by_hand or rl.mentions(self, _OTHER_WORK):
                users_step = self.step
                own.step = lambda *args, **kwargs: self._step_after(lambda: users_step(*args, **kwargs), by_hand)
            else:
                # The arithmetic of a user's own rule would tell us nothing.
                own.step = lambda closure=None, *args, **kwargs: Optimizer.step(self, closure)
        _use_up(params)
        params = list(params)
        if rl.is_seen(params) and params and rl.is_seen(params[0]) and isinstance(params[0], dict):
            for group in params:
                self.add_param_group(group)
        else:
            self.add_param_group({"params": params})

    def add_param_group(self, param_group: rl.Value) -> None:
        group = {"lr": rl.unseen(), "_scheduled": False, **self.defaults, **param_group}
        self.param_groups.append(group)
        rl.state("rate", group["lr"], of=self)
        momentum = group.get("momentum", 0)
        is_stateless = self._family == "sgd" and rl.known(momentum) and not momentum
        rl.optimize(self, group["params"], how="stateless" if is_stateless else "")

    def step(self, closure: rl.Value = None) -> rl.Value:
        loss = None if closure is None else closure()
        if self._skips is not None and self._skips():
            return loss
        for hook in self._hooks_before:
            hook(self, (), {})
        for group in self.param_groups:
            rl.rate(self, amount=group["lr"], how="scheduled" if group["_scheduled"] else "")
        rl.step(self, how=self._family)
        if self._is_driven:
            rl.clear(self)
        self._has_state = True
        for hook in self._hooks_after:
            hook(self, (), {})
        return loss

    def register_step_pre_hook(self, hook: rl.Value) -> rl.Value:
        self._hooks_before = (*self._hooks_before, hook)
        return rl.derive()

    def register_step_post_hook(self, hook: rl.Value) -> rl.Value:
        self._hooks_after = (*self._hooks_after, hook)
        return rl.derive()

    def _step_after(self, users_step: rl.Value, by_hand: bool) -> rl.Value:
        # Its reductions count, and its arithmetic is one step, unless it leaves that to another optimizer.
        if not rl.steps_within(users_step, by_hand):
            Optimizer.step(self)
        return rl.derive()

    def zero_grad(self, set_to_none: rl.Value = True) -> None:
        if not self._is_driven and (self._skips is None or not self._skips()):
            rl.clear(self)

    def state_dict(self) -> rl.Value:
        state = rl.mark(rl.derive(), rl.store(self))
        if not self._has_state and self._family:
            state._owner = lambda: self
        return state

    def load_state_dict(self, state_dict: rl.Value) -> None:
        rl.restore(self, how="empty" if self._asked_for_nothing else "")

    def __setstate__(self, state: rl.Value) -> None:
        rl.restore(self)
