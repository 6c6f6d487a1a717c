cmake_minimum_required(VERSION 3.20)
project(ranklint VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
option(RANKLINT_WERROR "Treat warnings as errors" OFF)
option(RANKLINT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RANKLINT_LTO "Optimise a Release build at link time; OFF relinks much faster" ON)
option(RANKLINT_TESTS "Build the unit tests, which need cmocka" OFF)
set(RANKLINT_BACKENDS auto CACHE STRING
    "The reference runtime's back ends: none, or a list of cpu, cuda and auto (each whose toolchain is found)")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE)
if(RANKLINT_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-O1;-fsanitize=address;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Archives.cmake)
include(cmake/Packages.cmake)
add_subdirectory(grammars)
include(cmake/Embed.cmake)

# What follows holds for our own code only.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;$<$<BOOL:${RANKLINT_WERROR}>:-Werror>>")
if(RANKLINT_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsanitize=undefined;-fno-sanitize-recover=undefined>")
elseif(RANKLINT_LTO AND CMAKE_BUILD_TYPE STREQUAL "Release")
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

file(GLOB core_sources CONFIGURE_DEPENDS analyzer/*/*.c rules/*.c)
list(REMOVE_ITEM core_sources ${PROJECT_SOURCE_DIR}/analyzer/cli/main.c)
add_library(ranklint_core STATIC ${core_sources})
set_source_files_properties(analyzer/base/version.c PROPERTIES COMPILE_DEFINITIONS RANKLINT_VERSION="${PROJECT_VERSION}")
target_include_directories(ranklint_core PUBLIC analyzer .)
target_link_libraries(ranklint_core PUBLIC ranklint_embedded tree_sitter pcre2 jansson Threads::Threads m ${CMAKE_DL_LIBS})
if(APPLE)
  target_link_libraries(ranklint_core PUBLIC iconv)
  set_source_files_properties(analyzer/verify/process.c PROPERTIES COMPILE_OPTIONS
                              "-include;${PROJECT_SOURCE_DIR}/cmake/compat/pipe2.h")
endif()

add_executable(ranklint analyzer/cli/main.c)
target_link_libraries(ranklint PRIVATE ranklint_core)
include(cmake/Install.cmake)

add_subdirectory(runtime)

if(RANKLINT_TESTS)
  include(cmake/UnitTests.cmake)
endif()
