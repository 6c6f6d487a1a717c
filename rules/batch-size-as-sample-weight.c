#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/update.h"

static bool is_a_size(Trace *trace, const Event *weigh) {
  const Thing *weight = weigh->amount;
  if (number_is_batch(weight, trace_batch(trace, weigh->origins))) return true;
  if (weight->depends & DEPENDS_DATA) return false;
  Product product = product_of(weight);
  return product_world(&product) > 0 || (weight->is_constant && weight->constant >= 8 && !weight->label);
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(weigh, trace, EVENT_WEIGH) {
    if (!weigh->amount || !is_a_size(trace, weigh)) continue;
    Finding *finding =
        report_on(trace, out, weigh->guard, weigh->place, "the loss is multiplied by the global batch size, W*b");
    if (!finding) continue;
    finding->label = "the second parameter is `sample_weight`";
    finding->help = "pass the size by name: `global_batch_size=...`";
    fix_sample_weight((Repair){trace, out, finding}, weigh);
  }
}

const Rule batch_size_as_sample_weight = {
    .name = "batch-size-as-sample-weight",
    .family = "gradient",
    .summary = "The batch size is passed where the samples' weights belong",
    .severity = SEVERITY_ERROR,
    .check = check,
};
