"""The intrinsics from which a framework's model is built. The interpreter provides them; this file is their manual."""

from typing import Any, Protocol, TypeAlias

# A model works on abstract values: any of them may be a symbol, a tensor, an unseen object or a choice among several.
Value: TypeAlias = Any

class _Function(Protocol):
    def __call__(self, *args: Value, **kwargs: Value) -> Value: ...

class _Event(Protocol):
    """Records the event of the same name in analyzer/trace/trace.h, which says what each argument means for it.

    `value` gives the event its origins and its ledger. The result has the event as its origin.
    """

    def __call__(
        self, subject: Value, value: Value = ..., *, other: Value = ..., amount: Value = ..., when: Value = ...,
        how: Value = ...,
    ) -> Value: ...  # fmt: skip

# Events, with the words that `how` may be.

# "group" for a process group, "xla", "horovod", "mpi", "hosts"; within one process "devices", or "mapped" where the
# program splits each batch over them itself.
world: _Event
shard: _Event  # "slice" where it is done by hand, "automatic"; `other` may hold a sampler that shards already
shuffle: _Event  # "in place"; "copied" or "persistent" where `set_epoch` cannot reach it; "replayed" from a cache
draw: _Event  # returns the batch
# "loaded", "restored", "unknown", "copied" (from `other`); for a mode that each call sets, "argument" or "default".
set_mode: _Event
load: _Event  # "broadcast", "inherited"; with no subject it covers every model
freeze: _Event
parameters: _Event  # returns them
backward: _Event  # "accumulates" where the gradients add up until they are cleared; "ask" where no hook sees them
# "ddp", "sharded", "engine", "spmd"; "local" for a wrapper within one process; "released" once an engine is done.
# With `amount`, the wrapper sums the gradients and divides by that. Unless `when` holds, it broadcasts no weights.
wrap: _Event
# "sum", "mean", "other"; "wrapper" or "skipped" when announced by a forward pass; "expected" where a step needs one.
# A wrapper gives its group as `other`.
reduce: _Event
optimize: _Event  # "stateless"
rate: _Event  # "scheduled"
step: _Event  # "sgd", "adaptive"; `other` is the strategy that runs it
weigh: _Event
score: _Event
initialize: _Event  # "variables", with the strategy in whose scope they are made as `other`; "replicated"
collective: _Event  # the call's name
unseen_call: _Event  # code that may hold any collective
launch: _Event
wait: _Event
use: _Event
clear: _Event  # "assigned" where they get new values
clip: _Event  # "by value"
loss_scale: _Event  # "scale" (with `other` where an engine does it), "unscale", "step", "update", "read"
sweep: _Event  # "shuffled"; "other" where the data set picks its samples at random
permute: _Event
identify: _Event  # "shard", "group", "device"; with no rank, "one machine", "spawn" and "worker"
normalize: _Event  # "synchronised", "converted"
steer: _Event  # "stop" for when to stop, "best" for which checkpoint to keep, "output" where it is only logged
save: _Event  # "sharded" where each rank writes its part into that folder
tape: _Event  # "start", "stop", "ask"
# "autocast"; "scale" for a step in float16 with no loss scale; "empty" for a clip of no parameters; "flat" for a loss
# scaler that does not ask the other shards; "skipped" for a loader that was not given the sampler `other`;
# "update" for a clip of an optimizer's update; "dropout" for one that is on in every mode; "unscale" for a step
# on gradients that are still scaled; "constant" for a loss that no gradient leaves; "bare" for a parameter that
# is made outside a network; "assigned" for a network whose parameters are replaced; "filled" for a network `other`
# that gets new weights from the seed `amount`; "set" for a schedule that is told the position `amount`; "cleaned"
# where NaN is taken out of the gradients.
hazard: _Event
disband: _Event
escape: _Event  # with no subject: "anything", "gradients"
schedule: _Event  # its shape; "constant", "cyclic", "plateau" and "exponential" have no length
# "set" where it is told its position; "in all" where `amount` counts those of the whole run;
# "engine" in an engine's step.
advance: _Event
store: _Event  # "sharded" where the state is this rank's shards
restore: _Event  # "engine" where it covers no schedule but those that have an event of their own
# "float16", "bfloat16", "float32", "unknown"; "copied" (from `other`); "empty", and "filled" once they are initialised.
cast: _Event
autocast: _Event  # "float16", "bfloat16"
partition: _Event  # "flat" for FSDP 1, "in place" for DTensors; "tensor" and "context" where peers share a batch
buffer: _Event  # "transient" where no checkpoint holds it; "read" where all are asked for
# "seed" where the key is made, "slice" where it is split, "replicated" where each device gets a copy, and "released"
# where such a copy may come to differ; "start" where a training begins.
# Unless `when` holds, a second draw may be meant to pick the same positions.
sample: _Event
# "copied" where each yields all of it, "seeded" where each inherits one generator, "replayed" where its seed is fixed.
fork: _Event
join: _Event
file: _Event  # "ask" for a test of its existence

