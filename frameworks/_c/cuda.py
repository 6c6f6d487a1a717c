"""The CUDA runtime, and what kernels call."""

import _ranks
import ranklint as rl

from . import _collectives, _streams

cudaSuccess = 0


class _Event:
    stream: rl.Value = None


def launch_kernel(stream: rl.Value, *call: rl.Value) -> None:
    _streams.enter(stream)
    rl.c_call(*call)
    _streams.leave()


def __thread_index() -> rl.Value:
    return rl.counter()


def cudaSetDevice(device: rl.Value) -> None:
    if rl.is_same(device, _collectives.RANK):
        _ranks.picks_device(_ranks.GLOBAL)


def cudaMalloc(pointer: rl.Value, *args: rl.Value) -> None:
    rl.c_write(pointer, rl.c_cell())


cudaMallocManaged = cudaMallocHost = cudaHostAlloc = cudaMallocAsync = cudaMallocPitch = ncclMemAlloc = cudaMalloc


def cudaFree(*args: rl.Value) -> None:
    _streams.wait_for_all()


cudaDeviceSynchronize = cudaThreadSynchronize = cudaFreeHost = cudaDeviceReset = cudaFree


def cudaMemcpyAsync(to: rl.Value, source: rl.Value, size: rl.Value, kind: rl.Value = 0, stream: rl.Value = 0) -> None:
    _streams.enter(stream)
    rl.c_copy(to, source)
    _streams.leave()


def cudaMemcpy(to: rl.Value, source: rl.Value, *args: rl.Value) -> None:
    cudaMemcpyAsync(to, source, 0)
    _streams.wait_for(0)


def cudaMemset(buffer: rl.Value, *args: rl.Value) -> None:
    rl.c_clear(buffer)


cudaMemsetAsync = cudaMemset


def cudaStreamCreateWithFlags(stream: rl.Value, flags: rl.Value = 0, *args: rl.Value) -> None:
    rl.c_write(stream, _streams.new_stream(not rl.known(flags) or flags == 0))


cudaStreamCreate = cudaStreamCreateWithPriority = cudaStreamCreateWithFlags


def cudaStreamSynchronize(stream: rl.Value) -> None:
    _streams.wait_for(stream)


def cudaStreamQuery(stream: rl.Value) -> rl.Value:
    _streams.wait_for(stream)
    return rl.counter()


def cudaEventCreate(event: rl.Value, *args: rl.Value) -> None:
    rl.c_write(event, _Event())


cudaEventCreateWithFlags = cudaEventCreate


def _stream_behind(event: rl.Value) -> rl.Value:
    return event.stream if rl.is_seen(event) and isinstance(event, _Event) else rl.derive()


def cudaEventRecord(event: rl.Value, stream: rl.Value = 0, *args: rl.Value) -> None:
    # The event follows what the stream holds now, and nothing that comes later.
    if rl.is_seen(event) and isinstance(event, _Event):
        event.stream = _streams.Stream(False)
        _streams.wait_for(stream, event.stream)


cudaEventRecordWithFlags = cudaEventRecord


def cudaEventSynchronize(event: rl.Value) -> None:
    _streams.wait_for(_stream_behind(event))


def cudaEventQuery(event: rl.Value) -> rl.Value:
    cudaEventSynchronize(event)
    return rl.counter()


def cudaStreamWaitEvent(stream: rl.Value, event: rl.Value, *args: rl.Value) -> None:
    _streams.wait_for(_stream_behind(event), _streams.stream_of(stream))


def cudaGraphLaunch(*args: rl.Value) -> None:
    _streams.wait_for_all()


def atomicAdd(place: rl.Value, amount: rl.Value) -> rl.Value:
    return rl.c_write(place, rl.c_increase(rl.c_read_real(place), amount))


def atomicSub(place: rl.Value, amount: rl.Value) -> rl.Value:
    return rl.c_write(place, rl.c_decrease(rl.c_read_real(place), amount))


def __ldg(place: rl.Value) -> rl.Value:
    return rl.c_read_real(place)


def __stcs(place: rl.Value, value: rl.Value) -> rl.Value:
    return rl.c_copy(place, value) if rl.c_is_pointer(value) else rl.c_write(place, value)


__ldcs = __ldcg = __ldca = __ldg
__stcg = __stcs
__float2half = __float2half_rn = __half2float = __float2bfloat16 = __float2bfloat16_rn = __bfloat162float = rl.first
__hadd = __fadd_rn = rl.c_add
__hsub = __fsub_rn = rl.c_subtract
__hmul = __fmul_rn = rl.c_multiply
__hdiv = __fdiv_rn = __fdividef = rl.c_divide


def __shfl_sync(mask: rl.Value, value: rl.Value, *args: rl.Value) -> rl.Value:
    return value


__shfl_down_sync = __shfl_xor_sync = __shfl_up_sync = __shfl_sync


def curand_init(seed: rl.Value, sequence: rl.Value, offset: rl.Value, state: rl.Value) -> None:
    rl.c_write(state, rl.c_combine(seed, sequence))


curand = curand_uniform = curand_normal = rl.c_random


def curandCreateGenerator(generator: rl.Value, kind: rl.Value) -> None:
    rl.c_write(generator, rl.c_cell(None, 0))


curandSetPseudoRandomGeneratorSeed = rl.c_write


def curandGenerateUniform(generator: rl.Value, buffer: rl.Value, *args: rl.Value) -> None:
    rl.c_write(rl.c_element(buffer, rl.counter(), True), rl.c_random(generator))


curandGenerateNormal = curandGenerateUniformDouble = curandGenerateNormalDouble = curandGenerateUniform
