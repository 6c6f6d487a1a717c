#include "verify/output.h"

#include <jansson.h>
#include <math.h>

enum { FORMAT_VERSION = 1, DIGITS = 9 };

static json_t *number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *run_json(const Verdict *verdict, Variant variant) {
  const Run *run = &verdict->runs[variant];
  json_t *object = json_object(), *losses = json_array(), *validation_losses = json_array();
  for (unsigned i = 0; i < run->steps.count; i++) json_array_append_new(losses, number(run->steps.items[i].loss));
  for (unsigned i = 0; i < run->epochs.count; i++)
    json_array_append_new(validation_losses, number(run->epochs.items[i].validation_loss));
  json_object_set_new(object, "command", json_string(run->command));
  json_object_set_new(object, "measured", number(verdict_measured(verdict, variant)));
  json_object_set_new(object, "hung", json_boolean(run->hung));
  json_object_set_new(object, "distance_from_oracle", number(verdict_distance(verdict, variant)));
  json_object_set_new(object, "losses", losses);
  json_object_set_new(object, "validation_losses", validation_losses);
  return object;
}

static json_t *verdict_json(const Verdict *verdict) {
  const Scenario *scenario = verdict->scenario;
  json_t *claimed = json_pack("{sf sf sb sb}", "value", scenario->claimed, "spread", scenario->spread, "is_minimum",
                              scenario->is_minimum, "hangs", scenario->hangs);
  json_t *object =
      json_pack("{ss sb ss?}", "rule", scenario->rule, "passed", !verdict->failure, "failure", verdict->failure);
  json_object_set_new(object, "mistake", json_string(scenario->mistake));
  json_object_set_new(object, "claim", json_string(scenario->claim));
  json_object_set_new(object, "measure", json_string(scenario->measure->name));
  json_object_set_new(object, "claimed", claimed);
  for (Variant variant = 0; variant < VARIANT_COUNT; variant++)
    json_object_set_new(object, variant_names[variant], run_json(verdict, variant));
  return object;
}

static json_t *other_proofs_json(OtherProofs proofs) {
  json_t *array = json_array();
  for (unsigned i = 0; i < proofs.count; i++) {
    const OtherProof *proof = &proofs.items[i];
    json_array_append_new(array, json_pack("{ss ss ss ss}", "rule", proof->rule, "claim", proof->claim, "proved_in",
                                           proof->proved_in, "test", proof->test));
  }
  return array;
}

void verification_write_json(const Verification *verification, FILE *out) {
  json_t *verdicts = json_array();
  for (unsigned i = 0; i < verification->verdicts.count; i++)
    json_array_append_new(verdicts, verdict_json(&verification->verdicts.items[i]));
  MeshShape mesh = verification->mesh;
  json_t *document =
      json_pack("{si ss? ss? si s{si si} sb so so}", "version", FORMAT_VERSION, "backend", verification->backend,
                "device", verification->device, "ranks", mesh.data * mesh.tensor, "mesh", "data", mesh.data, "tensor",
                mesh.tensor, "passed", !verification_failures(verification), "rules", verdicts, "proved_elsewhere",
                other_proofs_json(verification->elsewhere));
  json_dumpf(document, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
  fputc('\n', out);
  json_decref(document);
}
