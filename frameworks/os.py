import _ranks
import ranklint as rl

_WORLD_SIZES = ("WORLD_SIZE", "SLURM_NTASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
_GLOBAL_RANKS = ("RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK")
_LOCAL_RANKS = ("LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK")


class _Environment:
    """The launcher's variables are taken to be set: we ask what happens on more than one rank."""

    _values = rl.setting()

    def __getitem__(self, name: rl.Value) -> rl.Value:
        if rl.known(name) and name in _WORLD_SIZES:
            return rl.world_size()
        if rl.known(name) and name in _GLOBAL_RANKS:
            return _ranks.GLOBAL
        if rl.known(name) and name in _LOCAL_RANKS:
            return _ranks.LOCAL
        return rl.member(self._values, name)

    def __setitem__(self, name: rl.Value, value: rl.Value) -> None:
        if rl.known(name) and name == "MASTER_ADDR":
            _ranks.meets_at(value)

    def setdefault(self, name: rl.Value, value: rl.Value = None) -> rl.Value:
        self[name] = value
        return self[name]

    def __contains__(self, name: rl.Value) -> rl.Value:
        return (rl.known(name) and name in ("WORLD_SIZE", "RANK", "LOCAL_RANK")) or name in self._values

    def get(self, name: rl.Value, default: rl.Value = None) -> rl.Value:
        return self[name]


environ = _Environment()
getenv = environ.get
_exit = rl.end_program
getpid = rl.entropy


def makedirs(name: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.file(None, amount=name)


mkdir = makedirs


class path:
    exists = isdir = isfile = staticmethod(_ranks.looks_for)

    @staticmethod
    def join(*parts: rl.Value) -> rl.Value:
        return rl.path_text(*parts)

    @staticmethod
    def dirname(p: rl.Value) -> rl.Value:
        return rl.path_text(p, "..")

    abspath = realpath = normpath = expanduser = staticmethod(rl.path_text)
