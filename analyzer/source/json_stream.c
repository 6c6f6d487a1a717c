#include "source/json_stream.h"

#include "base/utf8.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_SIZE = 64 * 1024, LONGEST_KEY = 64, END = -1 };

struct JsonStream {
  int descriptor, error;
  const char *chunk, *at, *end;
  size_t chunk_offset; // in the file
  bool failed;

  uint32_t line, column; // of `counted`
  const char *counted;

  const char *tap; // where the part of a taken value that is not yet copied starts, or NULL
  char *taken;
  size_t taken_size, taken_room, taken_limit;

  char buffer[];
};

static JsonStream *stream_new(int descriptor, size_t buffer_size) {
  JsonStream *stream = checked_realloc(NULL, sizeof(JsonStream) + buffer_size);
  *stream = (JsonStream){.descriptor = descriptor, .line = 1, .column = 1};
  stream->chunk = stream->at = stream->end = stream->counted = stream->buffer;
  return stream;
}

JsonStream *json_stream_of_file(int descriptor) { return stream_new(descriptor, CHUNK_SIZE); }

JsonStream *json_stream_of_bytes(const char *bytes, size_t size) {
  JsonStream *stream = stream_new(-1, 0);
  stream->chunk = stream->at = stream->counted = bytes;
  stream->end = bytes + size;
  return stream;
}

void json_stream_free(JsonStream *stream) {
  free(stream->taken);
  free(stream);
}

bool json_stream_failed(const JsonStream *stream) { return stream->failed; }
int json_stream_error(const JsonStream *stream) { return stream->error; }

static void copy_tapped(JsonStream *stream) {
  size_t size = (size_t)(stream->at - stream->tap), before = stream->taken_size;
  stream->taken_size += size;
  if (stream->taken_size > stream->taken_limit) return;
  if (stream->taken_size >= stream->taken_room)
    stream->taken = checked_realloc(stream->taken, stream->taken_room = 2 * stream->taken_size + 1);
  memcpy(stream->taken + before, stream->tap, size);
  stream->taken[stream->taken_size] = '\0';
}

static void count_columns(JsonStream *stream) {
  const uint64_t high_bits = 0x8080808080808080U;
  for (uint64_t word; stream->counted < stream->at;) {
    bool is_whole = (size_t)(stream->at - stream->counted) >= sizeof word;
    if (is_whole) memcpy(&word, stream->counted, sizeof word);
    size_t size = is_whole && !(word & high_bits) ? sizeof word : 1;
    stream->column += utf8_continues(*stream->counted) ? 0 : (uint32_t)size;
    stream->counted += size;
  }
}

// The next byte, which is not taken; or END.
static int peek(JsonStream *stream) {
  if (stream->failed) return END;
  if (stream->at == stream->end && stream->descriptor >= 0) {
    if (stream->tap) copy_tapped(stream);
    count_columns(stream);
    stream->chunk_offset += (size_t)(stream->end - stream->chunk);
    ssize_t size;
    while ((size = read(stream->descriptor, stream->buffer, CHUNK_SIZE)) < 0 && errno == EINTR) continue;
    if (size < 0) stream->error = errno;
    stream->at = stream->counted = stream->buffer;
    stream->end = stream->buffer + (size < 0 ? 0 : size);
    if (stream->tap) stream->tap = stream->buffer;
  }
  return stream->at < stream->end ? (unsigned char)*stream->at : END;
}

// Also passes over the byte order mark that some editors put first.
static int peek_token(JsonStream *stream) {
  for (int byte;; stream->at++) {
    byte = peek(stream);
    bool is_mark = byte >= 0x80 && stream->chunk_offset + (size_t)(stream->at - stream->chunk) < 3;
    if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t' && !is_mark) return byte;
    if (byte != '\n' && !is_mark) continue;
    stream->line += !is_mark;
    stream->column = 1;
    stream->counted = stream->at + 1;
  }
}

static bool accept(JsonStream *stream, char token) {
  bool is_next = peek_token(stream) == token;
  stream->at += is_next;
  return is_next;
}

RawPosition json_stream_position(JsonStream *stream) {
  peek_token(stream);
  count_columns(stream);
  return (RawPosition){stream->chunk_offset + (size_t)(stream->at - stream->chunk), stream->line, stream->column};
}

// Starts after the opening quote. An image is one long string, so this goes from quote to quote.
static void skip_string(JsonStream *stream) {
  while (peek(stream) != END) {
    const char *quote = memchr(stream->at, '"', (size_t)(stream->end - stream->at));
    const char *stop = quote ? quote : stream->end, *slashes = stop;
    while (slashes > stream->at && slashes[-1] == '\\') slashes--;
    bool escapes = (stop - slashes) % 2;
    stream->at = stop;
    if ((quote || escapes) && peek(stream) != END) stream->at++;
    if (quote && !escapes) return;
  }
  stream->failed = true;
}

static bool is_scalar_byte(int byte) { return byte > ' ' && !strchr("\"[]{},:", byte); }

void json_stream_skip(JsonStream *stream) {
  size_t depth = 0;
  do {
    int byte = peek_token(stream);
    if (is_scalar_byte(byte)) {
      while (is_scalar_byte(peek(stream))) stream->at++;
    } else if (byte == '"') {
      stream->at++;
      skip_string(stream);
    } else if (byte == '[' || byte == '{' || (depth && byte > ' ')) {
      stream->at++;
      depth += byte == '[' || byte == '{';
      depth -= byte == ']' || byte == '}';
    } else {
      stream->failed = true;
    }
  } while (depth && !stream->failed);
}

const char *json_stream_take(JsonStream *stream, size_t limit) {
  peek_token(stream);
  stream->tap = stream->at;
  stream->taken_size = 0;
  stream->taken_limit = limit;
  json_stream_skip(stream);
  copy_tapped(stream);
  stream->tap = NULL;
  return stream->taken_size > limit ? NULL : stream->taken;
}

bool json_stream_enter(JsonStream *stream, char bracket) { return accept(stream, bracket); }

static bool next_member(JsonStream *stream, char closer) {
  if (accept(stream, closer)) return false;
  accept(stream, ',');
  stream->failed |= peek_token(stream) == END;
  return !stream->failed;
}

bool json_stream_next_item(JsonStream *stream) { return next_member(stream, ']'); }

const char *json_stream_next_key(JsonStream *stream) {
  if (!next_member(stream, '}')) return NULL;
  stream->failed |= peek_token(stream) != '"';
  const char *key = json_stream_take(stream, LONGEST_KEY);
  stream->failed |= !accept(stream, ':');
  return stream->failed ? NULL : key ? key : "";
}
