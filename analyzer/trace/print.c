// `ranklint trace`: the trace as text for people.
#include "trace/update.h"

#include <string.h>

typedef struct {
  Trace *trace;
  FILE *out;
  void (*write_place)(void *context, FILE *out, Place place);
  void *context;
} Printer;

static void print_place(const Printer *printer, Place place) {
  if (place.source) printer->write_place(printer->context, printer->out, place);
}

static void print_thing(const Printer *printer, const Thing *thing) {
  fprintf(printer->out, "%s#%u", thing->label ? thing->label : "", thing->id);
}

static void print_number(const Printer *printer, const Thing *number) {
  Product product = product_of(number);
  if (!product.count) fputs("1", printer->out);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    if (i) fputs("*", printer->out);
    if (base->role == ROLE_WORLD || base->role == ROLE_BATCH)
      fputs(base->role == ROLE_WORLD ? "W" : "b", printer->out);
    else if (base->is_constant)
      fprintf(printer->out, "%g", base->constant);
    else
      print_thing(printer, base);
    if (product.powers[i].halves != WHOLE) fprintf(printer->out, "^%g", product.powers[i].halves / 2.0);
  }
}

static void print_objects(const Printer *printer) {
  Trace *trace = printer->trace;
  Things printed = {0};
  fputs("objects\n", printer->out);
  for (unsigned i = 0; i < trace->events.count; i++) {
    const Thing *thing = trace->events.items[i]->subject;
    unsigned at = 0;
    while (thing && thing->tracked && at < printed.count && printed.items[at] != thing) at++;
    if (!thing || !thing->tracked || at < printed.count) continue;
    PUSH(trace->arena, printed, thing);
    fputs("  ", printer->out);
    print_thing(printer, thing);
    fputs(thing->constructed ? " made at " : " from unseen code at ", printer->out);
    print_place(printer, thing->made_at);
    fputc('\n', printer->out);
  }
}

static void print_default(const Printer *printer, const Thing *number, Map *printed) {
  Arena *arena = printer->trace->arena;
  const char *spelling = number->role ? NULL : datum_spelling(arena, number->preset);
  if (!spelling || number->preset->kind != DATUM_NUMBER || map_get(printed, number)) return;
  fputs(printed->entries.count ? "  " : "settings\n  ", printer->out);
  map_put(arena, printed, number, printed);
  print_thing(printer, number);
  fprintf(printer->out, " = %s (default, ", spelling);
  print_place(printer, number->preset->place);
  fputs(")\n", printer->out);
}

// The defaults of the numbers that events speak of.
static void print_settings(const Printer *printer) {
  Map printed = {0};
  for (unsigned i = 0; i < printer->trace->events.count; i++) {
    const Event *event = printer->trace->events.items[i];
    if (!event->amount || event->guard == GUARD_NEVER || event->kind == EVENT_PRODUCT) continue;
    Product product = product_of(event->amount);
    for (unsigned j = 0; j < product.count; j++) print_default(printer, product.powers[j].base, &printed);
  }
}

// Announces the passes that `previous` was not in, and returns the depth.
static int print_passes(const Printer *printer, const Pass *pass, const Pass *previous) {
  if (!pass) return 1;
  int depth = print_passes(printer, pass->outer, previous);
  if (pass_within(previous, pass)) return depth + 1;
  fprintf(printer->out, "%*sloop at ", 2 * depth, "");
  print_place(printer, pass->loop->place);
  fprintf(printer->out, ", pass %u\n", pass->number + 1);
  return depth + 1;
}

static const char *detail_of(Trace *trace, const Event *event) {
  bool always = guard_implies(trace->guards, event->guard, event->when);
  bool never = !guard_meets(trace->guards, event->guard, event->when);
  if (event->kind == EVENT_MODE) return always ? " to train" : never ? " to eval" : " to train or eval";
  if (event->kind != EVENT_FORWARD) return "";
  return event->differentiated != GUARD_NEVER ? ", differentiated" : never ? ", no gradient" : "";
}

static void print_event(const Printer *printer, const Event *event, int depth) {
  FILE *out = printer->out;
  fprintf(out, "%*s%s ", 2 * depth, "", event_kind_name(event->kind));
  if (event->subject) print_thing(printer, event->subject);
  fputs(detail_of(printer->trace, event), out);
  if (event->amount) {
    fputs(event->subject ? " by " : "", out);
    print_number(printer, event->amount);
  }
  if (event->how) fprintf(out, " (%s)", event_word(event));
  fputs(event->guard == GUARD_ALWAYS ? " at " : " on some paths at ", out);
  print_place(printer, event->place);
  fputc('\n', out);
}

static void print_events(const Printer *printer) {
  const Event *previous = NULL;
  for (unsigned i = 0; i < printer->trace->events.count; i++) {
    const Event *event = printer->trace->events.items[i];
    if (event->guard == GUARD_NEVER) continue;
    if (event->kind == EVENT_PRODUCT && !(event->amount->depends & DEPENDS_WORLD)) continue;
    if (!previous || previous->run != event->run)
      fputs(event->run ? "events of a function that nothing calls\n" : "events\n", printer->out);
    print_event(printer, event, print_passes(printer, event->pass, previous ? previous->pass : NULL));
    previous = event;
  }
}