def mark(value: Value, origin: Value) -> Value:
    """Makes the events behind `origin` origins of the value too, and returns the value."""

def state(topic: str, value: Value, of: Value = ...) -> None:
    """States what the framework was told to do, for `ranklint explain`. analyzer/recipe/facts.h lists the topics."""

def state_entries(topic: str, entries: Value) -> None:
    """The same for each value of a dict, however many it has."""

# Python's built-in functions.

to_bool: Value
to_int: Value
to_float: Value
to_list: Value
to_reversed: Value
to_dict: Value
any_of: Value
all_of: Value
greatest: Value
least: Value
length: Value
count_up: Value
iterator: Value
next_item: Value
is_instance: Value
is_subclass: Value
type_of: Value
is_callable: Value
has_attribute: Value
get_attribute: Value
set_attribute: Value
delete_attribute: Value
superclass: Value
as_property: Value
with_setter: Value
as_static: Value
as_classwide: Value

# For the standard library.

def field_names(owner: Value) -> Value:
    """The names that a class, or an object's class, declares; or those in a text such as "x, y"."""

def is_function(value: Value) -> bool:
    """Whether it is a plain function of the program's own."""

def imported(name: Value) -> Value:
    """The module with this dotted name, or the member of one, as the program's own code would find it."""

def takes(function: Value, count: Value) -> bool:
    """Whether it has room for so many arguments, or we cannot tell."""

def shallow_copy(instance: Value) -> Value: ...
def with_factory(mapping: Value, factory: Value) -> Value:
    """The dict, which from now on makes the entries that it lacks."""

call_method: _Function  # of the first argument, with the name that the second gives
call_key: _Function  # a text that is the same for the same arguments

def registry() -> Value:
    """An empty dict, whose lookups run the definitions that its holder decorates."""

def command(task: Value, start: Value) -> None:
    """If the entry point defines `task` and never calls it, a console script does, through `start()`."""

def call_apart(function: Value) -> Value:
    """Calls it as another thread would: with autograd on, and with no exception for the caller."""

# Values that we do not know.

first: _Function  # its first argument
setting: _Function  # a new symbol that the user configures
counter: _Function  # a new symbol that changes from pass to pass
entropy: _Function  # a new symbol that each process draws for itself
clock: _Function  # a new symbol that each process reads from its own clock
leaf: _Function  # a new constant tensor that asks for gradients
stored: _Function  # the content of a checkpoint
uneven: _Function  # marks a collection whose length differs by rank; with `far`, by more than one sample
derive: _Function  # some function of the arguments, which changes none of them
unseen: _Function  # the result of unseen code, to which the arguments escape
unseen_method: _Function  # the same for a method of the first argument, which may be a bystander
show: _Function  # the arguments are printed or logged
end_program: _Function

def forget_globals() -> None:
    """The caller's constant globals become settings."""

def forget_defaults(settings: Value) -> None:
    """The constants in this tree of settings may have been overridden."""

def zip_known(lists: Value) -> Value:
    """The rows, if every list is known exactly; else None."""

def clone(value: Value) -> Value:
    """A deep copy."""

def member(owner: Value, key: Value) -> Value:
    """An unknown member, the same each time."""

