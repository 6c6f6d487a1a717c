import ranklint as rl

_WORLD_SIZES = ("WORLD_SIZE", "SLURM_NTASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
_RANKS = ("RANK", "LOCAL_RANK", "SLURM_PROCID", "SLURM_LOCALID", "OMPI_COMM_WORLD_RANK", "PMI_RANK")


class _Environment:
    """The launcher's variables are taken to be set: we ask what happens on more than one rank."""

    _values = rl.setting()
    _rank = rl.new_rank()

    def __getitem__(self, name: rl.Value) -> rl.Value:
        if rl.known(name) and name in _WORLD_SIZES:
            return rl.world_size()
        if rl.known(name) and name in _RANKS:
            return self._rank
        return rl.member(self._values, name)

    def __setitem__(self, name: rl.Value, value: rl.Value) -> None:
        pass

    def __contains__(self, name: rl.Value) -> rl.Value:
        return (rl.known(name) and name in ("WORLD_SIZE", "RANK", "LOCAL_RANK")) or name in self._values

    def get(self, name: rl.Value, default: rl.Value = None) -> rl.Value:
        return self[name]


environ = _Environment()
getenv = environ.get
_exit = rl.end_program
