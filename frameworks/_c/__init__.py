"""Models of the libraries that C, C++ and CUDA programs call. Each function here bears the name of one of theirs.

An argument is a number or a pointer; a struct or a container comes as the pointer to it. A function that has no model
computes what its writable arguments point to from all the others.
"""

from . import blas, containers, cuda, cudnn, libc, libtorch, mpi, nccl, tensor_methods

# Where a name is looked for: that of a function or a constant, of a container's method, and of any other method.
FUNCTIONS = (mpi, nccl, cuda, libc, blas, cudnn, libtorch)
CONTAINER_METHODS = (containers,)
METHODS = (tensor_methods,)

# How the names start of the functions that return a status.
RETURN_STATUS = ("MPI_", "nccl", "cuda", "cublas", "cudnn", "curand", "nvml")


class Pointer:
    """The class of all pointers. What they point to is read and written with the `c_` intrinsics."""
