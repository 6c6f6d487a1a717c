# For each back end, the library `ranklint_runtime_BACKEND` and the trainer `ranklint-runtime-BACKEND`.
# The target `runtime` builds them all.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # so that any compiler can link the libraries
add_custom_target(runtime)
file(GLOB library_sources CONFIGURE_DEPENDS library/*.c)
file(GLOB trainer_sources CONFIGURE_DEPENDS trainer/*.c)

foreach(backend ${RANKLINT_BACKENDS})
  if(NOT backend MATCHES "^(auto|none|cpu|cuda)$")
    message(FATAL_ERROR "RANKLINT_BACKENDS takes none, or a list of auto, cpu and cuda, not \"${backend}\"")
  endif()
endforeach()

function(leave_out backend reason)
  if(backend IN_LIST RANKLINT_BACKENDS)
    message(FATAL_ERROR "The ${backend} back end ${reason}")
  endif()
  message(STATUS "Leaving out the ${backend} back end, which ${reason}")
endfunction()

function(add_backend backend)
  file(GLOB backend_sources CONFIGURE_DEPENDS ${backend}/*.c ${backend}/*.cu)
  set(library ranklint_runtime_${backend})
  set(trainer ranklint-runtime-${backend})
  add_library(${library} STATIC ${library_sources} ${backend_sources})
  target_include_directories(${library} PUBLIC .)
  target_link_libraries(${library} PUBLIC MPI::MPI_C m ${ARGN})
  add_executable(${trainer} ${trainer_sources})
  target_link_libraries(${trainer} PRIVATE ${library} jansson)
  # `ranklint verify` looks beside itself.
  set_target_properties(${library} ${trainer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(runtime ${trainer})
  install(TARGETS ${trainer} OPTIONAL)

  # pytest starts this one, since it needs mpirun.
  if(RANKLINT_TESTS)
    add_executable(check_library_${backend} ${PROJECT_SOURCE_DIR}/tests/runtime/check_library.c)
    set_target_properties(check_library_${backend} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(check_library_${backend} PRIVATE ${library} cmocka)
  endif()
endfunction()

if(RANKLINT_BACKENDS STREQUAL "none")
  return()
endif()
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND OR NOT MPIEXEC_EXECUTABLE)
  foreach(backend cpu cuda)
    leave_out(${backend} "needs MPI. On Debian or Ubuntu: apt-get install libopenmpi-dev openmpi-bin")
  endforeach()
  return()
endif()

configure_file(ranklint-mpirun.in ${PROJECT_BINARY_DIR}/ranklint-mpirun @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/ranklint-mpirun TYPE BIN)

if(RANKLINT_BACKENDS MATCHES "auto|cpu")
  add_backend(cpu)
endif()

if(RANKLINT_BACKENDS MATCHES "auto|cuda")
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE) # to look again next time
    leave_out(cuda "needs a working nvcc, on the PATH or in CMAKE_CUDA_COMPILER")
    return()
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS} AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.23)
    set(CMAKE_CUDA_ARCHITECTURES all-major)
  endif()
  enable_language(CUDA)

  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH nvcc_folder)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nvcc_folder}/../include)
  find_library(NCCL_LIBRARY nccl HINTS ${nvcc_folder}/../lib ${nvcc_folder}/../lib64)
  if(NOT NCCL_INCLUDE_DIR OR NOT NCCL_LIBRARY)
    leave_out(cuda "needs NCCL; NCCL_INCLUDE_DIR and NCCL_LIBRARY can say where it is")
    return()
  endif()
  add_backend(cuda ${NCCL_LIBRARY})
  # conda-forge's NCCL needs the newer C++ library that lies beside it.
  cmake_path(GET NCCL_LIBRARY PARENT_PATH nccl_folder)
  target_link_directories(ranklint_runtime_cuda INTERFACE ${nccl_folder})
  set(cuda_headers ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${NCCL_INCLUDE_DIR})
  target_include_directories(ranklint_runtime_cuda SYSTEM PRIVATE ${cuda_headers})
  target_compile_options(ranklint_runtime_cuda PRIVATE
                         $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>
                         $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${RANKLINT_WERROR}>>:--Werror=all-warnings>)

  # The back end's host code on a stand-in for CUDA and NCCL, which needs no GPU.
  if(RANKLINT_TESTS)
    set(simulated ${PROJECT_BINARY_DIR}/tests/simulated-gpu)
    add_executable(simulated_gpu ${trainer_sources} ${library_sources} cuda/backend.c
                                 ${PROJECT_SOURCE_DIR}/tests/runtime/simulated_gpu.c)
    target_include_directories(simulated_gpu PRIVATE .)
    target_include_directories(simulated_gpu SYSTEM PRIVATE ${cuda_headers})
    target_link_libraries(simulated_gpu PRIVATE MPI::MPI_C jansson m)
    set_target_properties(simulated_gpu PROPERTIES OUTPUT_NAME ranklint-runtime-cuda
                                                   RUNTIME_OUTPUT_DIRECTORY ${simulated})
    configure_file(ranklint-mpirun.in ${simulated}/ranklint-mpirun @ONLY)
  endif()
endif()
