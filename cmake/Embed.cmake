# The library `ranklint_embedded`: the files behind analyzer/base/embedded.h.
file(GLOB_RECURSE embedded_paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} frameworks/*.py frameworks/*.h
     frameworks/*.txt rules/*.md)
list(APPEND embedded_paths ranklint.schema.json)
list(SORT embedded_paths)

# The list is a file, so that removing a model rebuilds the table too.
set(embedded_list ${PROJECT_BINARY_DIR}/embedded_paths.txt)
file(CONFIGURE OUTPUT ${embedded_list} CONTENT "${embedded_paths}")
list(TRANSFORM embedded_paths PREPEND ${PROJECT_SOURCE_DIR}/)

set(embedded_table ${PROJECT_BINARY_DIR}/embedded_table.c)
add_custom_command(
  OUTPUT ${embedded_table}
  COMMAND ${CMAKE_COMMAND} -DLIST=${embedded_list} -DOUTPUT=${embedded_table} -P cmake/WriteEmbeddedTable.cmake
  DEPENDS ${embedded_paths} ${embedded_list} cmake/WriteEmbeddedTable.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)
add_library(ranklint_embedded STATIC ${embedded_table})
target_include_directories(ranklint_embedded PRIVATE analyzer)
