"""Compares the signatures in frameworks/ with the real ones, and prints as JSON what it compared and what differs.

Usage: compare_signatures.py PACKAGE...
"""

import contextlib
import importlib
import inspect
import json
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock, patch

MODELS = Path(__file__).resolve().parents[2] / "frameworks"
Kind = inspect.Parameter
POSITIONAL = (Kind.POSITIONAL_ONLY, Kind.POSITIONAL_OR_KEYWORD)
VARIADIC = (Kind.VAR_POSITIONAL, Kind.VAR_KEYWORD)
ALSO_STANDS_FOR = {
    "jax.Mesh.": "jax.sharding.Mesh.",
    "jax.tree_map": "jax.tree_util.tree_map",
    "lightning.pytorch.EarlyStopping": "lightning.pytorch.callbacks.EarlyStopping",
    "lightning.pytorch.GradientAccumulation": "lightning.pytorch.callbacks.GradientAccumulation",
    "lightning.pytorch.ModelCheckpoint": "lightning.pytorch.callbacks.ModelCheckpoint",
    "transformers.HfDeepSpeedConfig": "transformers.integrations.HfDeepSpeedConfig",
    "tensorflow.train.": "tensorflow.compat.v1.train.",
    "torch.distributed.algorithms.Periodic": "torch.distributed.algorithms.model_averaging.averagers.Periodic",
    "torch.distributed.algorithms.Hierarchical": (
        "torch.distributed.algorithms.model_averaging.hierarchical_model_averager.Hierarchical"
    ),
    "torch.distributed.algorithms.average_": "torch.distributed.algorithms.model_averaging.utils.average_",
    "torch.distributed.tensor.parallelize_": "torch.distributed.tensor.parallel.parallelize_",
    "torch.distributed.tensor.context_": "torch.distributed.tensor.experimental.context_",
    "torch.distributed.tensor.Colwise": "torch.distributed.tensor.parallel.Colwise",
    "torch.nn.Module.set_": "torch.distributed.fsdp.FSDPModule.set_",
    "torch.nn.Module.register_comm_hook": "torch.nn.parallel.DistributedDataParallel.register_comm_hook",
    "torch.distributed.checkpoint.": "torch.distributed.checkpoint.state_dict.",
    "transformers.PreTrainedModel.": "transformers.GenerationMixin.",
}
# To import all of its names would take minutes.
SAMPLES = {"transformers": ["AutoModelForCausalLM", "get_linear_schedule_with_warmup"]}


def import_through_cycles(name, globals=None, locals=None, fromlist=(), level=0):
    """The models may import a name before it is defined, which Python refuses. They get a stand-in for it."""
    module = importlib.__import__(name, globals, locals, fromlist, level)
    if not (vars(module).get("__file__") or "").startswith(str(MODELS)):
        return module
    for key in fromlist or ():
        # A package's `__getattr__` would answer in its submodule's place.
        if module.__name__ == module.__package__ and Path(module.__file__).with_name(f"{key}.py").exists():
            vars(module).setdefault(key, importlib.import_module(f"{module.__name__}.{key}"))
    early = [
        key for key in fromlist or () if not hasattr(module, key) and f"{module.__name__}.{key}" not in sys.modules
    ]
    if early and getattr(module.__spec__, "_initializing", False):
        return SimpleNamespace(**vars(module), **{key: MagicMock() for key in early})
    return module


def load_models(packages):
    """The models, by the names of the modules that they stand for. Afterwards those names are free again."""
    # They are ordinary Python, so with stand-ins for the intrinsics they can be imported.
    sys.modules["ranklint"] = MagicMock()
    sys.dont_write_bytecode = True
    real_random = sys.modules.pop("random", None)
    before = set(sys.modules)
    sys.path.insert(0, str(MODELS))
    # A folder with no __init__.py would lose to the real package, wherever that is on the path.
    for package in packages:
        if (MODELS / package).is_dir() and not (MODELS / package / "__init__.py").exists():
            sys.modules[package] = ModuleType(package)
            sys.modules[package].__path__ = [str(MODELS / package)]
    models = {}
    paths = [
        path for package in packages for path in (*MODELS.glob(f"{package}.py"), *MODELS.glob(f"{package}/**/*.py"))
    ]
    for path in sorted(paths):
        name = ".".join(path.relative_to(MODELS).with_suffix("").parts).removesuffix(".__init__")
        with patch("builtins.__import__", import_through_cycles):
            models[name] = importlib.import_module(name)
    sys.path.pop(0)
    for name in set(sys.modules) - before:
        del sys.modules[name]
    if real_random:
        sys.modules["random"] = real_random
    return models


