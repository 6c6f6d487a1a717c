#include "lsp/rpc.h"

#include "report/json_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ESCAPE_LENGTH = 6 };

typedef enum { NO_HALF, FIRST_HALF, SECOND_HALF } Surrogate;

static Surrogate surrogate_at(const char *at, const char *end) {
  if (end - at < ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u' || (at[2] != 'd' && at[2] != 'D')) return NO_HALF;
  for (int i = 3; i < ESCAPE_LENGTH; i++)
    if (!isxdigit((unsigned char)at[i])) return NO_HALF;
  int digit = tolower((unsigned char)at[3]);
  return digit >= 'c' ? SECOND_HALF : digit >= '8' ? FIRST_HALF : NO_HALF;
}

// An editor's text may hold half a surrogate pair. Jansson would refuse it, and we would miss an edit.
static void replace_lone_surrogates(char *at, char *end) {
  while (at < end && (at = memchr(at, '\\', (size_t)(end - at))) && end - at >= ESCAPE_LENGTH) {
    Surrogate half = surrogate_at(at, end);
    if (half == FIRST_HALF && surrogate_at(at + ESCAPE_LENGTH, end) == SECOND_HALF)
      at += ESCAPE_LENGTH;
    else if (half != NO_HALF)
      memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    at += 2;
  }
}

static Message invalid(json_t *json, json_t *id, RpcError code, const char *text) {
  Message message = {.kind = MESSAGE_INVALID, .json = rpc_error(id, code, text)};
  json_decref(json);
  return message;
}

static Message classify(json_t *json) {
  Message message = {.json = json,
                     .id = json_object_get(json, "id"),
                     .params = json_object_get(json, "params"),
                     .method = rpc_get_text(json, "method")};
  const char *version = rpc_get_text(json, "jsonrpc");
  bool has_id = json_is_integer(message.id) || json_is_string(message.id);
  if (!version || strcmp(version, "2.0") != 0)
    return invalid(json, has_id ? message.id : NULL, RPC_INVALID_REQUEST, "not a JSON-RPC 2.0 message");
  if (message.method && message.id && !has_id)
    return invalid(json, NULL, RPC_INVALID_REQUEST, "an id must be an integer or a string");
  if (!message.method && !json_object_get(json, "result") && !json_object_get(json, "error"))
    return invalid(json, has_id ? message.id : NULL, RPC_INVALID_REQUEST, "the message names no method");
  message.kind = !message.method ? MESSAGE_RESPONSE : has_id ? MESSAGE_REQUEST : MESSAGE_NOTIFICATION;
  return message;
}

static Message parse(Frame frame) {
  if (frame.kind == FRAME_OVERSIZED) return invalid(NULL, NULL, RPC_INVALID_REQUEST, "the message is over 64 MiB");
  if (frame.kind != FRAME_BODY) return invalid(NULL, NULL, RPC_PARSE_ERROR, "expected a header with a Content-Length");
  replace_lone_surrogates(frame.body, frame.body + frame.size);
  json_error_t error;
  json_t *json = json_loadb(frame.body, frame.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
  return json ? classify(json) : invalid(NULL, NULL, RPC_PARSE_ERROR, error.text);
}

Message *message_read(Frame frame) {
  Message *message = checked_realloc(NULL, sizeof *message);
  *message = parse(frame);
  return message;
}

void message_free(Message *message) {
  json_decref(message->json);
  free(message);
}

json_t *rpc_error(json_t *id, RpcError code, const char *text) {
  return json_pack("{ss sO? s{si so}}", "jsonrpc", "2.0", "id", id, "error", "code", code, "message", rpc_text(text));
}

json_t *rpc_text(const char *text) {
  Arena *arena = arena_new();
  json_t *json = json_string(well_formed(arena, text));
  arena_free(arena);
  return json;
}

json_t *rpc_get(json_t *object, const char *keys) {
  char key[64];
  for (size_t length; object && *keys; keys += length + (keys[length] == '.')) {
    length = strcspn(keys, ".");
    snprintf(key, sizeof key, "%.*s", (int)length, keys);
    object = json_object_get(object, key);
  }
  return object;
}

const char *rpc_get_text(json_t *object, const char *keys) {
  json_t *value = rpc_get(object, keys);
  const char *text = json_string_value(value);
  return text && strlen(text) == json_string_length(value) ? text : NULL;
}

bool rpc_lists(json_t *array, const char *text) {
  for (size_t i = 0; i < json_array_size(array); i++) {
    const char *item = json_string_value(json_array_get(array, i));
    if (item && strcmp(item, text) == 0) return true;
  }
  return false;
}
