import _ranks
import _types
import ranklint as rl


class Weights:
    seed = None  # that new weights are drawn with
    device_seed: rl.Value = None  # of the devices' generators
    seeding: rl.Value = None  # the event that set it

    @staticmethod
    def seed_devices(seed: rl.Value) -> None:
        Weights.device_seed = seed
        Weights.seeding = rl.sample(None, how="seed")


class _Handle:
    def __init__(self, module: rl.Value) -> None:
        self._module: rl.Value = lambda: module

    def remove(self) -> None:
        self._module()._hooks_before = self._module()._hooks_after = ()


class Module:
    _mode_word = ".training"
    _hooks_before: rl.Value = ()
    _hooks_after: rl.Value = ()
    # What `fully_shard` or `replicate` has made of it. Plain flags, since objects would not merge where paths meet.
    _is_sharded: rl.Value = False
    _skips_sync: rl.Value = False
    _gathers_shards: rl.Value = False
    _shard_mesh: rl.Value = None

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.initialize(self, amount=Weights.seed)

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if self._is_sharded and not rl.in_forward():
            if rl.recording():
                rl.reduce(self, other=self._shard_mesh, how="skipped" if self._skips_sync else "wrapper")
            elif self._gathers_shards:
                rl.collective(self._shard_mesh, how="forward pass, which gathers the shards")
        for hook in self._hooks_before:
            hook(self, args)
        output = rl.forward(self, self.forward, *args, **kwargs)
        for hook in self._hooks_after:
            changed = hook(self, args, output)
            output = output if changed is None else changed
        return output

    def register_forward_pre_hook(self, hook: rl.Value, **options: rl.Value) -> rl.Value:
        self._hooks_before = (*self._hooks_before, hook)
        return _Handle(self)

    def register_forward_hook(self, hook: rl.Value, **options: rl.Value) -> rl.Value:
        self._hooks_after = (*self._hooks_after, hook)
        return _Handle(self)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.opaque_output(args, kwargs)

    def train(self, mode: rl.Value = True) -> rl.Value:
        rl.set_mode(self, when=mode)
        return self

    def eval(self) -> rl.Value:
        self.train(False)
        return self

    @property
    def training(self) -> rl.Value:
        return rl.is_training(self)

    @training.setter
    def training(self, mode: rl.Value) -> None:
        # An override of `train` may set the flag and go through the parts itself.
        if rl.mentions(self, "def train("):
            rl.set_mode(self, when=mode)

    def parameters(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.parameters(self)

    named_parameters = parameters

    def state_dict(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.mark(rl.parameters(self), rl.store(self))

    def load_state_dict(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.load(self, args or kwargs.get("state_dict"))
        # What a loose load leaves out keeps its parameters, and may be all that trains.
        assigns, is_strict = kwargs.get("assign"), args[1] if len(args) > 1 else kwargs.get("strict", True)
        if rl.known(assigns) and assigns and rl.known(is_strict) and is_strict:
            rl.hazard(self, how="assigned")
        return rl.derive()

    def requires_grad_(self, requires_grad: rl.Value = True) -> rl.Value:
        rl.freeze(self, when=not requires_grad)
        return self

    def zero_grad(self, set_to_none: rl.Value = True) -> None:
        rl.clear(self)

    def to(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if args:
            _ranks.picks_device(args[0])
        _types.move(self, args, kwargs)
        return self

    cuda = cpu = type = share_memory = to
    compile = staticmethod(rl.derive)

    def float(self) -> rl.Value:
        rl.cast(self, how="float32")
        return self

    double = float

    def half(self) -> rl.Value:
        rl.cast(self, how="float16")
        return self

    def bfloat16(self) -> rl.Value:
        rl.cast(self, how="bfloat16")
        return self

    def to_empty(self, *, device: rl.Value, recurse: rl.Value = True) -> rl.Value:
        rl.cast(self, how="empty")
        return self

    def reset_parameters(self) -> None:
        rl.cast(self, how="filled")

    def buffers(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.buffer(self, how="read")
        return rl.derive()

    named_buffers = buffers

    @property
    def _orig_mod(self) -> rl.Value:
        """`torch.compile` gives back the model itself."""
        return self

    def set_gradient_divide_factor(self, factor: rl.Value) -> None:
        rl.wrap(self, amount=factor, how="sharded")

    set_reduce_scatter_divide_factor = set_gradient_divide_factor

    def set_requires_gradient_sync(self, requires_gradient_sync: rl.Value, *, recurse: rl.Value = True) -> None:
        self._skips_sync = recurse and not requires_gradient_sync
        # It may come between the forward and the backward pass, and FSDP reads it in the latter.
        passes_announce = rl.is_closed(self) and self._is_sharded is True and rl.has_run(self)
        if requires_gradient_sync and (not passes_announce or rl.comes_after_forward(self)):
            rl.reduce(self, other=self._shard_mesh, how="wrapper")

    def _manages_shards(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """FSDP 2's methods for when the weights are held whole, and for when it waits."""

    set_reshard_after_forward = set_reshard_after_backward = reshard = set_unshard_in_backward = _manages_shards
    set_modules_to_forward_prefetch = set_modules_to_backward_prefetch = _manages_shards
    set_is_last_backward = set_post_optim_event = set_force_sum_reduction_for_comms = _manages_shards

    def register_comm_hook(self, state: rl.Value, hook: rl.Value) -> None:
        rl.wrap(self, amount=rl.unseen(), how="sharded")

    def add_module(self, name: rl.Value, module: rl.Value) -> None:
        setattr(self, name, module)

    register_module = add_module

    def register_buffer(self, name: rl.Value, tensor: rl.Value, persistent: rl.Value = True) -> None:
        if rl.known(name) and not rl.is_seen(tensor):
            tensor = rl.name(rl.own_copy(tensor), name)
            rl.mark(tensor, rl.buffer(self, other=tensor, how="" if persistent else "transient"))
        self.register_parameter(name, tensor)

    def register_parameter(self, name: rl.Value, param: rl.Value) -> None:
        if rl.known(name):
            setattr(self, name, param)

    def modules(self) -> rl.Value:
        for _ in range(rl.setting()):
            yield rl.part(self, None)

    children = modules

    def named_modules(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        for module in self.modules():
            yield rl.setting(), module

    named_children = named_modules

    def get_submodule(self, target: rl.Value) -> rl.Value:
        return rl.part(self, None)

    def apply(self, fn: rl.Value) -> rl.Value:
        fn(rl.part(self, None))
        if not rl.in_construction() and rl.is_function(fn) and rl.mentions(fn, "normal_(|uniform_(|orthogonal_("):
            rl.hazard(None, other=self, amount=Weights.device_seed, how="filled")
        return self


class UnseenNetwork(Module):
    """A network from a library. Any attribute may be one of its parts."""

    _uses_mode = None

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # A program may call it by name, and none of its parts would show that pass.
        return rl.opaque_output(args, kwargs) if rl.in_forward() else rl.forward(self, None, *args, **kwargs)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.part(self, name)
