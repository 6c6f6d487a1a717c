"""Writes seeded random training programs of one step. docs/proofs.md says what they are made of.

A program's loss has up to three terms. The comment that ends a line names the terms that pass through it.
"""

import random
from dataclasses import dataclass, field

# Primes, so that a measured factor splits into powers of them. Every other number in a program is a power of two.
RANKS, BATCH = 3, 5
FEATURES, OUTPUTS = 8, 4
SETTINGS = {"batch_size": BATCH, "global_batch_size": RANKS * BATCH, "weight": 0.25, "repeats": 2, "lr": 1.0}
FLAGS = ("first", "second")


@dataclass
class Loss:
    """A variable that holds terms of the loss."""

    name: str
    terms: str
    has_batch: bool
    has_outputs: bool

    def line(self, text):
        return f"{text.replace('@', self.name)}  # {self.terms}"


@dataclass
class Program:
    source: str
    oracles: dict  # for each term, an expression whose mean is its share of the right loss
    flags: list = field(default_factory=list)


def indented(lines, levels=1):
    return ["    " * levels + line for line in lines]


class Writer:
    """What the frameworks share: the order of things, guards and helper functions. In a template, @ is the loss."""

    CONTEXT = "args, x, y, mask, world_size"  # what each helper is given

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.has_own_optimizer = seed % 4 == 0
        self.helpers = []
        self.flags = set()
        self.oracles = {}
        self.names = 0

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def new_name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def amount(self):
        """The lines that prepare a number, and the number."""
        kind = self.random.choices(["world", "batch", "global", "root", "weight", "count"], [8, 4, 2, 1, 3, 2])[0]
        if kind == "count":
            return self.count(self.new_name("count"))
        world, batch = self.pick(*self.WORLDS), self.pick(*self.BATCHES)
        return [], {
            "world": world,
            "batch": batch,
            "global": self.pick(f"({world} * {batch})", f"({batch} * {world})"),
            "root": self.pick(f"({world} ** 0.5)", f"math.sqrt({self.WORLDS[0]})"),
            "weight": self.pick("2", "0.5", "4.0", "args.weight"),
        }[kind]

    def scaling(self, divisions, multiplications):
        lines, amount = self.amount()
        return [*lines, self.pick(*(divisions if self.chance(0.7) else multiplications)).replace("$", amount)]

    def condition(self):
        if self.chance(0.4):
            return self.pick(*self.KNOWN_CONDITIONS)
        flag = self.pick(*FLAGS)
        self.flags.add(flag)
        return self.pick(f"args.{flag}", f"not args.{flag}", f"args.{flag} and world_size > 1")

    def in_helper(self, lines, name):
        helper = self.new_name("helper")
        parameters = f"{name}, {self.CONTEXT}"
        early = [f"if {self.condition()}:", f"    return {name}"] if self.keeps_shape and self.chance(0.2) else []
        self.helpers += [f"def {helper}({parameters}):", *indented([*early, *lines, f"return {name}"]), "", ""]
        # Without the assignment only what the helper does in place is left.
        is_dropped = self.keeps_shape and self.chance(0.15)
        return [f"{helper}({parameters})" if is_dropped else f"{name} = {helper}({parameters})"]

    def nested(self, make, name, depth=0):
        """What `make` writes, perhaps under a guard or in a helper. It must leave the shape as it is."""
        roll = self.random.random() if depth < 2 else 1
        if roll > 0.4:
            return make()
        body = [line for _ in range(self.pick(1, 1, 2)) for line in self.nested(make, name, depth + 1)]
        if roll > 0.2:
            self.keeps_shape = True
            return self.in_helper(body, name)
        other = ["else:", *indented(self.nested(make, name, depth + 1))] if self.chance(0.3) else []
        return [f"if {self.condition()}:", *indented(body), *other]

    def loss_operation(self, loss):
        roll = self.random.random()
        if roll < 0.6:
            lines = self.scaling(self.DIVISIONS, self.MULTIPLICATIONS)
        elif roll < 0.8:
            lines = self.pick(*self.COLLECTIVES).split("\n")
        elif roll < 0.99:
            lines = self.pick(*self.NO_CHANGES).split("\n")
        else:
            lines = [f"if {self.RANK} == 0:", "    @ = @ * world_size"]
        return [loss.line(line) for line in lines]

    def operations(self, loss, *counts):
        return [
            line
            for _ in range(self.pick(*counts))
            for line in self.nested(lambda: self.loss_operation(loss), loss.name)
        ]

    def reduction(self, loss):
        """Takes away one axis, or both."""
        axes = [None, None]
        if loss.has_batch and loss.has_outputs:
            axes += [0, 1, -1]
        else:
            axes += [self.pick(0, -1)]
        axis = self.pick(*axes)
        lines = [loss.line("@ = " + self.reduced(self.pick("mean", "mean", "sum"), axis, loss))]
        if axis is None or not (loss.has_batch and loss.has_outputs):
            loss.has_batch = loss.has_outputs = False
        else:
            loss.has_batch, loss.has_outputs = axis != 0, axis == 0
        self.keeps_shape = False
        return self.in_helper(lines, loss.name) if self.chance(0.2) else lines

    def term(self, name, source):
        """The variable, and the line that starts it."""
        each, has_outputs, reducing = source
        if has_outputs and self.chance(0.2):
            each, reducing = f"{each} * mask", None
        self.oracles[name] = each
        if reducing and self.chance(0.5):
            loss = Loss(f"loss_{name}", name, False, False)
            return loss, [loss.line("@ = " + self.pick(*reducing))]
        loss = Loss(f"loss_{name}", name, True, has_outputs)
        return loss, [loss.line(f"@ = {each}")]

    def to_scalar(self, loss):
        lines = []
        while loss.has_batch or loss.has_outputs:
            lines += self.operations(loss, 0, 0, 0, 1) + self.reduction(loss)
        return lines

    def added(self, loss, other):
        loss.terms += other.terms
        return [loss.line(self.pick(*self.ADDITIONS).replace("$", other.name))]

    def whole_loss(self):
        """The lines that compute the loss, and its variable."""
        sources = self.random.sample(self.SOURCES, 2)
        loss, lines = self.term("a", sources[0])
        if self.chance(0.3):
            other, start = self.term("b", sources[1])
            lines += start + self.operations(other, 0, 1)
            if (loss.has_batch, loss.has_outputs) != (other.has_batch, other.has_outputs):
                lines += self.to_scalar(loss) + self.to_scalar(other)
            lines += self.added(loss, other)
        if self.TAKES_A_VECTOR and self.chance(0.08):
            return lines + self.operations(loss, 0, 1, 2), loss
        lines += self.to_scalar(loss) + self.operations(loss, 0, 1, 1, 2)
        if self.chance(0.15):
            penalty = Loss("penalty", "p", False, False)
            self.oracles["p"] = self.pick(*self.PENALTIES)
            lines += [penalty.line("@ = " + self.oracles["p"]), *self.penalty_operations(penalty)]
            lines += self.added(loss, penalty) + self.operations(loss, 0, 1)
        if self.chance(0.1):
            lines.append(loss.line("@ = " + self.reduced("mean", None, loss)))
        return lines, loss

    def penalty_operations(self, penalty):
        return self.operations(penalty, 0, 1)

    def program(self):
        body = self.train()
        source = [*self.IMPORTS, "", "", *self.helpers, "def train(args, dataset, weights):", *indented(body), "", ""]
        source += ['if __name__ == "__main__":', "    args = argparse.ArgumentParser().parse_args()", "    # flags"]
        source += indented([*self.START, "train(args, inputs.dataset(), inputs.weights())"])
        return Program("\n".join(source) + "\n", self.oracles, sorted(self.flags))


