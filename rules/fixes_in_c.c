// The fixes whose form in C, C++ and CUDA is not Python's.
#include "rules/fixes.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char *argument_text(Arena *arena, const CallText *call, unsigned position) {
  return place_text(arena, call->arguments[position]);
}

static bool is_call_of(const CallText *call, const char *name, unsigned count) {
  return call->found && call->count == count && place_ends_with(call->callee, name);
}

static void divide_after_mpi_sum(Draft *draft, const CallText *call, Place statement) {
  enum { RECEIVED = 1, COUNT, TYPE, COMMUNICATOR = 5 };
  Place type = call->arguments[TYPE];
  const char *real = place_ends_with(type, "MPI_FLOAT")    ? "float"
                     : place_ends_with(type, "MPI_DOUBLE") ? "double"
                                                           : NULL;
  // The buffer may be on a device, out of the host's reach.
  draft->spoilt |= !real || strstr(statement.source->text, "cudaMalloc") || !text_is_factor(call->arguments[RECEIVED]);
  const char *ranks = draft_new_name(draft, statement.source, "world_size", "summed_ranks");
  const char *at = draft_new_name(draft, statement.source, "element", "summed_element");
  Arena *arena = draft->arena;
  draft_after(
      draft, statement,
      arena_format(
          arena,
          "{\n\tint %s;\n\tMPI_Comm_size(%s, &%s);\n\tfor (int %s = 0; %s < (int)(%s); %s++) ((%s *)%s)[%s] /= %s;\n}",
          ranks, argument_text(arena, call, COMMUNICATOR), ranks, at, at, argument_text(arena, call, COUNT), at,
          real ? real : "", argument_text(arena, call, RECEIVED), at, ranks));
}

void fix_sum_in_c(Repair repair, const Event *sum) {
  CallText call = text_call(sum->place);
  Draft draft = draft_in_any_language(repair.out, false, "average over the ranks");
  Place statement = text_statement_of_line(sum->place);
  if (is_call_of(&call, "MPI_Allreduce", 6))
    divide_after_mpi_sum(&draft, &call, statement);
  else
    draft_replace(&draft, place_find(sum->place, "ncclSum"), "ncclAvg");
  draft_offer(&draft, repair.finding);
}

// The call that seeds a generator in the loop's body, before `shuffling`; or else `shuffling` itself.
static Place seeding_in(const Statement *loop, const Statement *shuffling) {
  static const char *const seeders[] = {
      "srand", "srand48", "srandom", "seed", "mt19937", "mt19937_64", "default_random_engine"};
  const Source *source = loop->place.source;
  for (Span line = source_line(source, shuffling->place.span.start); line.start > loop->place.span.start;) {
    Place statement = text_statement_of_line((Place){source, line});
    for (unsigned i = 0; i < COUNT_OF(seeders); i++)
      if (place_find(statement, seeders[i]).source && text_call(statement).count == 1) return statement;
    line = source_line(source, line.start - 1);
  }
  return text_statement_of_line(shuffling->place);
}

// The variable of `for (int NAME = ...`; with no source for any other loop.
static Place counter_in_header(const Statement *loop) {
  const char *text = loop->place.source->text;
  uint32_t end = loop->place.span.start + (uint32_t)strcspn(text + loop->place.span.start, "=;:{");
  if (loop->kind != STATEMENT_FOR || text[end] != '=') return (Place){0};
  while (text[end - 1] == ' ') end--;
  uint32_t start = end;
  while (isalnum((unsigned char)text[start - 1]) || text[start - 1] == '_') start--;
  return start < end ? (Place){loop->place.source, {start, end}} : (Place){0};
}

void fix_seed_in_c(Repair repair, const Event *first, const Event *again) {
  const Statement *loop = statement_common_loop(again->statement, first->statement);
  const Statement *shuffling = loop ? statement_below(loop, first->statement) : NULL;
  Place counter = shuffling ? counter_in_header(loop) : (Place){0};
  if (!counter.source) return;
  CallText call = text_call(seeding_in(loop, shuffling));
  Draft draft = draft_in_any_language(repair.out, true, "add the epoch to the seed");
  const char *epoch = place_text(draft.arena, counter);
  for (unsigned i = 0; i < call.count && !draft.fix.edits.count; i++) {
    bool is_seed = call.count == 1 || strcasestr(argument_text(draft.arena, &call, i), "seed");
    if (is_seed && text_is_factor(call.arguments[i]))
      draft_replace(&draft, place_end(call.arguments[i]), arena_format(draft.arena, " + %s", epoch));
  }
  draft_offer(&draft, repair.finding);
}

// The statement that undoes `eval`, in its own words; or NULL.
static const char *opposite_of(Arena *arena, Place eval) {
  static const char *const pairs[][2] = {
      {"eval()", "train()"}, {"= 0", "= 1"}, {"= false", "= true"}, {"(false)", "(true)"}};
  for (unsigned i = 0; i < COUNT_OF(pairs); i++)
    if (place_ends_with(eval, pairs[i][0]))
      return arena_format(arena, "%.*s%s;", (int)(eval.span.end - eval.span.start - strlen(pairs[i][0])),
                          eval.source->text + eval.span.start, pairs[i][1]);
  return NULL;
}

// After the validation, in the function that set the mode, where the same words mean the same.
void fix_mode_in_c(Repair repair, const Event *forward, const Event *eval) {
  if (!eval->statement) return;
  const Statement *last = NULL;
  EACH_EVENT(validation, repair.trace, EVENT_FORWARD) {
    const Statement *beside = statement_below(eval->statement->outer, validation->statement);
    if (validation->index > eval->index && validation->index < forward->index && beside &&
        beside->scope == eval->statement->scope && validation->differentiated == GUARD_NEVER)
      last = beside;
  }
  if (!last || starts_with(last->place.source->text + last->place.span.start, "return")) return;
  Draft draft = draft_in_any_language(repair.out, true, "return to train mode after the validation");
  Place whole = last->kind == STATEMENT_SIMPLE ? text_statement_of_line(last->place) : last->place;
  draft_after(&draft, whole, opposite_of(draft.arena, text_statement_of_line(eval->place)));
  draft_offer(&draft, repair.finding);
}

// Right after the call, where its arguments are in scope. A later wait then returns at once.
void fix_wait_in_c(Repair repair, const Event *launch) {
  CallText call = text_call(launch->place);
  if (!call.count) return;
  Draft draft = draft_in_any_language(repair.out, true, "wait for the collective");
  const char *callee = place_text(draft.arena, call.callee);
  const char *handle = argument_text(draft.arena, &call, call.count - 1);
  const char *wait = NULL;
  if (starts_with(callee, "MPI_I")) wait = arena_format(draft.arena, "MPI_Wait(%s, MPI_STATUS_IGNORE);", handle);
  // Inside a group, nothing starts before the group ends.
  if (starts_with(callee, "nccl") && !strstr(launch->place.source->text, "ncclGroupStart"))
    wait = arena_format(draft.arena, "cudaStreamSynchronize(%s);", handle);
  draft.spoilt |= strstr(handle, "++") != NULL;
  draft_after(&draft, text_statement_of_line(launch->place), wait);
  draft_offer(&draft, repair.finding);
}
