#include "python/borrowers.h"

typedef struct {
  const Loan *loan;
  unsigned file;
} Borrower;

typedef VECTOR(Borrower) Borrowers;

// A name that leads to the code in question; 0 for all of a file's.
typedef struct {
  unsigned file;
  WordKey name;
} Lead;

void borrowers_mark(Arena *arena, const Loans *loans, bool *uses, unsigned count) {
  VECTOR(Lead) leads = {0};
  Borrowers *by_lender = NEW_ARRAY(arena, Borrowers, count);
  for (unsigned file = 0; file < count; file++) {
    if (uses[file]) PUSH(arena, leads, ((Lead){file, 0}));
    for (unsigned i = 0; i < loans[file].count; i++)
      PUSH(arena, by_lender[loans[file].items[i].lender], ((Borrower){&loans[file].items[i], file}));
  }
  while (leads.count) {
    Lead lead = leads.items[--leads.count];
    Borrowers *borrowers = &by_lender[lead.file];
    for (unsigned i = borrowers->count; i-- > 0;) {
      Borrower borrower = borrowers->items[i];
      if (lead.name && borrower.loan->name && borrower.loan->name != lead.name) continue;
      borrowers->items[i] = borrowers->items[--borrowers->count]; // so each loan is followed once
      uses[borrower.file] |= !borrower.loan->passed_as;
      PUSH(arena, leads, ((Lead){borrower.file, borrower.loan->passed_as}));
    }
  }
}
