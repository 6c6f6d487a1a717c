// The base protocol: cutting a stream of bytes into messages, each a header with a Content-Length and then a body.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Room for the largest source file, with all that JSON adds to it.
enum { MESSAGE_SIZE_LIMIT = 64 * 1024 * 1024 };

// All zeroes is the start of a stream.
typedef struct {
  char *bytes;
  size_t start, end, capacity;
  bool is_lost; // looking for the next header, after a bad one
} Framer;

typedef enum { FRAME_PENDING, FRAME_BODY, FRAME_MALFORMED, FRAME_OVERSIZED } FrameKind;

// `body` has no terminator. The caller may change its bytes, which last until the next call of framer_feed.
typedef struct {
  FrameKind kind;
  char *body;
  size_t size;
} Frame;

void framer_feed(Framer *framer, const char *bytes, size_t size);
// Call it until the frame is pending. A bad header is reported once, and what follows it is dropped up to the next
// Content-Length. The frames do not depend on how the bytes were divided among the calls of framer_feed.
Frame framer_next(Framer *framer);
void framer_free(Framer *framer);