def part(network: Value, name: str | None) -> Value:
    """An unknown member that is a network itself. With no name, it stands for each layer and for the whole."""

def contents(value: Value) -> Value:
    """Some function of all that the object holds, apart from what only converts samples."""

text: _Function  # the arguments, joined

def orders_in(dataset: Value) -> Value:
    """A value whose origins are the shuffles of all that the data set holds."""

def filling(text: Value) -> Value:
    """The one piece of a text that is no constant, or None; any other value as it is."""

def enclosing(method: str) -> Value:
    """The innermost object that has this method and is running one of its own; or None."""

def version(framework: str) -> Value:
    """100 * major + minor from the settings, or None."""

def oldest_version(framework: str) -> Value:
    """Likewise, or else the highest lower bound in the project's requirements."""

# The defaults of settings. A default chooses among candidates and gives numbers for messages, but decides no test.

with_defaults: _Function  # a new setting; its defaults are those of the arguments, merged
interpolated: _Function  # the same, with each `${...}` replaced
file_at: _Function  # a path object, an open file or its content; the arguments are the parts of the path
path_text: _Function  # that path as a text

def is_file(value: Value) -> bool:
    """Whether it comes from `file_at`, with a path that we can work out."""

def calling_file() -> Value:
    """The path of the user's file that is running."""

def calling_module() -> Value:
    """That file's module."""

def loaded(file: Value, format: str) -> Value:
    """A new setting, with the defaults that the file gives. `format` is "yaml", "toml" or "json"."""

def composed(folder: Value, name: Value, stored: Value) -> Value:
    """The same for a config of Hydra's. `stored` is a dict of those that are in no file."""

def default_of(setting: Value) -> Value:
    """Its default, if that is a text, a number or a truth value; else None."""

def sections_with(settings: Value, key: str) -> Value:
    """The keys under which its defaults hold `key`, at any depth; of a list that does, every index."""

def declare_option(parser: Value, flags: Value, options: Value) -> None:
    """The parser gets the default that `add_argument(*flags, **options)` gives."""

def parsed(parser: Value, words: Value) -> Value:
    """The settings that the parser makes of this list, or else of the launch's arguments."""

def declare_defaults(parser: Value, defaults: Value) -> None: ...
def keep_arguments(settings: Value) -> None:
    """The arguments of the user's running method become its members, as far as they are settings or factories."""

def make_up_training() -> None:
    """The training of this run is the model's own invention, so it makes no program of the file."""

# Questions.

def known(value: Value) -> bool:
    """Whether it is a constant."""

def is_seen(value: Value) -> bool:
    """Whether we know what kind of thing it is, so that `isinstance` gives a plain answer."""

def follows(value: Value, convention: str) -> bool:
    """Whether the program's first name for it follows this heading of frameworks/conventions.txt."""

def is_named(value: Value, words: str) -> bool:
    """Whether that name holds one of the words, which "|" separates, be it as a part of a longer one."""

def alternatives(value: Value) -> int: ...
def is_roster(value: Value) -> bool:
    """Whether this lists a few networks or optimizers, whose positions a loop must know."""

def last_divisor() -> Value:
    """What a counter was last divided by, since this was last asked; or None."""

def each(value: Value, function: Value) -> Value:
    """Calls the function on each alternative of the value. Tests of its type lose the link where there are many."""

def mentions(instance: Value, words: str) -> bool:
    """Whether the code of the function, the class, or its class holds one of the words. Prose does not count."""

def caller_mentions(words: str) -> bool:
    """The same for the user's function that is running, or else for that module."""

def uses_name(name: str) -> bool:
    """Whether the entry point's own file reads a variable of this name."""

def holds_text(text: Value, words: str) -> bool:
    """Whether what we know of the text holds one of the words."""

def is_closed(value: Value) -> bool:
    """Whether it is an instance of a class whose bases we all see."""

def is_same(a: Value, b: Value) -> bool: ...
def is_tracked(value: Value) -> bool:
    """Whether it has been the subject of an event."""

def has_escaped(value: Value) -> bool:
    """Whether unseen code has been given this very object."""

