import ranklint as rl


class Path:
    """A path is a plain value that knows which file it names. `_opaque.py` has its methods."""

    @classmethod
    def _class_call(cls, *parts: rl.Value) -> rl.Value:
        return rl.file_at(*parts)

    home = cwd = staticmethod(rl.derive)


PurePath = PosixPath = PurePosixPath = Path
