# What the pinned source archives of other projects share.
set(RANKLINT_GRAMMAR_ARCHIVES ${PROJECT_BINARY_DIR}/archives
    CACHE PATH "A folder with the pinned archives of the grammars and the libraries; those that it lacks are downloaded")

function(unpack_archive archive pinned_hash folder)
  if(NOT EXISTS ${folder}/${pinned_hash})
    file(SHA256 ${archive} hash)
    if(NOT hash STREQUAL pinned_hash)
      message(FATAL_ERROR "${archive} has the SHA-256 ${hash}, but ${pinned_hash} is pinned")
    endif()
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder})
    file(TOUCH ${folder}/${pinned_hash})
  endif()
endfunction()

# The licence of code that is linked in is installed with the program.
function(note_licence name pattern)
  file(GLOB paths ${pattern})
  if(paths)
    list(GET paths 0 path)
    configure_file(${path} ${PROJECT_BINARY_DIR}/share/doc/ranklint/licences/${name} COPYONLY)
  endif()
endfunction()
