#include "lsp/channel.h"

#include "base/arena.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024, NANOSECONDS = 1000000000 };

struct Channel {
  int input, output;
  json_int_t last_id;
  pthread_t reader;
  atomic_bool has_news;

  pthread_mutex_t lock; // guards the rest
  pthread_cond_t arrived;
  Message *first, **last;
  unsigned news_count;
  bool is_read; // to the end
};

static bool is_news(const Message *message) {
  return message->kind == MESSAGE_NOTIFICATION || message->kind == MESSAGE_RESPONSE;
}

// NULL marks the end.
static void deliver(Channel *channel, Message *message) {
  pthread_mutex_lock(&channel->lock);
  if (message) {
    *channel->last = message;
    channel->last = &message->next;
    channel->news_count += is_news(message);
    atomic_store(&channel->has_news, channel->news_count > 0);
  } else {
    channel->is_read = true;
  }
  pthread_cond_signal(&channel->arrived);
  pthread_mutex_unlock(&channel->lock);
}

// After a failed read or write. The editor may have handed us a descriptor that does not block.
static bool may_try_again(int descriptor, short events) {
  if (errno == EAGAIN) return poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, -1) > 0 || errno == EINTR;
  return errno == EINTR;
}

static void *read_messages(void *context) {
  Channel *channel = context;
  Framer framer = {0};
  char *bytes = checked_realloc(NULL, READ_SIZE);
  for (bool goes_on = true; goes_on;) {
    ssize_t size = read(channel->input, bytes, READ_SIZE);
    if (size < 0 && may_try_again(channel->input, POLLIN)) continue;
    if (size <= 0) break;
    framer_feed(&framer, bytes, (size_t)size);
    for (Frame frame; goes_on && (frame = framer_next(&framer)).kind != FRAME_PENDING;) {
      Message *message = message_read(frame);
      goes_on = message->kind != MESSAGE_NOTIFICATION || strcmp(message->method, "exit") != 0;
      deliver(channel, message);
    }
  }
  free(bytes);
  framer_free(&framer);
  deliver(channel, NULL);
  return NULL;
}

Channel *channel_open(int input, int output) {
  Channel *channel = checked_realloc(NULL, sizeof *channel);
  *channel = (Channel){.input = input, .output = output, .last = &channel->first};
  json_object_seed(0); // before two threads race to do it
  pthread_mutex_init(&channel->lock, NULL);
  pthread_cond_init(&channel->arrived, NULL);
  if (pthread_create(&channel->reader, NULL, read_messages, channel) == 0) return channel;
  free(channel);
  return NULL;
}

void channel_close(Channel *channel) {
  pthread_join(channel->reader, NULL);
  pthread_cond_destroy(&channel->arrived);
  pthread_mutex_destroy(&channel->lock);
  free(channel);
}

Message *channel_take(Channel *channel, int milliseconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  long long nanoseconds = deadline.tv_nsec + (milliseconds > 0 ? milliseconds * 1000000LL : 0);
  deadline.tv_sec += (time_t)(nanoseconds / NANOSECONDS);
  deadline.tv_nsec = (long)(nanoseconds % NANOSECONDS);

  pthread_mutex_lock(&channel->lock);
  for (int error = 0; milliseconds && !error && !channel->first && !channel->is_read;)
    error = milliseconds == WAIT_FOR_EVER ? pthread_cond_wait(&channel->arrived, &channel->lock)
                                          : pthread_cond_timedwait(&channel->arrived, &channel->lock, &deadline);
  Message *message = channel->first;
  if (message) {
    channel->first = message->next;
    if (!channel->first) channel->last = &channel->first;
    message->next = NULL;
    channel->news_count -= is_news(message);
    atomic_store(&channel->has_news, channel->news_count > 0);
  }
  pthread_mutex_unlock(&channel->lock);
  return message;
}

bool channel_has_ended(Channel *channel) {
  pthread_mutex_lock(&channel->lock);
  bool has_ended = channel->is_read && !channel->first;
  pthread_mutex_unlock(&channel->lock);
  return has_ended;
}

const atomic_bool *channel_news(const Channel *channel) { return &channel->has_news; }

// An editor that no longer reads has gone, and the end of the input will say so.
static void write_all(int output, const char *bytes, size_t size) {
  while (size) {
    ssize_t written = write(output, bytes, size);
    if (written < 0 && may_try_again(output, POLLOUT)) continue;
    if (written <= 0) return;
    bytes += written;
    size -= (size_t)written;
  }
}

void channel_send(Channel *channel, json_t *message) {
  char *body = json_dumps(message, JSON_COMPACT);
  json_decref(message);
  if (!body) return;
  Arena *arena = arena_new();
  const char *framed = arena_format(arena, "Content-Length: %zu\r\n\r\n%s", strlen(body), body);
  write_all(channel->output, framed, strlen(framed));
  arena_free(arena);
  free(body);
}

void channel_respond(Channel *channel, json_t *id, json_t *result) {
  channel_send(channel, json_pack("{ss sO so?}", "jsonrpc", "2.0", "id", id, "result", result));
}

void channel_notify(Channel *channel, const char *method, json_t *params) {
  channel_send(channel, json_pack("{ss ss so*}", "jsonrpc", "2.0", "method", method, "params", params));
}

json_int_t channel_request(Channel *channel, const char *method, json_t *params) {
  json_int_t id = ++channel->last_id;
  channel_send(channel, json_pack("{ss sI ss so*}", "jsonrpc", "2.0", "id", id, "method", method, "params", params));
  return id;
}
