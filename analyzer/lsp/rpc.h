// JSON-RPC messages: reading one from a frame, and the parts that they are made of.
#pragma once

#include "lsp/framing.h"

#include <jansson.h>

typedef enum {
  RPC_PARSE_ERROR = -32700,
  RPC_INVALID_REQUEST = -32600,
  RPC_METHOD_NOT_FOUND = -32601,
  RPC_INVALID_PARAMS = -32602,
  RPC_NOT_INITIALIZED = -32002,
  RPC_CANCELLED = -32800,
  RPC_CONTENT_MODIFIED = -32801,
  RPC_REQUEST_FAILED = -32803,
} RpcError;

typedef enum { MESSAGE_REQUEST, MESSAGE_NOTIFICATION, MESSAGE_RESPONSE, MESSAGE_INVALID } MessageKind;

// The other members point into `json`. Of an invalid message, that is the error to send back.
typedef struct Message {
  MessageKind kind;
  json_t *json, *id, *params;
  const char *method;
  struct Message *next;
} Message;

// Takes any frame but a pending one.
Message *message_read(Frame frame);
void message_free(Message *message);

// `id` may be NULL.
json_t *rpc_error(json_t *id, RpcError code, const char *text);
// A JSON string, with U+FFFD for each byte that is not UTF-8.
json_t *rpc_text(const char *text);
// What a path of keys such as "textDocument.uri" leads to, or NULL.
json_t *rpc_get(json_t *object, const char *keys);
// NULL unless that is a string with no NUL in it.
const char *rpc_get_text(json_t *object, const char *keys);
// Whether `array` is one, and holds this string.
bool rpc_lists(json_t *array, const char *text);
