#include "lsp/uri.h"

#include "base/text.h"
#include "source/path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *uri_to_path(Arena *arena, const char *uri) {
  if (strncasecmp(uri, "file:", strlen("file:")) != 0) return NULL;
  uri += strlen("file:");
  if (starts_with(uri, "//localhost/"))
    uri += strlen("//localhost");
  else if (starts_with(uri, "//"))
    uri += strlen("//");
  if (*uri != '/') return NULL;
  char *path = arena_alloc(arena, strlen(uri) + 1);
  for (char *out = path; *uri; out++) {
    bool is_escape = uri[0] == '%' && isxdigit((unsigned char)uri[1]) && isxdigit((unsigned char)uri[2]);
    *out = (char)(is_escape ? strtol((char[]){uri[1], uri[2], '\0'}, NULL, 16) : *uri);
    if (!*out) return NULL;
    uri += is_escape ? 3 : 1;
  }
  return path_join(arena, "/", path);
}

const char *uri_of_path(Arena *arena, const char *path) {
  return arena_format(arena, "file://%s", percent_encoded(arena, path));
}
