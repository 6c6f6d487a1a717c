"""The standard libraries of C and C++."""

import ranklint as rl

from . import libtorch

# A program that never calls `srand` has the seed 1.
_STATE = rl.c_cell(None, 1)
_ENGINES = ("mersenne_twister_engine", "linear_congruential_engine", "subtract_with_carry_engine")

exit = _exit = _Exit = abort = terminate = quick_exit = __assert_fail = rl.end_program
move = forward = ref = cref = begin = end = data = __builtin_expect = __builtin_assume_aligned = rl.first
max = fmax = fmaxf = min = fmin = fminf = clamp = rl.c_combine
ceil = ceilf = floor = floorf = round = roundf = rl.first
memcpy = memmove = __builtin_memcpy = rl.c_copy


def _quiet(*args: rl.Value) -> rl.Value:
    return rl.derive()


printf = fprintf = puts = fputs = fflush = fwrite = fclose = free = perror = sleep = usleep = _quiet


def _setting(*args: rl.Value) -> rl.Value:
    return rl.setting()


atoi = atol = atoll = atof = strtol = strtoul = strtoull = strtod = strtof = stoi = stol = stoul = stof = _setting
stod = getenv = _setting


def malloc(*args: rl.Value) -> rl.Value:
    return rl.c_cell()


aligned_alloc = _mm_malloc = malloc
realloc = rl.first


def calloc(*args: rl.Value) -> rl.Value:
    return rl.c_zeroed()


def posix_memalign(pointer: rl.Value, *args: rl.Value) -> rl.Value:
    rl.c_write(pointer, rl.c_cell())
    return 0


def memset(buffer: rl.Value, byte: rl.Value = 0, *args: rl.Value) -> None:
    if rl.known(byte) and byte == 0:
        rl.c_clear(buffer)
    else:
        rl.c_compute(buffer)


def fill(first: rl.Value, last: rl.Value, value: rl.Value) -> None:
    memset(first, value)


fill_n = fill


def copy(first: rl.Value, last: rl.Value, to: rl.Value) -> None:
    rl.c_copy(to, first)


copy_n = copy


def iota(first: rl.Value, *args: rl.Value) -> None:
    rl.c_write(rl.c_element(first, rl.counter(), False), rl.counter())


def swap(a: rl.Value, b: rl.Value) -> None:
    held = rl.c_read_integer(a) if rl.c_is_element(a) else rl.c_read(a)
    rl.c_write(a, rl.c_read_integer(b) if rl.c_is_element(b) else rl.c_read(b))
    rl.c_write(b, held)


def fread(buffer: rl.Value, *args: rl.Value) -> None:
    rl.c_input(buffer)


fgets = fread


def read(descriptor: rl.Value, buffer: rl.Value, *args: rl.Value) -> None:
    rl.c_input(buffer)


pread = recv = read


def fscanf(source: rl.Value, pattern: rl.Value, *places: rl.Value) -> None:
    for place in places:
        rl.c_input(place)


sscanf = fscanf


def extract(stream: rl.Value, place: rl.Value) -> rl.Value:
    """`stream >> place`"""
    rl.c_input(place)
    return stream


def fma(a: rl.Value, b: rl.Value, c: rl.Value) -> rl.Value:
    return rl.c_add(rl.c_multiply(a, b), c)


fmaf = __fmaf_rn = fma


def sqrt(number: rl.Value) -> rl.Value:
    return rl.c_root(number) if rl.c_is_data(number) else number**0.5


sqrtf = sqrt


def pow(base: rl.Value, exponent: rl.Value) -> rl.Value:
    if rl.c_is_data(base) and rl.known(exponent) and exponent == 2:
        return rl.c_multiply(base, base)
    return rl.c_unknown(base, exponent)


powf = pow
isnan = isinf = isfinite = __builtin_isnan = __builtin_isinf = __builtin_isinf_sign = __builtin_isfinite = rl.c_verdict


def rsqrt(number: rl.Value) -> rl.Value:
    return rl.c_divide(1, sqrt(number))


rsqrtf = rsqrt


def time(*args: rl.Value) -> rl.Value:
    return rl.c_clock()


clock = now = omp_get_wtime = time
difftime = rl.c_subtract


def getpid() -> rl.Value:
    return rl.c_entropy()


def gettimeofday(moment: rl.Value, *args: rl.Value) -> rl.Value:
    for field in ("tv_sec", "tv_usec", "tv_nsec"):
        rl.c_write(rl.c_field(moment, field), rl.c_clock())
    return 0


def clock_gettime(kind: rl.Value, moment: rl.Value) -> rl.Value:
    return gettimeofday(moment)


def srand(seed: rl.Value) -> None:
    rl.c_write(_STATE, seed)


srandom = srand48 = srand


def rand() -> rl.Value:
    return rl.c_random(_STATE)


random = drand48 = lrand48 = rand
rand_r = erand48 = nrand48 = rl.c_random


def shuffle(first: rl.Value, last: rl.Value, engine: rl.Value) -> None:
    rl.c_shuffle(first, engine)


def random_shuffle(first: rl.Value, last: rl.Value, *args: rl.Value) -> None:
    if not args:
        rl.c_shuffle(first, _STATE)


class _Device:
    def called(self) -> rl.Value:
        return rl.c_entropy()


class _Distribution:
    def called(self, engine: rl.Value, *args: rl.Value) -> rl.Value:
        return rl.c_random(engine)


def construct_object(name: str, *args: rl.Value) -> rl.Value:
    """The storage of a new object of a library's class."""
    if name in _ENGINES:
        return rl.c_cell(None, rl.c_unknown(args[0]) if args and rl.c_is_pointer(args[0]) else args[0] if args else 1)
    storage = rl.c_zeroed() if name == "vector" else rl.c_cell()
    if name == "random_device":
        rl.c_attach(storage, _Device())
    elif name.endswith("_distribution"):
        rl.c_attach(storage, _Distribution())
    elif name == "vector" and len(args) > 1 and rl.c_is_pointer(args[0]):
        rl.c_copy(storage, args[0])
    elif name == "vector" and len(args) > 1 and not rl.known(args[1]) and rl.is_seen(args[1]):
        rl.c_copy(storage, args[1])
    elif name == "vector" and len(args) > 1 and rl.known(args[1]) and args[1] != 0:
        rl.c_compute(storage)
    return storage


def construct_handle(name: str, *args: rl.Value) -> rl.Value:
    """A new object of a class whose copies share it, such as a smart pointer or a tensor."""
    made = libtorch.construct(name, args)
    if made is not None:
        return made
    if args and name in ("basic_string", "shared_ptr", "unique_ptr", "function"):
        return args[0]
    return args[0] if len(args) == 1 else rl.c_unknown(*args)
