# The library `tree_sitter`: the parser with its Python, TOML and Bash grammars, built from the archives in requirements.txt.
set(requirements ${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${requirements})

function(download_archives)
  if(SKBUILD) # pyproject.toml gives that environment a pip
    set(RANKLINT_PYTHON ${Python_EXECUTABLE})
  endif()
  find_program(RANKLINT_PYTHON NAMES python3 python)
  message(STATUS "Downloading tree-sitter and its grammars with pip")
  execute_process(COMMAND ${RANKLINT_PYTHON} -m pip download --quiet --no-deps --requirement ${requirements}
                          --dest ${RANKLINT_GRAMMAR_ARCHIVES} RESULT_VARIABLE failure)
  if(failure)
    message(FATAL_ERROR "pip could not download the grammars (${failure}). On Debian or Ubuntu:\n"
                        "  apt-get install python3-pip\n"
                        "To build offline, put the archives that grammars/requirements.txt pins in a folder, and pass\n"
                        "  -DRANKLINT_GRAMMAR_ARCHIVES=FOLDER")
  endif()
endfunction()

# Sets `folder_variable` to the unpacked source of `package`.
function(unpack package folder_variable)
  file(STRINGS ${requirements} pin REGEX "^${package}==")
  string(REGEX MATCH "==([^ ]+) --hash=sha256:(.+)" pin "${pin}")
  set(version ${CMAKE_MATCH_1})
  set(pinned_hash ${CMAKE_MATCH_2})
  string(REPLACE "-" "_" stem ${package})
  set(archive ${RANKLINT_GRAMMAR_ARCHIVES}/${stem}-${version}.tar.gz)
  set(unpacked ${CMAKE_CURRENT_BINARY_DIR}/${stem}-${version})
  if(NOT EXISTS ${unpacked}/${pinned_hash} AND NOT EXISTS ${archive})
    download_archives()
  endif()
  unpack_archive(${archive} ${pinned_hash} ${unpacked})
  file(GLOB folder ${unpacked}/*-${version})
  note_licence(${package}-${version} ${folder}/LICENSE)
  set(${folder_variable} ${folder} PARENT_SCOPE)
endfunction()

unpack(tree-sitter runtime)
unpack(tree-sitter-python python)
unpack(tree-sitter-toml toml)
unpack(tree-sitter-bash bash)
set(runtime ${runtime}/tree_sitter/core/lib)

set(grammar_sources ${python}/src/parser.c ${python}/src/scanner.c ${toml}/src/parser.c ${toml}/src/scanner.c
                    ${bash}/src/parser.c ${bash}/src/scanner.c)
# The runtime casts an ABI 14 table of lexer modes back to its own type, so the mismatch is harmless.
set_source_files_properties(${grammar_sources} PROPERTIES COMPILE_OPTIONS -Wno-incompatible-pointer-types)
add_library(tree_sitter STATIC ${runtime}/src/lib.c ${grammar_sources})
target_include_directories(tree_sitter SYSTEM PUBLIC ${runtime}/include)
target_include_directories(tree_sitter PRIVATE include ${runtime}/src)
target_compile_options(tree_sitter PRIVATE -fno-strict-aliasing)