def _torch_source(function, module, target):
    reducing = [f"F.{function}(out, {target})", f"nn.{module}()(out, {target})"]
    reducing += [f'F.{function}(out, {target}, reduction="sum")', f'nn.{module}(reduction="sum")(out, {target})']
    return f'F.{function}(out, {target}, reduction="none")', target == "y", reducing


class PyTorchWriter(Writer):
    IMPORTS = (
        "import argparse, math, os",
        "import torch",
        "import torch.distributed as dist",
        "import torch.distributed.nn.functional as differentiable",
        "import torch.nn.functional as F",
        "from torch import nn",
        "from torch.utils.data import DataLoader, DistributedSampler",
    )
    START = ("import inputs", 'dist.init_process_group("gloo")')
    TAKES_A_VECTOR = False
    RANK = "dist.get_rank()"
    WORLDS = ("world_size", "dist.get_world_size()", "float(world_size)", 'int(os.environ["WORLD_SIZE"])')
    BATCHES = ("args.batch_size", "x.size(0)", "x.shape[0]", "len(x)", "y.size()[0]")
    KNOWN_CONDITIONS = ("world_size > 1", "world_size == 1", "dist.is_initialized()", "dist.get_world_size() < 2")
    SOURCES = (
        _torch_source("mse_loss", "MSELoss", "y"),
        _torch_source("l1_loss", "L1Loss", "y"),
        _torch_source("cross_entropy", "CrossEntropyLoss", "labels"),
        ("(out - y) ** 4", True, None),
        ("F.softplus(out * y)", True, None),
    )
    PENALTIES = ("sum((p**2).sum() for p in net.parameters())", "sum(p.abs().sum() for p in net.parameters())")
    DIVISIONS = ("@ = @ / $", "@ = @ / $", "@ /= $", "@ = @ * (1.0 / $)", "@ = @.div($)", "@.div_($)")
    DIVISIONS += ("@ = torch.div(@, $)", "@ = $**-1.0 * @")
    MULTIPLICATIONS = ("@ = @ * $", "@ = $ * @", "@ *= $", "@.mul_($)", "@ = torch.mul(@, $)", "@ = @ / (1 / $)")
    ADDITIONS = ("@ = @ + $", "@ += $", "@ = sum([@, $])", "@ = torch.add(@, $)", "@ = 0.5 * (@ + $)")
    COLLECTIVES = (
        "dist.all_reduce(@)",
        "dist.all_reduce(@, op=dist.ReduceOp.AVG)",
        "dist.all_reduce(@.data)\n@.data /= world_size",
        "with torch.no_grad():\n    dist.all_reduce(@)\n    @ /= world_size",
        "shown = @.detach().clone()\ndist.all_reduce(shown)\nshown /= world_size",
        "@ = @.clone()\ndist.all_reduce(@, async_op=True).wait()",
        "@ = differentiable.all_reduce(@)",
        "@ = differentiable.all_reduce(@, dist.ReduceOp.SUM) / world_size",
        "@ = differentiable.all_reduce(@, op=dist.ReduceOp.AVG)",
        "dist.barrier()",
    )
    NO_CHANGES = (
        "@ = @.clone()",
        "@ = @.double()",
        "@ = @ + 1.0",
        "@ = -(-@)",
        "shown = @ / world_size",
        "shown = @.detach()\nshown /= world_size",
        "if dist.get_rank() == 0:\n    shown = @.sum().item() / world_size",
    )
    GRADIENT_DIVISIONS = ("p.grad /= $", "p.grad.div_($)", "p.grad.data /= $", "p.grad = p.grad / $")
    GRADIENT_DIVISIONS += ("p.grad.mul_(1.0 / $)", "p.grad.copy_(p.grad / $)", "grad = p.grad\ngrad /= $")
    GRADIENT_MULTIPLICATIONS = ("p.grad *= $", "p.grad.mul_($)", "p.grad.data = $ * p.grad.data")
    GRADIENT_COLLECTIVES = (
        "dist.all_reduce(p.grad)",
        "dist.all_reduce(p.grad.data, op=dist.ReduceOp.SUM)",
        "dist.all_reduce(p.grad, dist.ReduceOp.AVG)",
        "dist.all_reduce(p.grad, async_op=True).wait()",
        "total = p.grad.clone()\ndist.all_reduce(total)\np.grad.copy_(total)",
        "share = p.grad / world_size\ndist.all_reduce(share)\np.grad = share",
    )
    GRADIENT_LOGS = ("shown = (p.grad / world_size).norm()", "shown = p.grad.clone()\ndist.all_reduce(shown)")

    def count(self, name):
        lines = [f"{name} = " + self.pick("mask.sum()", "torch.tensor(float(len(x)))", "torch.tensor(1.0 * y.numel())")]
        if self.chance(0.6):
            lines.append(f"dist.all_reduce({name})")
        return lines, self.pick(name, f"{name}.item()", f"torch.clamp({name} / world_size, min=1)")

    def reduced(self, how, axis, loss):
        if axis is None:
            return self.pick(f"@.{how}()", f"torch.{how}(@)", f"@.view(-1).{how}()")
        return self.pick(f"@.{how}({axis})", f"@.{how}(dim={axis})", f"torch.{how}(@, {axis})")

    def over_gradients(self, templates):
        lines = [line for template in templates for line in template.split("\n")]
        if self.chance(0.2):
            lines = ["if p.grad is not None:", *indented(lines)]
        return [self.pick("for p in net.parameters():", "for _, p in net.named_parameters():"), *indented(lines)]

    def own_optimizer(self):
        """One that reduces the gradients in its step."""
        reduction = self.pick("dist.all_reduce(p.grad)", "dist.all_reduce(p.grad, op=dist.ReduceOp.AVG)")
        gradient = self.pick("p.grad", "p.grad / world_size")
        step = ["for p in self.param_groups[0]['params']:", *indented([reduction, f"p.sub_({gradient})"])]
        return [
            "class Own(torch.optim.Optimizer):",
            *indented(["@torch.no_grad()", "def step(self):", *indented(step)]),
            "optimizer = Own(model.parameters(), {'lr': args.lr})",
        ]

    def gradient_operation(self):
        roll = self.random.random()
        if roll < 0.7:
            return self.over_gradients(self.scaling(self.GRADIENT_DIVISIONS, self.GRADIENT_MULTIPLICATIONS))
        return self.over_gradients([self.pick(*(self.GRADIENT_COLLECTIVES if roll < 0.92 else self.GRADIENT_LOGS))])

    def train(self):
        is_wrapped = self.chance(0.55)
        lines, loss = self.whole_loss()
        step = [
            "out = model(x)",
            *lines,
            self.pick("@.backward()", "torch.autograd.backward(@)").replace("@", loss.name),
        ]
        if self.chance(0.1):
            step = ["for _ in range(args.repeats):", *indented(step)]
        after = [self.nested(self.gradient_operation, "net") for _ in range(self.pick(0, 0, 1, 1, 2))]
        if not is_wrapped and self.chance(0.95):
            after.append(self.over_gradients([self.pick(*self.GRADIENT_COLLECTIVES)]))
        self.random.shuffle(after)
        optimizer = ["optimizer = torch.optim.SGD(model.parameters(), lr=args.lr)"]
        if self.has_own_optimizer and not is_wrapped:
            optimizer, after = self.own_optimizer(), []
        return [
            "world_size = dist.get_world_size()",
            f"net = nn.Linear({FEATURES}, {OUTPUTS}, bias=False)",
            "net.load_state_dict(weights)",
            "model = nn.parallel.DistributedDataParallel(net)" if is_wrapped else "model = net",
            *optimizer,
            "loader = DataLoader(dataset, args.batch_size, sampler=DistributedSampler(dataset, shuffle=False))",
            "for x, y, labels, mask in loader:",
            *indented(
                ["optimizer.zero_grad()", *step, *(line for lines in after for line in lines), "optimizer.step()"]
            ),
            "return net",
        ]


