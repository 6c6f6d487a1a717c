# A script: writes the files named in the file LIST to OUTPUT, as a C table.
file(READ ${LIST} paths)
string(STRIP "${paths}" paths)
set(rows "")
foreach(path ${paths})
  file(READ ${path} hex HEX)
  file(SIZE ${path} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "  {\"${path}\", \"${escaped}\", ${size}},\n")
endforeach()
list(LENGTH paths count)
file(WRITE ${OUTPUT} "#include \"base/embedded.h\"\nconst EmbeddedFile embedded_files[] = {\n${rows}};\n"
                     "const size_t embedded_file_count = ${count};\n")
