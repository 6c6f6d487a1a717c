import ranklint as rl


class Weights:
    seed = None  # that new weights are drawn with


class Module:
    _mode_word = ".training"

    def __init__(self, *args, **kwargs):
        rl.initialize(self, amount=Weights.seed)

    def __call__(self, *args, **kwargs):
        return rl.forward(self, self.forward, *args, **kwargs)

    def forward(self, *args, **kwargs):
        return rl.opaque_output(args, kwargs)

    def train(self, mode=True):
        rl.set_mode(self, when=mode)
        return self

    def eval(self):
        self.train(False)
        return self

    @property
    def training(self):
        return rl.is_training(self)

    def parameters(self, *args, **kwargs):
        return rl.parameters(self)

    named_parameters = state_dict = parameters

    def load_state_dict(self, *args, **kwargs):
        rl.load(self)
        return rl.derive()

    def requires_grad_(self, requires_grad=True):
        rl.freeze(self, when=not requires_grad)
        return self

    def to(self, *args, **kwargs):
        return self

    cuda = cpu = float = half = double = bfloat16 = type = to_empty = share_memory = to
    zero_grad = buffers = named_buffers = compile = staticmethod(rl.derive)

    @property
    def _orig_mod(self):
        """`torch.compile` gives back the model itself."""
        return self

    def add_module(self, name, module):
        setattr(self, name, module)

    def register_buffer(self, name, tensor, persistent=True):
        if rl.known(name):
            setattr(self, name, tensor)

    register_parameter = register_buffer

    def modules(self):
        for _ in range(rl.setting()):
            yield rl.part(self, "any part")

    children = modules

    def named_modules(self, *args, **kwargs):
        for module in self.modules():
            yield rl.setting(), module

    named_children = named_modules

    def apply(self, fn):
        fn(rl.part(self, "any part"))
        return self


class UnseenNetwork(Module):
    """A network from a library. Any attribute may be one of its parts."""

    _uses_mode = None

    def __getattr__(self, name):
        return rl.part(self, name)
