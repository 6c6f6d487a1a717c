# The programs that pytest starts. The target `runtime_tests` builds them.
set(runtime ${PROJECT_SOURCE_DIR}/runtime)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_custom_target(runtime_tests)
add_library(library_checks OBJECT check_library.c)
target_include_directories(library_checks PRIVATE ${runtime})

foreach(backend cpu cuda)
  if(TARGET ranklint_runtime_${backend})
    add_executable(check_library_${backend} $<TARGET_OBJECTS:library_checks>)
    target_link_libraries(check_library_${backend} PRIVATE ranklint_runtime_${backend})
    add_dependencies(runtime_tests check_library_${backend})
  endif()
endforeach()
if(NOT TARGET ranklint_runtime_cuda)
  return()
endif()

# The CUDA back end's host code on a stand-in for CUDA and NCCL, which needs no GPU. job.c alone differs with MPI.
list(FILTER cuda_host_sources EXCLUDE REGEX "/job\\.c$")
add_library(simulation OBJECT ${cuda_host_sources} simulated_cuda.c simulated_nccl.c)
target_include_directories(simulation PUBLIC ${runtime})
target_include_directories(simulation SYSTEM PUBLIC ${cuda_headers})
target_link_libraries(simulation PUBLIC m)

function(add_simulated target path objects)
  add_executable(${target} $<TARGET_OBJECTS:${objects}> ${runtime}/cuda/job.c)
  target_link_libraries(${target} PRIVATE simulation runtime_library)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${folder})
  add_dependencies(runtime_tests ${target})
endfunction()

# This folder is laid out as a build's, so that the tests of a real GPU can run on it too.
add_simulated(simulated_trainer simulated-gpu/ranklint-runtime-cuda runtime_trainer)
add_simulated(simulated_checks simulated-gpu/tests/check_library_cuda library_checks)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/simulated-gpu)
file(CREATE_LINK ../../ranklint-launch ${PROJECT_BINARY_DIR}/tests/simulated-gpu/ranklint-launch SYMBOLIC)
add_dependencies(runtime_tests ranklint-launch)

if(has_mpi)
  add_simulated(simulated_trainer_with_mpi simulated-gpu/with-mpi runtime_trainer)
  target_sources(simulated_trainer_with_mpi PRIVATE ${runtime}/mpi/session.c)
  target_compile_definitions(simulated_trainer_with_mpi PRIVATE RANKLINT_HAS_MPI)
  target_link_libraries(simulated_trainer_with_mpi PRIVATE MPI::MPI_C)
endif()
