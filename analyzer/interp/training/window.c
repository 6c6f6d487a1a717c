// Batches with no loader: windows that a program cuts from one long array at random places, `tokens[i:i + n]`.
#include "interp/training/training.h"
#include "trace/query.h"

void window_of_index(Machine *m, Value *result, Value *whole, Value *index) {
  if (!value_is_slice(m, index) || result->kind != VALUE_OPAQUE || whole->kind != VALUE_OPAQUE || m->forward_depth ||
      m->construction_depth || machine_in_model(m) || whole->thing.depends & (DEPENDS_DATA | DEPENDS_PARAMETERS))
    return;
  Inputs start = {0};
  inputs_add(m, &start, index->items.items[0].value);
  if (index->items.items[1].value == m->none ||
      !(start.depends & DEPENDS_ENTROPY || trace_origins(m->trace, start.origins, EVENT_SAMPLE, false).count))
    return;
  Event *draw =
      record(m, (Event){.kind = EVENT_DRAW, .subject = &whole->thing, .origins = start.origins, .how = HOW_SLICE});
  result->origins = origin_join(m, result->origins, record_result(m, draw, 0)->origins);
  result->thing.depends |= DEPENDS_DATA | DEPENDS_BATCH | DEPENDS_LOOP;
}
