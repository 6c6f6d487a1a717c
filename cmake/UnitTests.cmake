# Each tests/FOLDER/test_NAME.c is one cmocka program, which CTest knows as FOLDER_test_NAME.
enable_testing()
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests tests/*.c)
list(FILTER test_sources INCLUDE REGEX "(^|/)test_[^/]*$")
foreach(source ${test_sources})
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} tests/${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  target_link_libraries(${name} PRIVATE ranklint_core cmocka)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
target_sources(fuzz_test_kept_inputs PRIVATE tests/fuzz/targets.c)

# pytest starts this one, and compares what it prints with CPython's syntax trees.
add_executable(print_ir tests/python/print_ir.c)
set_target_properties(print_ir PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
target_link_libraries(print_ir PRIVATE ranklint_core)
