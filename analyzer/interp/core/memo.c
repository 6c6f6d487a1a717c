#include "interp/core/core.h"

typedef struct Memo {
  int operation;
  const Value *a, *b;
  Value *result;
  struct Memo *next;
} Memo;

enum { BUCKETS = 1024 };

struct Memos {
  Memo *buckets[BUCKETS];
};

Value **memo_slot(Machine *m, int operation, const Value *a, const Value *b) {
  if (!m->memos) m->memos = NEW(m->arena, struct Memos);
  Memo **bucket = &m->memos->buckets[(a->thing.id * 31U + b->thing.id * 17U + (unsigned)operation) % BUCKETS];
  for (Memo *memo = *bucket; memo; memo = memo->next)
    if (memo->operation == operation && memo->a == a && memo->b == b) return &memo->result;
  Memo *memo = NEW(m->arena, Memo);
  *memo = (Memo){operation, a, b, NULL, *bucket};
  *bucket = memo;
  return &memo->result;
}