def is_counter(value: Value) -> bool: ...
def is_tensor(value: Value) -> bool: ...
def is_live(tensor: Value) -> bool:
    """Whether a gradient can flow back through it."""

def comes_from_a_key(value: Value) -> bool:
    """Whether it comes from a `sample` event, as a key does that is made in sight."""

def is_leaf(tensor: Value) -> bool:
    """Whether it is computed from a `leaf` and plain numbers alone."""

def is_per_sample(tensor: Value) -> bool: ...
def is_training(network: Value) -> bool: ...
def has_batch_norm(network: Value) -> bool: ...
def has_parameters(value: Value) -> bool: ...
def has_gradients(value: Value) -> bool: ...
def has_world_size(value: Value) -> bool: ...
def has_rank(value: Value) -> bool: ...
def has_entropy(value: Value) -> bool: ...
def has_unseen(value: Value) -> bool: ...
def has_clock(value: Value) -> bool: ...
def is_uneven(value: Value) -> bool: ...
def is_buffer(tensor: Value) -> bool: ...
def has_run(network: Value) -> bool: ...
def is_activation(tensor: Value) -> bool: ...
def may_be_model(value: Value) -> bool: ...
def is_held_gradient(tensor: Value) -> bool:
    """Whether it is some parameters' gradient, at most cast or moved."""

def is_stored(value: Value) -> bool:
    """Whether it comes from a checkpoint."""

def is_resumed(value: Value) -> bool:
    """Whether it is computed from the step or the epoch in a checkpoint."""

def ignores_argument(method: Value, name: str = ...) -> bool:
    """Whether it is the user's, and never reads this parameter, or else its first after `self`."""

def has_closed_signature(method: Value) -> bool:
    """Whether it is the user's, and has no `**` parameter."""

def may_identify(function: Value) -> bool:
    """Whether it, or what it calls, may record an `identify`."""

def deals_by_rank(dataset: Value) -> bool:
    """Whether a stream takes every W-th item from the rank on. It is false unless a recipe is being written."""

def is_count(value: Value) -> bool:
    """Whether it is a total over this rank's batch, such as its number of tokens."""

def is_rank_slice(value: Value) -> bool:
    """Whether it comes from the part of a collection that this rank has taken."""

def ends_unevenly(stream: Value) -> bool:
    """Whether its items are dealt out by rank, and then end. It is run aside."""

def use_up(parameters: Value) -> bool:
    """They are iterated here. Says whether they are a generator that has nothing left."""

def comes_after_forward(network: Value, flag: Value = ...) -> bool:
    """Whether the wrapper has run in this pass with no backward pass since, and any flag changes from pass to pass."""

def has_modes() -> bool:
    """Whether any network's mode has been set so far."""

def is_amending() -> bool:
    """Whether what is being assigned still holds the old value, as after `x += y` or `x *= y`."""

def count_shuffles() -> int:
    """How many `permute` events there have been."""

def is_called_by_user() -> bool:
    """Whether the program itself has called the running function, and not another model."""

def in_loop() -> bool: ...
def in_forward() -> bool: ...
def in_construction() -> bool:
    """Whether one of the program's networks is being made."""

def recording() -> bool:
    """Whether autograd is on."""

def set_recording(on: Value) -> None: ...

# Tensors and their ledgers.

def forward(network: Value, function: Value, *args: Value, **kwargs: Value) -> Value:
    """Records a forward pass, and follows it into `function` as far as the budget allows."""

samples: _Function  # a network's output, with one value or more for each sample
opaque_output: _Function  # a network's output that may be a loss already
sample_losses: _Function  # a loss function's values before its reduction
as_loss: _Function  # an unseen value is a loss, with the scalings that the program has done to it
unknown_reduction: _Function
gather: _Function  # one tensor with the terms of all those in a list
detach: _Function
as_mask: _Function
quantified: _Function  # `any` or `all` of a mask
verdict: _Function  # a test of the tensor's numbers, such as `isnan`

def mean(tensor: Value, axis: Value = ..., *, remark: str = ...) -> Value: ...
def total(tensor: Value, axis: Value = ...) -> Value: ...
def of_tokens(losses: Value) -> Value:
    """Their mean leaves out those of padding."""

