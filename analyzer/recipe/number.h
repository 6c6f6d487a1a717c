// Numbers as a reader would work them out: a coefficient times some symbols.
#pragma once

#include "recipe/recipe.h"
#include "trace/query.h"
#include "trace/thing.h"

enum { MOST_SYMBOLS = 6 };

typedef struct {
  const void *key;
  const char *name;
  int halves;
} Symbol;

typedef struct {
  bool is_lost; // it has a part that we cannot even name; nothing else then holds
  double coefficient;
  unsigned count;
  Symbol symbols[MOST_SYMBOLS];
  bool is_rough;    // a quotient in it may be rounded
  unsigned depends; // of its symbols, W apart
  Basis basis;
  Place place; // of its first default
} Number;

// What the sizes of the job and of the batch stand for.
typedef struct {
  Arena *arena;
  int ranks;           // 0 leaves W a symbol
  int machines;        // 0 if unknown
  Things told;         // what an engine has for its number of ranks: its devices times its machines
  const Number *batch; // NULL leaves b a symbol
} Sizes;

// The thing may be NULL.
Number number_of(Sizes sizes, const Thing *thing);
Number number_constant(double value);
Number number_symbol(const char *name);
Number number_world(Sizes sizes);
Number number_lost(void);
// a times b to the power `halves`/2.
Number number_times(Number a, Number b, int halves);

bool number_is_plain(Number number);
bool number_is(Number number, double value);
bool numbers_equal(Number a, Number b);
// The same by the names of their symbols, as for one setting that is read in two places.
bool numbers_read_alike(Arena *arena, Number a, Number b);
// The exponent of W, in halves.
int number_world_halves(Number number);
// Puts the number of ranks in place of W, if it is known.
Number number_on_ranks(Sizes sizes, Number number);

// "1,024", "3e-4", "8 W" or "lr x W / 256".
const char *number_text(Arena *arena, Number number);
// The same for something that is counted, which says "about" where the program rounds it.
const char *count_text(Arena *arena, Number number);

// A setting's value as the run has it: its default, or NULL.
const Datum *setting_value(const Thing *thing);
