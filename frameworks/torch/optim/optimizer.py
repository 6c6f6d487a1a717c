import ranklint as rl


class Optimizer:
    _family = ""

    def __init__(self, params: rl.Value, defaults: rl.Value) -> None:
        self.defaults = defaults
        self.param_groups: list[rl.Value] = []
        self.state = rl.derive()
        params = list(params)
        if rl.is_seen(params) and params and rl.is_seen(params[0]) and isinstance(params[0], dict):
            for group in params:
                self.add_param_group(group)
        else:
            self.add_param_group({"params": params})

    def add_param_group(self, param_group: rl.Value) -> None:
        group = {"lr": rl.unseen(), "_scheduled": False, **self.defaults, **param_group}
        self.param_groups.append(group)
        rl.optimize(self, group["params"])

    def step(self, closure: rl.Value = None) -> rl.Value:
        loss = None if closure is None else closure()
        for group in self.param_groups:
            rl.rate(self, amount=group["lr"], how="scheduled" if group["_scheduled"] else "")
        rl.step(self, how=self._family)
        return loss

    def zero_grad(self, set_to_none: rl.Value = True) -> None:
        rl.clear(self)

    state_dict = load_state_dict = staticmethod(rl.derive)
