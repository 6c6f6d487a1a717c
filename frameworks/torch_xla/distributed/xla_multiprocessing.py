import ranklint as rl


def spawn(fn, args=(), nprocs=None, *others, **options):
    if not (rl.known(nprocs) and nprocs == 1):
        rl.world(None, how="xla")
    rl.load(None, how="inherited")
    fn(rl.new_rank(), *args)


# Its `to` gives back the model, as the model's own does.
MpModelWrapper = rl.first


class MpSerialExecutor:
    def run(self, fn):
        return fn()
