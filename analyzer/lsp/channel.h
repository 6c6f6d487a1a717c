// The connection to the editor. A thread of its own reads, so that the editor never waits for an analysis, and so that
// an analysis can tell when it has been overtaken. Every function here is for the one other thread.
#pragma once

#include "lsp/rpc.h"

#include <stdatomic.h>

typedef struct Channel Channel;

enum { WAIT_FOR_EVER = -1 };

// Reads from `input` up to its end or an `exit`, and writes to `output`. Returns NULL if no thread can be started.
Channel *channel_open(int input, int output);
// Call it once the channel has ended.
void channel_close(Channel *channel);

// The next message, which the caller frees; NULL if none comes in that time, or if the channel has ended.
Message *channel_take(Channel *channel, int milliseconds);
// Whether the last message has been taken.
bool channel_has_ended(Channel *channel);
// True while a message that is no request waits to be taken. Whatever is being worked out may then be stale.
const atomic_bool *channel_news(const Channel *channel);

// These take over `message`, `result` and `params`. The last may be NULL.
void channel_send(Channel *channel, json_t *message);
void channel_respond(Channel *channel, json_t *id, json_t *result);
void channel_notify(Channel *channel, const char *method, json_t *params);
// Returns the id that the response will have.
json_int_t channel_request(Channel *channel, const char *method, json_t *params);
