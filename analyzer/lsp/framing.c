#include "lsp/framing.h"

#include "base/arena.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_HEADER = 4096, LONGEST_LENGTH_FIELD = 64 };

static const char LENGTH_FIELD[] = "Content-Length:";

void framer_feed(Framer *framer, const char *bytes, size_t size) {
  if (!size) return;
  size_t kept = framer->end - framer->start;
  if (framer->start) memmove(framer->bytes, framer->bytes + framer->start, kept);
  if (kept + size > framer->capacity) {
    framer->capacity = 2 * (kept + size);
    framer->bytes = checked_realloc(framer->bytes, framer->capacity);
  }
  memcpy(framer->bytes + kept, bytes, size);
  framer->start = 0;
  framer->end = kept + size;
}

void framer_free(Framer *framer) { free(framer->bytes); }

// Reads the field from `at` to `end`, if it is a Content-Length. A length above the limit stays above it.
static bool read_length(const char *at, const char *end, size_t *length) {
  size_t name = strlen(LENGTH_FIELD), value = 0;
  if ((size_t)(end - at) <= name || strncasecmp(at, LENGTH_FIELD, name) != 0) return false;
  for (at += name; at < end && (*at == ' ' || *at == '\t');) at++;
  const char *digits = at;
  for (; at < end && isdigit((unsigned char)*at); at++)
    if (value <= MESSAGE_SIZE_LIMIT) value = value * 10 + (size_t)(*at - '0');
  if (at == digits) return false;
  while (at < end && *at == ' ') at++;
  if (at == end) *length = value;
  return at == end;
}

// A JSON string cannot hold a bare line end, so a body that quotes a header is not taken for one.
static bool find_header(Framer *framer) {
  for (; framer->start < framer->end; framer->start++) {
    const char *at = framer->bytes + framer->start;
    if (*at != 'C' && *at != 'c') continue;
    size_t left = framer->end - framer->start, length;
    const char *end = memmem(at, left < LONGEST_LENGTH_FIELD ? left : LONGEST_LENGTH_FIELD, "\r\n", 2);
    if (end ? read_length(at, end, &length) : left < LONGEST_LENGTH_FIELD) return end != NULL;
  }
  return false;
}

static Frame lose_track(Framer *framer, FrameKind kind, const char *at) {
  framer->start = (size_t)(at - framer->bytes);
  framer->is_lost = true;
  return (Frame){.kind = kind};
}

Frame framer_next(Framer *framer) {
  const Frame pending = {.kind = FRAME_PENDING};
  if (framer->start == framer->end || (framer->is_lost && !find_header(framer))) return pending;
  framer->is_lost = false;
  char *first = framer->bytes + framer->start, *at = first, *end = framer->bytes + framer->end;
  bool is_long = end - first >= LONGEST_HEADER, has_length = false;
  const char *limit = is_long ? first + LONGEST_HEADER : end;
  size_t length = 0;
  for (char *line_end;; at = line_end + 2) {
    const char *colon = at;
    while (colon < limit && (isalnum((unsigned char)*colon) || *colon == '-')) colon++;
    if (colon < limit && *colon != (colon == at ? '\r' : ':')) return lose_track(framer, FRAME_MALFORMED, first + 1);
    line_end = memmem(at, (size_t)(limit - at), "\r\n", 2);
    if (!line_end) return is_long ? lose_track(framer, FRAME_MALFORMED, first + 1) : pending;
    if (line_end == at) break;
    has_length |= read_length(at, line_end, &length);
  }
  char *body = at + 2;
  if (!has_length) return lose_track(framer, FRAME_MALFORMED, first + 1);
  if (length > MESSAGE_SIZE_LIMIT) return lose_track(framer, FRAME_OVERSIZED, body);
  if ((size_t)(end - body) < length) return pending;
  framer->start = (size_t)(body + length - framer->bytes);
  return (Frame){FRAME_BODY, body, length};
}