def last_axis_mean(tensor: Value, shaped_like: Value) -> Value: ...
def multiply(tensor: Value, amount: Value, *, implicit: bool = ...) -> Value: ...
def divide(tensor: Value, amount: Value, *, implicit: bool = ...) -> Value:
    """With `implicit`, the framework does it unasked, so it is never blamed."""

def per_global_batch(tensor: Value, amount: Value) -> Value:
    """Divides by what the program says is the global batch size."""

def per_accumulation(tensor: Value, passes: Value) -> Value:
    """The framework divides by the number of passes that it accumulates for a step."""

def replace(tensor: Value, by: Value) -> Value:
    """Changes the tensor, or every item of the list, in place."""

def descend(parameters: Value, change: Value) -> bool:
    """Records a step, if the change is their gradient."""

def immutable_tensors() -> None:
    """From here on `x /= y` makes a new tensor."""

def own_copy(tensor: Value) -> Value:
    """What is done to a copy of the gradients counts only once it is written back."""

def write_back(copy: Value, shared: bool = ..., to: Value = ...) -> None:
    """The gradients get its numbers; with `shared`, its memory too. `to` is the only optimizer that steps on them."""

def summarize(tensor: Value) -> Value:
    """A statistic is taken of it, which explains a scaled copy of the gradients that is never written back."""

def read(tensor: Value) -> Value:
    """The host reads its numbers."""

def as_array(value: Value) -> Value:
    """Marks it as one tensor, whose length is its first axis."""

def own_flag(value: Value, /) -> Value:
    """A tensor for a flag that this rank's clock or data decides, until a collective overwrites it. Else None."""

def as_one(value: Value) -> Value:
    """Merges a flag, or a value that differs by rank, into one symbol."""

def gradients_of(loss: Value) -> Value: ...
def gradients_held_by(parameters: Value) -> Value: ...
def layers_of(outputs: Value) -> Value:
    """The layers that computed the outputs."""

# Shapes, as far as they tell [N] from [N, 1]. The first two give a view; the next four shape a new tensor.

def reshaped(tensor: Value, sizes: Value) -> Value: ...
def squeezed(tensor: Value) -> Value: ...
def sized(tensor: Value, sizes: Value) -> Value: ...
def shaped_like(tensor: Value, other: Value) -> Value: ...
def raised_from(tensor: Value, other: Value, new_axis: Value) -> Value: ...
def reduced_from(tensor: Value, other: Value, axis: Value, keeps_axis: Value) -> Value: ...
def is_column(tensor: Value) -> bool: ...
def matched(a: Value, b: Value) -> Value:
    """A loss compares the two item by item. Its result must be an input of the loss."""

# Ranks and sizes.

def across_ranks(value: Value, how: Value, size: Value = ...) -> Value:
    """The value after a reduction: "sum", "mean" or "other". `size` is that of the group, and else the job's."""

def agreed(value: Value) -> Value:
    """The value once every rank has the same."""

def hand_to_ranks(value: Value) -> None:
    """Each rank gets a copy, so what one process drew by chance or from its clock is the same on all."""

def chance_of(seed: Value) -> Value:
    """A random number, which differs from rank to rank if the seed does."""

def coin_of(seed: Value) -> Value:
    """The same for a number that may be compared with a probability, which then parts the ranks."""

def has_started(starter: str) -> Value:
    """Whether several ranks run by now. They do, unless the script itself calls `starter`, and not on this path."""

def launched_with(back_end: str) -> bool:
    """Whether every launch script chooses "FSDP", "DEEPSPEED" or "ZERO_3". A finding at this call then says so."""

def world_size() -> Value: ...
def declare_world(number: Value) -> Value:
    """The number is W from here on."""

def declare_rank(number: Value) -> Value: ...
def new_world_size(*, within: str = ...) -> Value: ...
def new_rank(*, within: str = ...) -> Value:
    """`within` is "machine" or "job", where that is known."""

def steps_within(function: Value, by_hand: bool = ...) -> bool:
    """Calls it, and says whether an optimizer stepped. With `by_hand`, arithmetic on parameters and clearing count."""

