#include "report/token.h"

#include "python/lexical.h"

uint32_t token_end(const Source *source, uint32_t offset) {
  const char *at = source->text + offset;
  if (*at == '#') return lexical_line_end(source, offset);
  if (!lexical_is_quote(*at)) return offset + (at[0] == '\\' && at[1] == '\n' ? 2 : 1);
  int64_t end = lexical_string_end(source, lexical_quote(source->text, offset));
  return end == NOT_CLOSED ? lexical_line_end(source, offset) : (uint32_t)end;
}
