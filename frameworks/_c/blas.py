"""cuBLAS, which takes its factors by pointer, and CBLAS."""

import ranklint as rl

from . import _streams


class _Handle:
    stream: rl.Value = 0


def cublasCreate(handle: rl.Value) -> None:
    rl.c_write(handle, _Handle())


def cublasSetStream(handle: rl.Value, stream: rl.Value) -> None:
    if rl.is_seen(handle) and isinstance(handle, _Handle):
        handle.stream = stream


def _enter(handle: rl.Value) -> None:
    _streams.enter(handle.stream if rl.is_seen(handle) and isinstance(handle, _Handle) else rl.derive())


def _each(vector: rl.Value) -> rl.Value:
    return rl.c_element(vector, rl.counter(), True)


def cblas_saxpy(
    count: rl.Value, alpha: rl.Value, x: rl.Value, x_stride: rl.Value, y: rl.Value, *args: rl.Value
) -> None:
    change = rl.c_multiply(rl.c_read_real(_each(x)), alpha)
    rl.c_write(_each(y), rl.c_increase(rl.c_read_real(_each(y)), change))


def cblas_sscal(count: rl.Value, alpha: rl.Value, x: rl.Value, *args: rl.Value) -> None:
    rl.c_write(_each(x), rl.c_multiply(rl.c_read_real(_each(x)), alpha))


def _product(alpha: rl.Value, a: rl.Value, b: rl.Value, beta: rl.Value, c: rl.Value) -> None:
    result = rl.c_multiply(rl.c_combine(rl.c_read_real(_each(a)), rl.c_read_real(_each(b))), alpha)
    if not (rl.known(beta) and beta == 0):
        result = rl.c_increase(rl.c_multiply(rl.c_read_real(_each(c)), beta), result)
    rl.c_write(_each(c), result)


def cblas_sgemm(*args: rl.Value) -> None:
    """Also `gemv`, whose last eight arguments have the same order."""
    _product(args[-8], args[-7], args[-5], args[-3], args[-2])


cblas_daxpy = cblas_saxpy
cblas_dscal = cblas_sscal
cblas_dgemm = cblas_sgemv = cblas_dgemv = cblas_sgemm


def cublasSaxpy(handle: rl.Value, count: rl.Value, alpha: rl.Value, *vectors: rl.Value) -> None:
    _enter(handle)
    cblas_saxpy(count, rl.c_read_real(alpha), *vectors)
    _streams.leave()


def cublasSscal(handle: rl.Value, count: rl.Value, alpha: rl.Value, *vector: rl.Value) -> None:
    _enter(handle)
    cblas_sscal(count, rl.c_read_real(alpha), *vector)
    _streams.leave()


def cublasSgemm(handle: rl.Value, *args: rl.Value) -> None:
    _enter(handle)
    _product(rl.c_read_real(args[-8]), args[-7], args[-5], rl.c_read_real(args[-3]), args[-2])
    _streams.leave()


def cblas_sdot(count: rl.Value, x: rl.Value, x_stride: rl.Value, y: rl.Value, *args: rl.Value) -> rl.Value:
    return rl.c_increase(0, rl.c_multiply(rl.c_read_real(_each(x)), rl.c_read_real(_each(y))))


def cblas_snrm2(count: rl.Value, x: rl.Value, stride: rl.Value) -> rl.Value:
    return rl.c_root(cblas_sdot(count, x, stride, x))


def cublasSdot(handle: rl.Value, *args: rl.Value) -> None:
    _enter(handle)
    rl.c_write(args[-1], cblas_sdot(*args[:-1]))
    _streams.leave()


def cublasSnrm2(handle: rl.Value, count: rl.Value, x: rl.Value, stride: rl.Value, result: rl.Value) -> None:
    _enter(handle)
    rl.c_write(result, cblas_snrm2(count, x, stride))
    _streams.leave()


def cublasSasum(handle: rl.Value, count: rl.Value, x: rl.Value, stride: rl.Value, result: rl.Value) -> None:
    _enter(handle)
    rl.c_write(result, rl.c_combine(rl.c_read_real(_each(x))))
    _streams.leave()


cublasCreate_v2 = cublasCreate
cublasSetStream_v2 = cublasSetStream
cublasDaxpy = cublasSaxpy_v2 = cublasDaxpy_v2 = cublasSaxpy
cublasDscal = cublasSscal_v2 = cublasDscal_v2 = cublasSscal
cublasDgemm = cublasSgemm_v2 = cublasDgemm_v2 = cublasSgemv = cublasDgemv = cublasSgemv_v2 = cublasSgemm
cublasDgemv_v2 = cublasSgemm
cublasDnrm2 = cublasSnrm2_v2 = cublasDnrm2_v2 = cublasSnrm2
cublasDdot = cublasSdot_v2 = cublasDdot_v2 = cublasSdot
cublasSasum_v2 = cublasSasum
cblas_ddot = cblas_sdot
cblas_dnrm2 = cblas_snrm2