def of_same_class(result: Value, source: Value) -> Value:
    """Gives `result` the answers that tests of `source` have had."""

def coordinate(group: Value) -> Value:
    """This rank's place in a group of ranks."""

def group_size(group: Value) -> Value:
    """The size of a group that is not known to have W ranks."""

def mesh(names: Value, sizes: Value) -> Value:
    """The job is a product of these axes. The result stands for all of them, or is None if the names are not known."""

def lay_along(group: Value, mesh: Value, names: Value) -> Value:
    """Returns the group, which lies along these axes of the mesh from here on."""

def lies_along(group: Value) -> Value:
    """It is "data" for all the data axes or the whole mesh, "part" for some of them, and else "model"; or None."""

def name(value: Value, text: Value) -> Value:
    """Gives an object the name by which conventions know it: a text, or in C that of a pointer's variable."""

def first_axis(tensor: Value) -> Value: ...
def last_axis(tensor: Value) -> Value: ...
def element_count(tensor: Value) -> Value: ...
def step_count(comes_to: Value = ...) -> Value: ...

# Storage in C, for the models in frameworks/_c. A pointer to a struct or a container is that object.

def c_cell(label: Value = ..., value: Value = ...) -> Value:
    """The pointer to new storage."""

def c_field(pointer: Value, name: str) -> Value: ...
def c_zeroed() -> Value: ...
def c_element(pointer: Value, index: Value, holds_reals: bool) -> Value: ...
def c_appended(container: Value, like: Value) -> Value:
    """The pointer to a new last element."""

def c_read(pointer: Value) -> Value: ...
def c_read_integer(pointer: Value) -> Value: ...
def c_read_real(pointer: Value) -> Value: ...
def c_write(pointer: Value, value: Value) -> Value:
    """May turn out to be a step of training, a part of a shuffle, or a change of mode."""

def c_copy(to: Value, source: Value, *size: Value) -> Value: ...
def c_clear(pointer: Value) -> Value: ...
def c_compute(pointer: Value, *inputs: Value) -> Value:
    """Writes some function of all the arguments."""

def c_input(pointer: Value) -> None:
    """Fills it from a file."""

def c_input_share(pointer: Value) -> None:
    """Fills it with this rank's share of the data."""

def c_receive(pointer: Value) -> None:
    """Fills it from another rank."""

def c_reduce(how: Value, to: Value, source: Value, count: Value) -> None: ...
def c_attach(pointer: Value, model: Value) -> None:
    """The library's methods that are called on this object go to `model`."""

def c_attached(pointer: Value) -> Value: ...
def c_is_pointer(value: Value) -> Value: ...
def c_is_element(pointer: Value) -> Value: ...
def c_is_data(value: Value) -> Value:
    """Whether it is computed from the reals of an array."""

# Arithmetic that keeps track of gradients in C. `c_increase` is `+=`, and `c_combine` any function that is no scaling.

c_add: _Function
c_subtract: _Function
c_increase: _Function
c_decrease: _Function
c_multiply: _Function
c_divide: _Function
c_combine: _Function
c_root: _Function  # the square root of data
c_verdict: _Function  # a test of a real, such as `isnan`
c_unknown: _Function  # some function of the arguments, and of what they point to

def c_call(function: Value, *arguments: Value) -> Value: ...
def c_identify(setting: Value, meaning: Value) -> Value:
    """The setting is the rank, or W, from here on."""

def c_launch(handle: Value, buffer: Value) -> None: ...
def c_any_launched() -> Value: ...
def c_run_on(*stream: Value) -> None:
    """What follows reads its buffers on this stream; None is one that we cannot see, and no argument the host."""

def c_random(generator: Value, *options: Value) -> Value:
    """`generator` points to the seed or the state."""

def c_shuffle(array: Value, generator: Value) -> None: ...
def c_entropy() -> Value:
    """A seed that no two ranks share."""

def c_clock() -> Value:
    """The same, read from this process's clock."""

def c_layer_forward(layer: Value, training: Value) -> None: ...
def c_layer_backward(layer: Value, *inputs: Value) -> None: ...
