import ranklint as rl


def spawn(fn: rl.Value, args: rl.Value = (), nprocs: rl.Value = None, *others: rl.Value, **options: rl.Value) -> None:
    if not (rl.known(nprocs) and nprocs == 1):
        rl.world(None, how="xla")
    rl.load(None, how="inherited")
    fn(rl.new_rank(), *args)


# Its `to` gives back the model, as the model's own does.
MpModelWrapper = rl.first


class MpSerialExecutor:
    def run(self, fn: rl.Value) -> rl.Value:
        return fn()
