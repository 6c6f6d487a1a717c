// How far the work has come, for whoever wants to show it. One for the process; safe to use from any thread.
#pragma once

typedef struct {
  const char *stage; // NULL before the first
  unsigned done, total;
} Progress;

// `stage` is a literal, such as "Reading files".
void progress_begin(const char *stage, unsigned total);
void progress_advance(void);
Progress progress_now(void);