def real_object(name):
    """By the attributes or submodules on the way; None if there is none."""
    parts = name.split(".")
    found = importlib.import_module(parts[0])
    for depth, part in enumerate(parts[1:], start=2):
        try:
            found = getattr(found, part, None) or importlib.import_module(".".join(parts[:depth]))
        except ImportError:
            return None
    return found


def moved(name):
    return next((name.replace(old, new, 1) for old, new in ALSO_STANDS_FOR.items() if name.startswith(old)), name)


def is_modelled(value):
    return inspect.isfunction(value) and Path(value.__code__.co_filename).is_relative_to(MODELS)


def members(name, value, keys):
    """The public functions, constructors and methods of a model's module or class, by their dotted names."""
    for key in keys:
        member = getattr(value, key, None)
        if key.startswith("_") and key not in ("__init__", "__call__"):
            continue
        if is_modelled(member):
            yield f"{name}.{key}", member
        elif inspect.isclass(member) and member is not value:
            yield from members(f"{name}.{key}", member, dir(member))


def parameters(function):
    return [parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"]


def differences(model, real):
    """The ways in which a call that the real function accepts binds otherwise in the model."""
    own = [parameter.name for parameter in model if parameter.kind in POSITIONAL]
    named = [parameter.name for parameter in model if parameter.kind not in VARIADIC]
    kinds = {parameter.kind for parameter in model}
    positional = [parameter for parameter in real if parameter.kind in POSITIONAL]
    for position, parameter in enumerate(positional):
        if position < len(own):
            if own[position] != parameter.name and parameter.kind != Kind.POSITIONAL_ONLY:
                yield f"position {position} is {parameter.name}, not {own[position]}"
        elif parameter.name in named:
            yield f"{parameter.name} can be given at position {position}"
        elif Kind.VAR_POSITIONAL not in kinds:
            yield f"no place for {parameter.name} at position {position}"
    for parameter in real:
        by_name = parameter.kind in (Kind.POSITIONAL_OR_KEYWORD, Kind.KEYWORD_ONLY)
        if by_name and parameter.name not in named and Kind.VAR_KEYWORD not in kinds:
            yield f"no place for {parameter.name} by name"


def compare(packages):
    modelled, matched, compared, different = set(), set(), set(), []
    for module, model in load_models(packages).items():
        # A model with a `__getattr__` stands for every name of the real module.
        others = SAMPLES.get(module) or (dir(real_object(module)) if "__getattr__" in vars(model) else ())
        keys = {*vars(model), *others}
        for name, function in members(module, model, sorted(keys)):
            definition = f"{function.__module__}.{function.__qualname__}"
            if function.__module__.partition(".")[0] in packages:
                modelled.add(definition)
            real = real_object(name) or real_object(moved(name))
            if name.endswith(".__init__") and inspect.isfunction(factory := real_object(name[: -len(".__init__")])):
                real = factory  # a class of the model stands for it
            if real is None:
                continue
            matched.add(definition)
            try:
                found = list(differences(parameters(function), parameters(real)))
            except (ValueError, TypeError):
                continue  # written in C or a field, with no signature to read
            compared.add(definition)
            different += [{"name": name, "model": definition, "text": text} for text in found]
    return {
        "compared": sorted(compared),
        "no signature": sorted(matched - compared),
        "absent": sorted(modelled - matched),
        "differences": different,
    }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        report = compare(sys.argv[1:])
    print(json.dumps(report))
