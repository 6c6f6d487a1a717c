#include "interp/core/core.h"

typedef struct Memo {
  int operation;
  const Value *a, *b;
  Value *result;
  struct Memo *next;
} Memo;

enum { FIRST_BUCKETS = 256, GROWTH = 4 };

struct Memos {
  Memo **buckets;
  unsigned bucket_count, count;
};

static Memo **bucket_of(const struct Memos *memos, int operation, const Value *a, const Value *b) {
  uint64_t key = (uint64_t)a->thing.id << 32 | (b->thing.id * 31U + (unsigned)operation);
  return &memos->buckets[(key ^ key >> 29) * 0x9E3779B97F4A7C15U >> 32 & (memos->bucket_count - 1)];
}

static void grow(Arena *arena, struct Memos *memos) {
  struct Memos old = *memos;
  memos->bucket_count = old.bucket_count ? old.bucket_count * GROWTH : FIRST_BUCKETS;
  memos->buckets = NEW_ARRAY(arena, Memo *, memos->bucket_count);
  for (unsigned i = 0; i < old.bucket_count; i++) {
    for (Memo *memo = old.buckets[i], *next; memo; memo = next) {
      Memo **bucket = bucket_of(memos, memo->operation, memo->a, memo->b);
      next = memo->next;
      memo->next = *bucket;
      *bucket = memo;
    }
  }
}

Value **memo_slot(Machine *m, int operation, const Value *a, const Value *b) {
  if (!m->memos) m->memos = NEW(m->arena, struct Memos);
  if (m->memos->count == m->memos->bucket_count) grow(m->arena, m->memos);
  Memo **bucket = bucket_of(m->memos, operation, a, b);
  for (Memo *memo = *bucket; memo; memo = memo->next)
    if (memo->operation == operation && memo->a == a && memo->b == b) return &memo->result;
  Memo *memo = NEW(m->arena, Memo);
  *memo = (Memo){operation, a, b, NULL, *bucket};
  *bucket = memo;
  m->memos->count++;
  return &memo->result;
}
