# The library `ranklint_embedded`: the files behind analyzer/base/embedded.h, and the runtime's source, which
# analyzer/verify/builder.c builds on first use.
add_library(ranklint_embedded STATIC)
target_include_directories(ranklint_embedded PRIVATE analyzer)

function(embed name)
  set(paths ${ARGN})
  list(SORT paths)
  # The list is a file, so that removing a model rebuilds the table too.
  set(list_file ${PROJECT_BINARY_DIR}/${name}_paths.txt)
  file(CONFIGURE OUTPUT ${list_file} CONTENT "${paths}")
  list(TRANSFORM paths PREPEND ${PROJECT_SOURCE_DIR}/)

  set(table ${PROJECT_BINARY_DIR}/${name}_table.c)
  add_custom_command(
    OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DLIST=${list_file} -DOUTPUT=${table} -P cmake/WriteEmbeddedTable.cmake
    DEPENDS ${paths} ${list_file} cmake/WriteEmbeddedTable.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
  target_sources(ranklint_embedded PRIVATE ${table})
endfunction()

file(GLOB_RECURSE embedded_paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} frameworks/*.py frameworks/*.h
     frameworks/*.txt rules/*.md)
embed(embedded ${embedded_paths} ranklint.schema.json)

# By folder, so that a build inside runtime/ is left out.
set(runtime_patterns CMakeLists.txt *.h *.in cmake/*.cmake cuda/*.cu cpu/*.[ch] cuda/*.[ch] launcher/*.[ch]
                     library/*.[ch] mpi/*.[ch] trainer/*.[ch])
list(TRANSFORM runtime_patterns PREPEND runtime/)
file(GLOB runtime_paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${runtime_patterns})
embed(runtime_source ${runtime_paths})
