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

// The variable that an earlier `MPI_Comm_size` of the same function has set for this communicator; or NULL.
static const char *size_in_scope(Arena *arena, Place place, const char *communicator) {
  const Source *source = place.source;
  for (Span line = source_line(source, place.span.start); line.start && source->text[line.start] != '}';) {
    line = source_line(source, line.start - 1);
    CallText call = text_call(text_statement_of_line((Place){source, line}));
    if (is_call_of(&call, "MPI_Comm_size", 2) && place_is(call.arguments[0], communicator) &&
        source->text[call.arguments[1].span.start] == '&')
      return argument_text(arena, &call, 1) + 1;
  }
  return NULL;
}

enum { MPI_RECEIVED = 1, MPI_COUNT, MPI_TYPE, MPI_COMMUNICATOR = 5 };

// `size` is NULL where the fix must ask for it.
static void divide_after_mpi_sum(Draft *draft, const CallText *call, Place statement, const char *size) {
  Place type = call->arguments[MPI_TYPE];
  const char *real = place_ends_with(type, "MPI_FLOAT")    ? "float"
                     : place_ends_with(type, "MPI_DOUBLE") ? "double"
                                                           : NULL;
  // The buffer may be on a device, out of the host's reach.
  draft->spoilt |=
      !real || strstr(statement.source->text, "cudaMalloc") || !text_is_factor(call->arguments[MPI_RECEIVED]);
  const char *ranks = size ? size : draft_new_name(draft, statement.source, "world_size", "summed_ranks");
  const char *at = draft_new_name(draft, statement.source, "element", "summed_element");
  Arena *arena = draft->arena;
  const char *loop = arena_format(arena, "for (int %s = 0; %s < (int)(%s); %s++) ((%s *)%s)[%s] /= %s;", at, at,
                                  argument_text(arena, call, MPI_COUNT), at, real ? real : "",
                                  argument_text(arena, call, MPI_RECEIVED), at, ranks);
  draft_after(draft, statement,
              size ? loop
                   : arena_format(arena, "{\n\tint %s;\n\tMPI_Comm_size(%s, &%s);\n\t%s\n}", ranks,
                                  argument_text(arena, call, MPI_COMMUNICATOR), ranks, loop));
}

// For a sum in a helper that has other callers: `w[j] -= rate * g[j] / size`.
static void divide_in_step(Draft *draft, const Event *step, const char *communicator) {
  OperationText descent = text_operation(step->place, '-');
  draft->spoilt |= !descent.in_place || step->how == HOW_ADAPTIVE || !text_is_product(descent.right);
  if (!draft->spoilt) draft_scale(draft, descent.right, '/', size_in_scope(draft->arena, step->place, communicator));
}

void fix_sum_in_c(Repair repair, const Update *update) {
  const Event *sum = update->summed;
  CallText call = text_call(sum->place);
  Intent intent = {.alters = KIND(EVENT_SCALE) | KIND(EVENT_REDUCE) | KIND(EVENT_RATE), .rescales = true};
  const Draft blank = draft_in_any_language(repair.out, false, intent, "average over the ranks");
  Draft at_sum = blank, at_step = blank;
  at_sum.intent.serves = KIND(EVENT_REDUCE);
  if (is_call_of(&call, "MPI_Allreduce", 6)) {
    const char *communicator = argument_text(blank.arena, &call, MPI_COMMUNICATOR);
    divide_after_mpi_sum(&at_sum, &call, text_statement_of_line(sum->place),
                         size_in_scope(blank.arena, sum->place, communicator));
    divide_in_step(&at_step, update->window->step, communicator);
  } else {
    draft_replace(&at_sum, place_find(sum->place, "ncclSum"), "ncclAvg");
  }
  draft_offer(&at_sum, repair.finding);
  draft_offer(&at_step, repair.finding);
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
  Draft draft = draft_in_any_language(repair.out, true, (Intent){.alters = ORDER_KINDS}, "add the epoch to the seed");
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
  Draft draft = draft_in_any_language(repair.out, true, (Intent){.alters = KIND(EVENT_MODE)},
                                      "return to train mode after the validation");
  Place whole = last->kind == STATEMENT_SIMPLE ? text_statement_of_line(last->place) : last->place;
  draft_after(&draft, whole, opposite_of(draft.arena, text_statement_of_line(eval->place)));
  draft_offer(&draft, repair.finding);
}

// Right after the call, where its arguments are in scope. A later wait then returns at once.
void fix_wait_in_c(Repair repair, const Event *launch) {
  CallText call = text_call(launch->place);
  if (!call.count) return;
  Intent intent = {.adds = KIND(EVENT_WAIT), .alters = KIND(EVENT_WAIT)};
  Draft draft = draft_in_any_language(repair.out, true, intent, "wait for the collective");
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