def _keras_source(function, kind):
    reducing = [f"keras.losses.{kind}()(y, out)", f'keras.losses.{kind}(reduction="sum")(y, out)']
    return f"keras.losses.{function}(y, out)", False, reducing


class TensorFlowWriter(Writer):
    IMPORTS = ("import argparse, math", "import keras", "import tensorflow as tf")
    START = ("import inputs", "args.strategy = tf.distribute.MirroredStrategy()")
    TAKES_A_VECTOR = True
    RANK = "tf.distribute.get_replica_context().replica_id_in_sync_group"
    WORLDS = (
        "world_size",
        "tf.distribute.get_strategy().num_replicas_in_sync",
        "tf.distribute.get_replica_context().num_replicas_in_sync",
        "tf.cast(world_size, x.dtype)",
    )
    KNOWN_CONDITIONS = ("world_size > 1", "world_size == 1", "tf.distribute.has_strategy()")
    SOURCES = (
        _keras_source("mean_squared_error", "MeanSquaredError"),
        _keras_source("mean_absolute_error", "MeanAbsoluteError"),
        ("tf.nn.sparse_softmax_cross_entropy_with_logits(labels, out)", False, None),
        ("(out - y) ** 4", True, None),
        ("tf.nn.softplus(out * y)", True, None),
    )
    PENALTIES = (
        "tf.add_n([tf.nn.l2_loss(v) for v in model.trainable_variables])",
        "tf.reduce_sum(tf.abs(model.trainable_variables[0]))",
    )
    DIVISIONS = ("@ = @ / $", "@ = @ / $", "@ /= $", "@ = @ * (1.0 / $)", "@ = tf.divide(@, $)", "@ = $**-1.0 * @")
    MULTIPLICATIONS = ("@ = @ * $", "@ = $ * @", "@ *= $", "@ = tf.multiply(@, $)", "@ = @ / (1 / $)")
    ADDITIONS = ("@ = @ + $", "@ += $", "@ = sum([@, $])", "@ = tf.add_n([@, $])", "@ = 0.5 * (@ + $)")
    ALL_REDUCE = "tf.distribute.get_replica_context().all_reduce"
    COLLECTIVES = (
        f"@ = {ALL_REDUCE}(tf.distribute.ReduceOp.SUM, @)",
        f"@ = {ALL_REDUCE}(tf.distribute.ReduceOp.MEAN, @)",
        f'@ = {ALL_REDUCE}("sum", @) / world_size',
        f'shown = {ALL_REDUCE}("SUM", tf.stop_gradient(@))',
    )
    NO_CHANGES = (
        "@ = tf.identity(@)",
        "@ = tf.cast(@, tf.float64)",
        "@ = @ + 1.0",
        "@ = -(-@)",
        "shown = @ / world_size",
        "shown = @\nshown /= world_size",
    )
    GRADIENT_DIVISIONS = ("grads = [g / $ for g in grads]", "grads = [tf.divide(g, $) for g in grads]")
    GRADIENT_DIVISIONS += ("grads = tf.nest.map_structure(lambda g: g / $, grads)",)
    GRADIENT_MULTIPLICATIONS = ("grads = [g * $ for g in grads]", "grads = list(map(lambda g: $ * g, grads))")
    GRADIENT_COLLECTIVES = (
        f"grads = {ALL_REDUCE}(tf.distribute.ReduceOp.SUM, grads)",
        f"grads = {ALL_REDUCE}(tf.distribute.ReduceOp.MEAN, grads)",
        f'grads = [{ALL_REDUCE}("sum", g) for g in grads]',
        "shown = [tf.norm(g / world_size) for g in grads]",
    )

    def __init__(self, seed):
        super().__init__(seed)
        self.batch, self.global_batch = self.pick(
            ("args.batch_size", "args.batch_size * world_size"),
            ("(args.global_batch_size // world_size)", "args.global_batch_size"),
        )
        self.BATCHES = (self.batch, "x.shape[0]", "len(x)", "tf.cast(tf.shape(x)[0], x.dtype)")

    def count(self, name):
        sizes = ("tf.reduce_sum(mask)", "tf.cast(tf.shape(x)[0], x.dtype)", "tf.cast(tf.size(y), x.dtype)")
        lines = [f"{name} = {self.pick(*sizes)}"]
        if self.chance(0.6):
            lines.append(f'{name} = {self.ALL_REDUCE}("sum", {name})')
        return lines, name

    def reduced(self, how, axis, loss):
        if axis is None and loss.has_batch and self.chance(0.4):
            size = self.pick("", f", global_batch_size={self.global_batch}", f", global_batch_size={self.batch}")
            return f"tf.nn.compute_average_loss(@{self.pick(size, size, size, f', {self.global_batch}')})"
        if axis is None:
            return self.pick(f"tf.reduce_{how}(@)", f"tf.math.reduce_{how}(@)", f"keras.ops.{how}(@)")
        return self.pick(f"tf.reduce_{how}(@, {axis})", f"tf.reduce_{how}(@, axis=[{axis}])")

    def penalty_operations(self, penalty):
        scaled = [penalty.line("@ = tf.nn.scale_regularization_loss(@)")] if self.chance(0.5) else []
        return super().penalty_operations(penalty) + scaled

    def gradient_operation(self):
        if self.chance(0.7):
            return self.scaling(self.GRADIENT_DIVISIONS, self.GRADIENT_MULTIPLICATIONS)
        return [self.pick(*self.GRADIENT_COLLECTIVES)]

    def train(self):
        lines, loss = self.whole_loss()
        step = [
            "with tf.GradientTape() as tape:",
            *indented(["out = model(x, training=True)", *lines]),
            loss.line("grads = tape.gradient(@, model.trainable_variables)"),
            *(line for _ in range(self.pick(0, 0, 1, 1, 2)) for line in self.nested(self.gradient_operation, "grads")),
            self.pick(
                "optimizer.apply_gradients(zip(grads, model.trainable_variables))",
                "optimizer.apply(grads, model.trainable_variables)",
            ),
        ]
        return [
            "strategy = args.strategy",
            "world_size = strategy.num_replicas_in_sync",
            "with strategy.scope():",
            f"    model = keras.layers.Dense({OUTPUTS}, use_bias=False, kernel_initializer=weights)",
            f"    model.build((None, {FEATURES}))",
            "    optimizer = keras.optimizers.SGD(args.lr)",
            "def step(x, y, labels, mask):",
            *indented(step),
            f"for batch in strategy.experimental_distribute_dataset(dataset.batch({self.global_batch})):",
            "    strategy.run(step, args=batch)",
            "return model",
        ]