static void print_entry(const Printer *printer, const Entry *entry) {
  static const char *const starts[] = {[FORM_OPAQUE] = "an unseen result",
                                       [FORM_SAMPLES] = "values per sample",
                                       [FORM_REDUCED] = "a reduced value",
                                       [FORM_PENALTY] = "a penalty on the parameters"};
  static const char *const words[] = {[ENTRY_MEAN] = "mean over the batch",
                                      [ENTRY_SUM] = "sum over the batch",
                                      [ENTRY_LAST_MEAN] = "mean over the last axis",
                                      [ENTRY_LAST_SUM] = "sum over the last axis",
                                      [ENTRY_AXIS_MEAN] = "mean over the last axis",
                                      [ENTRY_MULTIPLY] = "times ",
                                      [ENTRY_DIVIDE] = "divided by ",
                                      [ENTRY_GLOBAL_BATCH] = "divided by the global batch ",
                                      [ENTRY_ACCUMULATE] = "averaged over accumulated passes, ",
                                      [ENTRY_RANK_SUM] = "value summed over ranks"};
  if (entry->previous) print_entry(printer, entry->previous);
  fprintf(printer->out, "    %s", entry->kind == ENTRY_START ? starts[entry->form] : words[entry->kind]);
  if (entry->amount && entry->kind != ENTRY_AXIS_MEAN) print_number(printer, entry->amount);
  fputs(" at ", printer->out);
  print_place(printer, entry->place);
  fputc('\n', printer->out);
}

// Then the samples of some ranks weigh more, and the gradient is no multiple of the mean's.
static bool differs_by_rank(Trace *trace, const Ledger *ledger) {
  for (unsigned i = 0; i < ledger->count; i++)
    if (guard_depends(trace->guards, ledger->terms[i].guard) & DEPENDS_DIVERGES) return true;
  return false;
}

static const char *scale_text(Trace *trace, const Update *update) {
  const Factor *factor = &update->factor;
  if (!factor->world_known || differs_by_rank(trace, update->backward->ledger)) return "unknown";
  // An unseen result that is divided by a count may well have been a sum.
  bool may_be_a_sum = !factor->reduction && factor->start->form == FORM_OPAQUE && factor->counted < 0;
  if (!factor->batch_known || may_be_a_sum)
    return arena_format(trace->arena, "%s, times an unknown power of b,", factor_axes_text(trace->arena, factor, 0));
  return arena_format(trace->arena, "%s%s", factor_axes_text(trace->arena, factor, factor_batch(factor)),
                      factor->divisor != DIVISOR_NONE || factor->multiplied_by_unknown || factor->counted
                          ? ", times an unknown number,"
                          : "");
}

static bool repeats_earlier(Trace *trace, const struct Updates *updates, const Update *update) {
  for (const Update *other = updates->list.items; other < update; other++)
    if (place_same(other->backward->place, update->backward->place) &&
        place_same(other->factor.start->place, update->factor.start->place) &&
        strcmp(scale_text(trace, other), scale_text(trace, update)) == 0)
      return true;
  return false;
}

static void print_updates(const Printer *printer) {
  const struct Updates *updates = trace_updates(printer->trace);
  if (updates->list.count) fputs("gradient scale, where 1 is the mean over the global batch\n", printer->out);
  for (unsigned i = 0; i < updates->list.count; i++) {
    const Update *update = &updates->list.items[i];
    if (repeats_earlier(printer->trace, updates, update)) continue;
    fprintf(printer->out, "  %s in the step at ", scale_text(printer->trace, update));
    print_place(printer, update->window->step->place);
    fputc('\n', printer->out);
    print_entry(printer, update->term->last);
  }
}

static void print_count(FILE *out, const char *name, int count) {
  if (count > 0)
    fprintf(out, "%s %d, ", name, count);
  else
    fprintf(out, "%s %s, ", name, count == COUNT_SEVERAL ? "several" : "unknown");
}

static void print_launch(const Printer *printer) {
  static const char *const back_ends[] = {[BACK_END_UNKNOWN] = "unknown",
                                          [BACK_END_FSDP] = "FSDP",
                                          [BACK_END_DEEPSPEED] = "DeepSpeed",
                                          [BACK_END_ZERO_3] = "ZeRO 3"};
  Launch launch = trace_launch(printer->trace);
  if (!launch.place.source) return;
  fputs("launch\n  ", printer->out);
  print_count(printer->out, "ranks", launch.ranks);
  print_count(printer->out, "machines", launch.machines);
  fprintf(printer->out, "back end %s at ", back_ends[launch.back_end]);
  print_place(printer, launch.place);
  fputc('\n', printer->out);
}

void trace_print(Trace *trace, FILE *out, void (*write_place)(void *context, FILE *out, Place place), void *context) {
  const Printer printer = {trace, out, write_place, context};
  print_launch(&printer);
  print_objects(&printer);
  print_settings(&printer);
  print_events(&printer);
  print_updates(&printer);
  if (trace->lost.count) fputs("sight lost\n", out);
  for (unsigned i = 0; i < trace->lost.count; i++) {
    fputs("  ", out);
    print_place(&printer, trace->lost.items[i].place);
    fprintf(out, ": %s\n", trace->lost.items[i].reason);
  }
}
