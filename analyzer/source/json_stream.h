// Walking through JSON without holding it, for files of which nearly all is passed over. What is passed over is not
// validated: only its strings and brackets must close.
#pragma once

#include "source/notebook.h"

typedef struct JsonStream JsonStream;

// Neither takes over its input.
JsonStream *json_stream_of_file(int descriptor);
JsonStream *json_stream_of_bytes(const char *bytes, size_t size);
void json_stream_free(JsonStream *stream);

// Where the next value starts.
RawPosition json_stream_position(JsonStream *stream);
// Whether the text was malformed, ended early or could not be read. From then on, nothing more is found in it.
bool json_stream_failed(const JsonStream *stream);
// The `errno` of a read that failed, or 0.
int json_stream_error(const JsonStream *stream);

// Steps into the object or the array that `bracket` opens. Returns false, and takes nothing, before any other value.
bool json_stream_enter(JsonStream *stream, char bracket);
// Steps to the next item of an array, or out of the array, and then returns false.
bool json_stream_next_item(JsonStream *stream);
// The same for an object. Returns the key as it is written, with its quotes, or NULL. It lasts until the next call.
const char *json_stream_next_key(JsonStream *stream);
void json_stream_skip(JsonStream *stream);
// The next value as it is written, or NULL if that is longer than `limit`. It lasts until the next call.
const char *json_stream_take(JsonStream *stream, size_t limit);
