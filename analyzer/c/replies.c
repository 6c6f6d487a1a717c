#include "c/replies.h"

#include "c/reader.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPLIES = 32 };

typedef struct {
  char *data;
  size_t size;
} Bytes;

typedef struct {
  Bytes request, reply;
  unsigned long last_use;
} Exchange;

static bool is_remembering;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Exchange exchanges[MOST_REPLIES];
static unsigned long uses;

static void replace(Exchange *old, Exchange with) {
  free(old->request.data);
  free(old->reply.data);
  *old = with;
}

void replies_reset(bool remembers) {
  for (unsigned i = 0; i < MOST_REPLIES; i++) replace(&exchanges[i], (Exchange){0});
  is_remembering = remembers;
}

static Bytes bytes_of(const Tree *tree) {
  Bytes bytes = {0};
  FILE *out = open_memstream(&bytes.data, &bytes.size);
  if (!out) return bytes;
  tree_write(tree, out);
  fclose(out);
  return bytes;
}

static const Tree *recall(Arena *arena, Bytes request) {
  for (Exchange *known = exchanges; known < exchanges + MOST_REPLIES; known++) {
    if (known->request.size != request.size || memcmp(known->request.data, request.data, request.size) != 0) continue;
    known->last_use = ++uses;
    FILE *in = fmemopen(known->reply.data, known->reply.size, "r");
    const Tree *reply = in ? tree_read(arena, in) : NULL;
    if (in) fclose(in);
    return reply;
  }
  return NULL;
}

const Tree *replies_ask(Arena *arena, const Tree *request) {
  Bytes key = is_remembering ? bytes_of(request) : (Bytes){0};
  pthread_mutex_lock(&lock);
  const Tree *known = key.size ? recall(arena, key) : NULL;
  pthread_mutex_unlock(&lock);
  const Tree *reply = known ? known : reader_ask(arena, request);
  if (known || !key.size || reply->children.items[REPLY_FAILURE]->text) {
    free(key.data);
    return reply;
  }
  pthread_mutex_lock(&lock);
  Exchange *oldest = exchanges;
  for (unsigned i = 1; i < MOST_REPLIES; i++)
    if (exchanges[i].last_use < oldest->last_use) oldest = &exchanges[i];
  replace(oldest, (Exchange){key, bytes_of(reply), ++uses});
  pthread_mutex_unlock(&lock);
  return reply;
}
