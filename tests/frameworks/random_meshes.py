"""Writes seeded random programs of one step on a mesh of two axes. docs/proofs.md says what they are made of."""

from random_steps import FEATURES, OUTPUTS, Loss, PyTorchWriter, indented

# Every number that a program scales by is one of these primes, a size or b.
CONSTANTS = (7, 11, 13)
ALL_DATA = (("dp_replicate", "dp_shard"), ("replicate", "shard"), ("ddp", "fsdp"))
SOME_DATA = (("dp", "tp"), ("tp", "dp"), ("pp", "dp"), ("data", "tensor"))


class MeshWriter(PyTorchWriter):
    """An axis is 0 or 1, and None stands for the whole job."""

    CONTEXT = "args, x, flaw, world_size, mesh"
    IMPORTS = (
        *PyTorchWriter.IMPORTS,
        "import torch.distributed._functional_collectives as funcol",
        "from torch.distributed.device_mesh import init_device_mesh",
        "from torch.distributed.tensor import DTensor, Partial, Replicate",
    )

    def __init__(self, seed):
        super().__init__(seed)
        self.axes = self.pick(*(ALL_DATA if self.chance(0.6) else SOME_DATA))
        self.data_axes = [0, 1] if self.axes in ALL_DATA else [int(self.axes[1] == "dp")]

    def data_axis(self):
        return self.pick(*self.data_axes, *self.data_axes, None)

    def part(self, axis):
        return f'mesh["{self.axes[axis]}"]'

    def group(self, axis):
        if axis is None:
            return self.pick("None", "dist.group.WORLD")
        name = self.axes[axis]
        return self.pick(f"{self.part(axis)}.get_group()", f'mesh.get_group("{name}")', f"mesh.get_group({axis})")

    def size(self, axis):
        if axis is None:
            return self.pick("world_size", "dist.get_world_size()", "mesh.size()")
        ways = (f"{self.part(axis)}.size()", f"mesh.size({axis})", f"dist.get_world_size({self.group(axis)})")
        return self.pick(*ways, f"args.size_{axis}", f"(world_size // mesh.size({1 - axis}))")

    def rank(self, axis):
        if axis is None:
            return self.pick("dist.get_rank()", "mesh.get_rank()")
        ways = (f"{self.part(axis)}.get_local_rank()", f'mesh.get_local_rank("{self.axes[axis]}")')
        return self.pick(*ways, f"dist.get_rank({self.group(axis)})", f"mesh.get_coordinate()[{axis}]")

    def summed(self, tensor, axis, op="sum"):
        """The lines that reduce it, and give the result its name."""
        group, constant = self.group(axis), f"dist.ReduceOp.{op.upper()}"
        ways = [
            f"dist.all_reduce({tensor}, {constant}, {group})",
            f"dist.all_reduce({tensor}, {constant}, group={group})",
        ]
        if axis is not None:
            # Until it is waited for, a functional result is a wrapper that ignores an assignment to its `data`.
            placed = f'DTensor.from_local({tensor}, {self.part(axis)}, [Partial("{op}")])'
            ways.append(f'{tensor} = funcol.wait_tensor(funcol.all_reduce({tensor}, "{op}", {self.part(axis)}))')
            ways.append(
                f"{tensor} = {placed}."
                + self.pick("full_tensor()", "redistribute(placements=[Replicate()]).to_local()")
            )
        return [self.pick(*ways)]

    def amount(self):
        kind = self.random.choices(["size", "batch", "constant", "count", "peers"], [80, 10, 15, 20, 2])[0]
        if kind == "count":
            name = self.new_name("count")
            return [f"{name} = torch.tensor(float(len(x)))", *self.summed(name, self.data_axis())], name
        return [], {
            "size": self.size(self.data_axis()),
            "batch": self.pick("args.batch_size", "x.size(0)", "len(x)"),
            "constant": self.pick("7", "11.0", "args.weight"),
            "peers": self.size(self.pick(0, 1)),
        }[kind]

    def loss_operation(self, loss):
        if self.chance(0.75):
            return [loss.line(line) for line in self.scaling(self.DIVISIONS, self.MULTIPLICATIONS)]
        axis = self.data_axis()
        group = self.group(axis)
        text = self.pick(
            f"dist.all_reduce(@, group={group})",
            f"@ = differentiable.all_reduce(@, group={group})",
            f"@ = differentiable.all_reduce(@, dist.ReduceOp.AVG, {group})",
            f"shown = @.detach().clone()\ndist.all_reduce(shown, group={group})\nshown /= {self.size(axis)}",
        )
        return [loss.line(line) for line in text.split("\n")]

    def gradient_reduction(self, axis):
        op = self.pick("sum", "sum", "avg")
        lines = self.summed("p.grad", axis, op)
        if op == "sum" and self.chance(0.6):
            divisor = self.size(axis if self.chance(0.7) else self.data_axis())
            lines.append(self.pick(*self.GRADIENT_DIVISIONS).replace("$", divisor))
        return self.over_gradients(lines)

    def gradient_operation(self):
        if self.chance(0.7):
            return self.over_gradients(self.scaling(self.GRADIENT_DIVISIONS, self.GRADIENT_MULTIPLICATIONS))
        return self.gradient_reduction(self.data_axis() if self.chance(0.9) else self.pick(0, 1))

    def rank_test(self, axis):
        tests = ["== 0", "== 0", "!= 0", "> 0", "== 1", "!= 1"]
        if axis is not None:
            tests += [f"== {self.part(axis)}.size() - 1", f"!= args.size_{axis} - 1"]
        return f"{self.rank(axis)} {self.pick(*tests)}"

    def parting_test(self):
        """The lines that prepare a test which may differ by rank, and the test."""
        kind = self.random.choices(["axis", "job", "both", "data", "agreed"], [10, 3, 2, 3, 2])[0]
        if kind == "agreed":
            return ["bad = torch.isnan(flaw).any().double()", "dist.all_reduce(bad)"], "bad.item() > 0"
        return [], {
            "axis": self.rank_test(self.pick(0, 1)),
            "job": self.rank_test(None),
            "both": f"{self.rank_test(0)} and {self.rank_test(1)}",
            "data": self.pick("torch.isnan(flaw).any()", "torch.isfinite(flaw).all()"),
        }[kind]

    def meeting(self):
        """A collective that some ranks may miss."""
        lines, test = self.parting_test()
        group = self.group(self.pick(0, 0, 1, 1, None))
        call = self.pick(f"dist.barrier({group})", f"dist.all_reduce(torch.ones(1), group={group})")
        form = self.pick("if", "if", "else", "return", "both")
        lines += [f"if {test}:", "    " + {"else": "pass", "return": "return"}.get(form, call)]
        lines += {"if": [], "return": [call]}.get(form, ["else:", f"    {call}"])
        if self.chance(0.25):
            lines = [f"if {self.condition()}:", *indented(lines)]
        if form != "return":
            return lines
        # Always called: a function that nothing calls is checked on its own, whatever the flags say.
        self.helpers += [f"def meet({self.CONTEXT}):", *indented(lines), "", ""]
        return [f"meet({self.CONTEXT})"]

    def train(self):
        loss = Loss("loss", "a", False, False)
        function = self.pick("F.mse_loss", "F.l1_loss")
        self.oracles["a"] = f'{function}(out, y, reduction="none")'
        start = self.pick(f"{function}(out, y)", f"{function}(out, y)", self.oracles["a"] + ".mean(1).sum()")
        step = ["out = model(x)", loss.line(f"@ = {start}"), *self.operations(loss, 0, 0, 1, 1, 2), "loss.backward()"]
        # The wrapper takes the first of these, and the program reduces along the others.
        axes = self.pick([None], *[self.random.sample(self.data_axes, len(self.data_axes))] * 3)
        model = "net"
        if self.chance(0.4):
            model = f"nn.parallel.DistributedDataParallel(net, process_group={self.group(axes.pop(0))})"
        after = [self.gradient_reduction(axis) for axis in axes if self.chance(0.97)]
        after += [self.nested(self.gradient_operation, "net") for _ in range(self.pick(0, 0, 1))]
        self.random.shuffle(after)
        shares = ""
        if len(self.data_axes) == 1:
            shares = f", {self.part(self.data_axes[0])}.size(), {self.rank(self.data_axes[0])}"
        first = self.pick("args.size_0", "args.size_0", "world_size // args.size_1")
        step += [line for lines in after for line in lines]
        return [
            "world_size = dist.get_world_size()",
            f"args.size_0 = {first}",
            f'mesh = init_device_mesh("cpu", (args.size_0, args.size_1), mesh_dim_names={self.axes})',
            f"net = nn.Linear({FEATURES}, {OUTPUTS}, bias=False)",
            "net.load_state_dict(weights)",
            f"model = {model}",
            "optimizer = torch.optim.SGD(model.parameters(), lr=args.lr)",
            f"sampler = DistributedSampler(dataset{shares}, shuffle=False)",
            "loader = DataLoader(dataset, args.batch_size, sampler=sampler)",
            "for x, y, flaw in loader:",
            *indented(["optimizer.zero_grad()", *step, "optimizer.step()", *self.meeting()]),
            "return net",
        ]
