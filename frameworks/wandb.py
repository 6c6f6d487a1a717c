import ranklint as rl

log = rl.show
config = rl.setting()
run = rl.derive(rl.entropy())


def agent(sweep_id: rl.Value, function: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
    if function is not None:
        function()
