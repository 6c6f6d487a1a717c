#include "report/token.h"

#include "python/lexical.h"
#include "source/discover.h"

#include <string.h>

bool token_is_comment(const Source *source, uint32_t offset) {
  const char *at = source->text + offset;
  return *at == '#' ? !is_c_path(source->path)
                    : *at == '/' && (at[1] == '/' || at[1] == '*') && is_c_path(source->path);
}

uint32_t token_end(const Source *source, uint32_t offset) {
  const char *at = source->text + offset;
  if (token_is_comment(source, offset)) {
    if (*at == '#' || at[1] == '/') return lexical_line_end(source, offset);
    const char *end = strstr(at + 2, "*/");
    return end ? (uint32_t)(end + 2 - source->text) : source->length;
  }
  if (!lexical_is_quote(*at)) return offset + (at[0] == '\\' && at[1] == '\n' ? 2 : 1);
  int64_t end = lexical_string_end(source, lexical_quote(source->text, offset));
  return end == NOT_CLOSED ? lexical_line_end(source, offset) : (uint32_t)end;
}
