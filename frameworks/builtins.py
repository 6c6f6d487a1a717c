"""Python's built-in names."""

import ranklint as rl

# Libraries that neither set a model's mode, nor reseed a sampler, nor touch gradients.
_HARMLESS_LIBRARIES = (
    "PIL", "abc", "albumentations", "atexit", "base64", "bisect", "codecs", "colorama", "csv", "cv2", "dataclasses",
    "datetime", "einops", "enum", "errno", "gc", "glob", "gzip", "h5py", "hashlib", "imageio", "inspect",
    "librosa", "loguru", "matplotlib", "mlflow", "numbers", "packaging", "pandas", "pathlib", "platform", "pprint",
    "psutil", "re", "scipy", "shutil", "signal", "skimage", "sklearn", "socket", "soundfile", "statistics", "string",
    "struct", "subprocess", "tabulate", "tensorboard", "tensorboardX", "termcolor", "textwrap", "time",
    "timeit", "torchaudio", "traceback", "warnings",
)  # fmt: skip

bool = rl.to_bool
int = rl.to_int
float = rl.to_float
list = tuple = set = frozenset = sorted = reversed = rl.to_list
dict = rl.to_dict
max = rl.greatest
min = rl.least
len = rl.length
range = xrange = rl.count_up
iter = rl.iterator
next = rl.next_item
abs = round = rl.first
print = rl.show
exit = quit = rl.end_program

isinstance = rl.is_instance
type = rl.type_of
callable = rl.is_callable
hasattr = rl.has_attribute
getattr = rl.get_attribute
setattr = rl.set_attribute
super = rl.superclass
property = rl.as_property
staticmethod = rl.as_static
classmethod = rl.as_classwide

all = any = bytes = chr = delattr = dir = divmod = format = hash = hex = id = input = rl.derive
issubclass = open = ord = repr = slice = rl.derive
eval = globals = locals = rl.unseen


class object:
    pass


def exec(*args: rl.Value) -> None:
    rl.forget_globals()


def str(value: rl.Value = "", *args: rl.Value) -> rl.Value:
    rl.show(value)
    return value if rl.known(value) and isinstance(value, str) else rl.text(value)


def vars(value: rl.Value = None) -> rl.Value:
    return rl.unseen() if value is None else value.__dict__


def pow(base: rl.Value, exponent: rl.Value, modulus: rl.Value = None) -> rl.Value:
    return base**exponent


def sum(items: rl.Value, start: rl.Value = 0) -> rl.Value:
    for item in items:
        start = start + item
    return start


def enumerate(iterable: rl.Value, start: rl.Value = 0) -> rl.Value:
    for item in iterable:
        yield rl.counter(), item


def filter(predicate: rl.Value, items: rl.Value) -> rl.Value:
    yield from items


def map(function: rl.Value, *iterables: rl.Value) -> rl.Value:
    for items in zip(*iterables):
        yield function(*items)


def zip(*iterables: rl.Value, strict: rl.Value = False) -> rl.Value:
    rows = rl.zip_known(iterables)
    return _zip_unknown(iterables) if rows is None else rows


def _zip_unknown(iterables: rl.Value) -> rl.Value:
    # Only one generator can run around the loop's body, so one item stands for each of the others.
    others = [next(iter(other)) for other in iterables[1:]]
    for item in iterables[0]:
        yield [item, *others]
