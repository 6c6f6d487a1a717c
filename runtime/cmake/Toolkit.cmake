# Finding nvcc and NCCL: in a CUDA toolkit, the system, conda, or pip's wheels.
set(RANKLINT_RUNTIME_PYTHON "" CACHE STRING "A Python whose packages may hold nvcc and NCCL, besides the PATH's")

# The folders `nvidia/*` of each Python's packages, into which NVIDIA's wheels unpack.
function(find_wheel_folders result)
  set(folders "")
  foreach(python ${RANKLINT_RUNTIME_PYTHON} python3 python)
    execute_process(COMMAND ${python} -c "import sys; print(*sys.path, sep=';', end='')"
                    OUTPUT_VARIABLE paths ERROR_QUIET)
    foreach(path ${paths})
      string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${path}")
      file(GLOB found "${pattern}/nvidia/*")
      list(APPEND folders ${found})
    endforeach()
  endforeach()
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

# Sets CMAKE_CUDA_COMPILER, and what else enable_language needs. Sets `problem` to what is missing, or to "".
function(find_nvcc wheel_folders problem)
  set(${problem} "" PARENT_SCOPE)
  if(NOT CMAKE_CUDA_COMPILER AND DEFINED ENV{CUDACXX})
    return() # enable_language reads it, and it may hold flags
  endif()
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda ${wheel_folders}
               PATH_SUFFIXES bin)
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE) # to look again next time
    string(CONCAT advice "needs nvcc. Put a CUDA toolkit's on the PATH, or: "
                         "pip install 'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]==13.0.*'")
    set(${problem} "${advice}" PARENT_SCOPE)
    return()
  endif()
  # pip's nvcc looks for its libraries in lib64, and has them in lib.
  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH bin)
  cmake_path(GET bin PARENT_PATH toolkit)
  if(EXISTS ${toolkit}/lib/libcudart_static.a AND NOT EXISTS ${toolkit}/lib64)
    set(CMAKE_CUDA_FLAGS "$ENV{CUDAFLAGS} -L\"${toolkit}/lib\"" CACHE STRING "Flags for nvcc")
  endif()
  if(RANKLINT_NVCC_WORKS)
    return()
  endif()

  # On a broken nvcc, enable_language would end the whole configuration, and with pages of output.
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/nvcc_probe)
  file(WRITE ${probe}.cu "int main() { return 0; }\n")
  set(host $ENV{CUDAHOSTCXX} ${CMAKE_CUDA_HOST_COMPILER})
  list(TRANSFORM host PREPEND -ccbin=)
  separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} ${host} ${flags} ${probe}.cu -o ${probe}
                  RESULT_VARIABLE failure OUTPUT_VARIABLE complaint ERROR_VARIABLE complaint)
  if(failure)
    set(${problem} "needs a working nvcc, with a C++ compiler. ${CMAKE_CUDA_COMPILER} says:\n${complaint}" PARENT_SCOPE)
  else()
    set(RANKLINT_NVCC_WORKS ON CACHE INTERNAL "")
  endif()
endfunction()

# Sets NCCL_INCLUDE_DIR and NCCL_LIBRARY, and `problem` as above.
function(find_nccl wheel_folders problem)
  set(${problem} "" PARENT_SCOPE)
  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH bin)
  # A wheel comes before the toolkit, since it is the NCCL that this machine's PyTorch is known to work with.
  set(roots $ENV{NCCL_ROOT} $ENV{NCCL_HOME} ${wheel_folders} ${bin}/.. $ENV{CONDA_PREFIX})
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${roots} PATH_SUFFIXES include)
  # The library beside that header. pip's has no libnccl.so, so it is named in full.
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR HINTS ${NCCL_INCLUDE_DIR}/.. PATH_SUFFIXES lib lib64)
  string(REGEX MATCH "^[0-9]+" cuda_major "${CMAKE_CUDA_COMPILER_VERSION}")
  set(advice "Set NCCL_ROOT to its folder, or: pip install --upgrade nvidia-nccl-cu${cuda_major}")
  if(NOT EXISTS ${NCCL_INCLUDE_DIR}/nccl.h OR NOT NCCL_LIBRARY)
    set(${problem} "needs NCCL. ${advice}" PARENT_SCOPE)
    return()
  endif()
  file(STRINGS ${NCCL_INCLUDE_DIR}/nccl.h has_groups REGEX "ncclCommSplit")
  if(NOT has_groups)
    set(${problem} "needs NCCL 2.18 or later, and the one in ${NCCL_INCLUDE_DIR} is older. ${advice}" PARENT_SCOPE)
    unset(NCCL_INCLUDE_DIR CACHE)
    unset(NCCL_LIBRARY CACHE)
  endif()
endfunction()
