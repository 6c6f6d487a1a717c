#include "verify/run.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum { RECORD_VERSION = 2 };

static double number_of(const json_t *value) { return json_is_number(value) ? json_number_value(value) : NAN; }

static double number_at(const json_t *record, const char *key) { return number_of(json_object_get(record, key)); }

static const char *text_at(Arena *arena, const json_t *record, const char *key) {
  const char *text = json_string_value(json_object_get(record, key));
  return text ? arena_string(arena, text, strlen(text)) : "";
}

static void append_numbers(Arena *arena, Numbers *numbers, const json_t *array) {
  for (size_t i = 0; i < json_array_size(array); i++) PUSH(arena, *numbers, number_of(json_array_get(array, i)));
}

static const char *read_record(Arena *arena, const json_t *record, Run *run) {
  const char *event = text_at(arena, record, "event");
  if (strcmp(event, "start") == 0) {
    if (number_at(record, "version") != RECORD_VERSION) return "the runtime is of another version than this ranklint";
    run->backend = text_at(arena, record, "backend");
    run->device = text_at(arena, record, "device");
    run->ranks = (int)json_integer_value(json_object_get(record, "ranks"));
  } else if (strcmp(event, "step") == 0) {
    Step step = {number_at(record, "loss"),          number_at(record, "gradient_norm"),
                 number_at(record, "update_norm"),   number_at(record, "statistics_shift"),
                 number_at(record, "replica_drift"), number_at(record, "statistics_drift"),
                 number_at(record, "leftover_norm"), number_at(record, "distinct_samples"),
                 number_at(record, "distinct_masks")};
    if (!run->steps.count) append_numbers(arena, &run->first_gradient, json_object_get(record, "gradients"));
    PUSH(arena, run->steps, step);
  } else if (strcmp(event, "epoch") == 0) {
    Epoch epoch = {number_at(record, "validation_loss"), number_at(record, "statistics_shift"),
                   number_at(record, "left_out"), text_at(arena, record, "order")};
    PUSH(arena, run->epochs, epoch);
  } else if (strcmp(event, "end") == 0) {
    append_numbers(arena, &run->final_state, json_object_get(record, "parameters"));
    append_numbers(arena, &run->final_state, json_object_get(record, "statistics"));
  }
  return NULL;
}

const char *run_read(Arena *arena, const char *output, Run *run) {
  // A last line with no end was cut off, and lines that are not records come from NCCL's or MPI's logging.
  for (const char *line = output, *end; (end = strchr(line, '\n')); line = end + 1) {
    if (!starts_with(line, "{")) continue;
    json_error_t error;
    json_t *record = json_loadb(line, end - line, 0, &error);
    if (!record) return arena_format(arena, "the runtime printed malformed JSON: %s", error.text);
    const char *problem = read_record(arena, record, run);
    json_decref(record);
    if (problem) return problem;
  }
  return NULL;
}

double run_validation_loss(const Run *run) {
  return run->final_state.count && run->epochs.count ? run->epochs.items[run->epochs.count - 1].validation_loss : NAN;
}

double relative_distance(Numbers own, Numbers oracle) {
  if (!oracle.count || own.count != oracle.count) return NAN;
  double apart = 0, size = 0;
  for (unsigned i = 0; i < oracle.count; i++) {
    apart += pow(own.items[i] - oracle.items[i], 2);
    size += pow(oracle.items[i], 2);
  }
  return sqrt(apart / size);
}

double run_distance(const Run *run, const Run *oracle) {
  return relative_distance(run->final_state, oracle->final_state);
}
