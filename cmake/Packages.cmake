# Finds the system's libraries, and names all the missing ones at once.
find_package(Threads REQUIRED)

set(missing_packages "")
macro(find_system_library target header library debian_package)
  find_path(${target}_INCLUDE_DIR ${header})
  find_library(${target}_LIBRARY ${library})
  if(${target}_INCLUDE_DIR AND ${target}_LIBRARY)
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${target}_LIBRARY}
                                               INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE_DIR})
  else()
    string(APPEND missing_packages " ${debian_package}")
  endif()
endmacro()

find_system_library(pcre2 pcre2.h pcre2-8 libpcre2-dev)
find_system_library(jansson jansson.h jansson libjansson-dev)
if(RANKLINT_TESTS)
  find_system_library(cmocka cmocka.h cmocka libcmocka-dev)
endif()

if(missing_packages)
  message(FATAL_ERROR "Some libraries are missing. On Debian or Ubuntu:\n  apt-get install${missing_packages}")
endif()
target_compile_definitions(pcre2 INTERFACE PCRE2_CODE_UNIT_WIDTH=8)
