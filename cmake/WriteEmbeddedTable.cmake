# A script: writes the files named in the file LIST to OUTPUT, as the C table NAME_files, with a digest of them all.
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
string(SHA256 digest "${rows}")
file(WRITE ${OUTPUT} "#include \"base/embedded.h\"\nconst EmbeddedFile ${NAME}_files[] = {\n${rows}};\n"
                     "const size_t ${NAME}_file_count = ${count};\nconst char ${NAME}_digest[] = \"${digest}\";\n")
