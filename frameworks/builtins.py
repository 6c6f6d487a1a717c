"""Python's built-in names."""

import ranklint as rl

# Libraries that neither set a model's mode, nor reseed a sampler, nor touch gradients.
_HARMLESS_LIBRARIES = (
    "PIL", "abc", "albumentations", "atexit", "base64", "bisect", "codecs", "colorama", "csv", "cv2",
    "einops", "errno", "gc", "glob", "gzip", "h5py", "hashlib", "imageio",
    "librosa", "loguru", "matplotlib", "mlflow", "numbers", "packaging", "pandas", "platform", "pprint",
    "psutil", "re", "scipy", "shutil", "signal", "skimage", "sklearn", "socket", "soundfile", "statistics", "string",
    "struct", "subprocess", "tabulate", "tensorboard", "tensorboardX", "termcolor", "textwrap",
    "timeit", "torchaudio", "traceback", "warnings",
    "aim", "clearml", "comet_ml", "neptune", "swanlab", "trackio",
)  # fmt: skip

# Libraries whose source is not read where they are installed, since _opaque.py knows what their calls do.
_GUESSED_LIBRARIES = ("datasets", "torchdata", "torchmetrics", "webdataset")

bool = rl.to_bool
int = rl.to_int
float = rl.to_float
list = tuple = set = frozenset = sorted = rl.to_list
reversed = rl.to_reversed
any = rl.any_of
all = rl.all_of
dict = rl.to_dict
max = rl.greatest
min = rl.least
len = rl.length
range = xrange = rl.count_up
iter = rl.iterator
next = rl.next_item
print = rl.show
exit = quit = rl.end_program

isinstance = rl.is_instance
issubclass = rl.is_subclass
type = rl.type_of
callable = rl.is_callable
hasattr = rl.has_attribute
getattr = rl.get_attribute
setattr = rl.set_attribute
delattr = rl.delete_attribute
super = rl.superclass
property = rl.as_property
staticmethod = rl.as_static
classmethod = rl.as_classwide

bytes = chr = dir = format = hash = hex = id = input = rl.derive
ord = repr = slice = rl.derive
locals = rl.unseen


def _trainer_named(name: rl.Value) -> rl.Value:
    """What a setting picks among the names of the user's file, where it is to pick a trainer; else None."""
    return getattr(rl.calling_module(), name) if rl.is_named(name, "trainer|Trainer|solver|runner") else None


def eval(source: rl.Value, *scopes: rl.Value) -> rl.Value:
    trainer = _trainer_named(source)
    return rl.unseen(source, *scopes) if trainer is None else trainer


class globals:
    def __init__(self) -> None:
        self._unseen = rl.unseen()

    def __getitem__(self, name: rl.Value) -> rl.Value:
        trainer = _trainer_named(name)
        return self._unseen[name] if trainer is None else trainer

    def __getattr__(self, name: rl.Value) -> rl.Value:
        return rl.member(self._unseen, name)


class object:
    def __new__(cls: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        """A class that is called from here gives a blank object."""
        return cls()

    def __setattr__(self, name: rl.Value, value: rl.Value) -> None:
        self.__dict__[name] = value


def _to_dict_fromkeys(keys: rl.Value, value: rl.Value = None) -> rl.Value:
    return {key: value for key in keys}  # noqa: C420


class _Entered:
    """Stands for a context manager whose code has run already."""

    def __init__(self: rl.Value, result: rl.Value) -> None:
        self._result = result

    def __enter__(self: rl.Value) -> rl.Value:
        return self._result


def _run_within(manager: rl.Value, function: rl.Value) -> rl.Value:
    """What a context manager makes of the function that it decorates."""

    def decorated(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        with manager:
            return function(*args, **kwargs)

    return decorated


def open(file: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.file_at(file)


def abs(number: rl.Value) -> rl.Value:
    return -number if rl.known(number) and number < 0 else number


def round(number: rl.Value, ndigits: rl.Value = None) -> rl.Value:
    return (number + 0.5) // 1 if rl.known(number) and ndigits is None and number % 1 else number


def _bound(receiver: rl.Value, name: rl.Value) -> rl.Value:
    """A list's method, as a value."""
    return lambda *args: rl.call_method(receiver, name, *args)


def _function_get(function: rl.Value, receiver: rl.Value, kind: rl.Value = None) -> rl.Value:
    return lambda *args, **kwargs: function(receiver, *args, **kwargs)


def divmod(dividend: rl.Value, divisor: rl.Value) -> rl.Value:
    return dividend // divisor, dividend % divisor


def exec(*args: rl.Value) -> None:
    rl.forget_globals()


def str(value: rl.Value = "", *args: rl.Value) -> rl.Value:
    rl.show(value)
    return value if rl.known(value) and isinstance(value, str) else rl.text(value)


def vars(*values: rl.Value) -> rl.Value:
    return values[0].__dict__ if values else rl.unseen()


def pow(base: rl.Value, exponent: rl.Value, modulus: rl.Value = None) -> rl.Value:
    return base**exponent


def sum(items: rl.Value, start: rl.Value = 0) -> rl.Value:
    for item in items:
        start = start + item
    return start


def enumerate(iterable: rl.Value, start: rl.Value = 0) -> rl.Value:
    if rl.is_roster(iterable):
        for position, item in zip(range(len(iterable)), iterable):
            yield start + position, item
    else:
        for item in iterable:
            yield rl.counter(), item


def filter(predicate: rl.Value, items: rl.Value) -> rl.Value:
    # One item stands for all those of a loader or of a model's parameters, so it must pass.
    is_list = rl.is_seen(items) and isinstance(items, list)
    for item in items:
        if not is_list or (item if predicate is None else predicate(item)):
            yield item


def map(function: rl.Value, *iterables: rl.Value) -> rl.Value:
    for items in zip(*iterables):
        yield function(*items)


def zip(*iterables: rl.Value, strict: rl.Value = False) -> rl.Value:
    rows = rl.zip_known(iterables)
    return _zip_unknown(iterables) if rows is None else rows


def _zip_unknown(iterables: rl.Value) -> rl.Value:
    # Only one generator can run around the loop's body, so one item stands for each of the others.
    others = [next(iter(other)) for other in iterables[1:]]
    # A range ends the loop on all ranks alike.
    if others and rl.is_counter(others[0]) and rl.is_uneven(rl.contents(iterables[0])):
        rl.join(None)
    for item in iterables[0]:
        yield [item, *others]


def __import__(name: rl.Value, *args: rl.Value, fromlist: rl.Value = (), **kwargs: rl.Value) -> rl.Value:
    return rl.imported(name) if fromlist else rl.unseen(name)
