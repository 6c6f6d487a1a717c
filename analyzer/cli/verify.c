// `ranklint verify`
#include "base/suggest.h"
#include "cli/arguments.h"
#include "report/terminal.h"
#include "source/file.h"
#include "verify/output.h"
#include "verify/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_RANKS = 2, MOST_RANKS = 256, LONGEST_TENSOR_AXIS = 16, LONGEST_TIMEOUT = 3600 };
enum { FORMAT_TEXT, FORMAT_JSON };
static const char *const FORMATS[] = {"text", "json"};

typedef struct {
  const char *flags;
  Run run;
} FinishedRun;

typedef struct {
  Runtime runtime;
  Scenarios scenarios;
  OtherProofs elsewhere;
  MeshShape mesh;
  int timeout;
  bool is_quiet;
  VECTOR(FinishedRun) finished;
} Plan;

// The runtime's own messages follow the first line, indented.
static ExitCode complain_at_length(Arena *arena, const char *problem) {
  size_t length = strcspn(problem, "\n");
  complain(arena_string(arena, problem, length));
  for (const char *line = problem + length; *(line += strspn(line, "\n")); line += length) {
    length = strcspn(line, "\n");
    terminal_line(stderr, "  %.*s", (int)length, line);
  }
  return EXIT_TROUBLE;
}

static const char *read_count(Arena *arena, const char *flag, const char *text, int least, int most, int *count) {
  char *end;
  long value = strtol(text, &end, 10);
  *count = (int)value;
  if (!*end && value >= least && value <= most) return NULL;
  return arena_format(arena, "%s takes a whole number from %d to %d, not \"%s\"", flag, least, most, text);
}

// Either text may be NULL.
static const char *read_mesh(Arena *arena, const char *ranks, const char *shape, MeshShape *mesh) {
  *mesh = (MeshShape){FEWEST_RANKS, 1};
  if (!shape) return ranks ? read_count(arena, "--ranks", ranks, FEWEST_RANKS, MOST_RANKS, &mesh->data) : NULL;
  if (ranks) return "--mesh gives the number of ranks, so leave out --ranks";
  const char *cross = strchr(shape, 'x');
  if (!cross) return arena_format(arena, "--mesh takes the sizes of two axes, as in 2x2, not \"%s\"", shape);
  const char *problem =
      read_count(arena, "the tensor axis of --mesh", cross + 1, 1, LONGEST_TENSOR_AXIS, &mesh->tensor);
  if (problem) return problem;
  return read_count(arena, "the data axis of --mesh", arena_string(arena, shape, cross - shape), FEWEST_RANKS,
                    MOST_RANKS / mesh->tensor, &mesh->data);
}

static const char *choose_scenarios(Arena *arena, Strings names, Plan *plan) {
  Scenarios all = scenarios_for(arena, plan->mesh);
  Strings known = {0};
  for (unsigned i = 0; i < all.count; i++) {
    PUSH(arena, known, all.items[i].rule);
    if (!names.count || strings_contain(&names, all.items[i].rule)) PUSH(arena, plan->scenarios, all.items[i]);
  }
  OtherProofs others = other_proofs(arena);
  for (unsigned i = 0; i < others.count; i++) {
    PUSH(arena, known, others.items[i].rule);
    if (!names.count || strings_contain(&names, others.items[i].rule)) PUSH(arena, plan->elsewhere, others.items[i]);
  }
  for (unsigned i = 0; i < names.count; i++)
    if (!strings_contain(&known, names.items[i]))
      return suggest_unknown(arena, "rule", names.items[i], known.items, known.count);
  return NULL;
}

// Many rules share their oracle, and some their fix, so equal runs are made once.
static const char *train(Arena *arena, Plan *plan, const Scenario *scenario, Variant variant, Run *run) {
  MeshShape mesh = variant == VARIANT_ORACLE ? (MeshShape){1, 1} : plan->mesh;
  int running = mesh.data * mesh.tensor;
  const char *own_flags = variant == VARIANT_BUG   ? scenario->bug_flags
                          : variant == VARIANT_FIX ? scenario->fix_flags
                                                   : "";
  const char *flags = scenario_common_flags(arena, plan->mesh, mesh);
  if (scenario->shared_flags) flags = arena_format(arena, "%s %s", flags, scenario->shared_flags);
  if (*own_flags) flags = arena_format(arena, "%s %s", flags, own_flags);
  for (unsigned i = 0; i < plan->finished.count; i++) {
    const FinishedRun *finished = &plan->finished.items[i];
    if (finished->run.ranks != running || strcmp(finished->flags, flags) != 0) continue;
    *run = finished->run;
    return NULL;
  }
  const char *problem = runtime_train(arena, &plan->runtime, running, flags, plan->timeout, run);
  FinishedRun finished = {flags, *run};
  PUSH(arena, plan->finished, finished);
  return problem;
}

static const char *run_plan(Arena *arena, Plan *plan, Verification *verification) {
  if (!plan->is_quiet)
    terminal_line(stderr, "Running the oracle, then each bug and fix on %s, with the %s back end",
                  mesh_text(arena, plan->mesh), backend_names[plan->runtime.backend]);
  for (unsigned i = 0; i < plan->scenarios.count; i++) {
    const Scenario *scenario = &plan->scenarios.items[i];
    if (!plan->is_quiet)
      terminal_line(stderr, "[%u/%u] %s%s", i + 1, plan->scenarios.count, scenario->rule,
                    scenario->hangs ? arena_format(arena, " (waits %d s for the hang)", plan->timeout) : "");
    Verdict verdict = {.scenario = scenario};
    for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
      const char *problem = train(arena, plan, scenario, variant, &verdict.runs[variant]);
      if (problem) return problem;
    }
    verification->backend = verdict.runs[VARIANT_ORACLE].backend;
    verification->device = verdict.runs[VARIANT_ORACLE].device;
    verdict.failure = verdict_failure(arena, &verdict);
    PUSH(arena, verification->verdicts, verdict);
  }
  if (!plan->is_quiet) fputc('\n', stderr);
  return NULL;
}

static const char *write_report(Arena *arena, const Verification *verification, const char *path) {
  FILE *file = fopen(path, "w");
  if (file) {
    verification_write_html(arena, verification, file);
    bool has_failed = ferror(file);
    if (fclose(file) == 0 && !has_failed) return NULL;
  }
  return arena_format(arena, "cannot write the report %s: %s", path, file_problem(arena, errno));
}

ExitCode command_verify(Arena *arena, Strings words) {
  Plan plan = {0};
  const char *ranks = NULL, *mesh = NULL, *timeout = "5", *report = NULL;
  int backend = BACKEND_AUTO, format = FORMAT_TEXT;
  const Flag flags[] = {
      {"--ranks", NULL, "N", "Run the bugs and fixes on this many ranks (2)", .text = &ranks},
      {"--mesh", NULL, "DxT", "Run them on D replicas of the model, each split among T ranks", .text = &mesh},
      {"--backend", NULL, "NAME", "cuda, cpu, or auto: cuda if there is a GPU (auto)", .choice = &backend,
       backend_names, BACKEND_COUNT},
      {"--output-format", NULL, "FORMAT", "text or json (text)", .choice = &format, FORMATS, COUNT_OF(FORMATS)},
      {"--report", NULL, "FILE.html", "Also write a page with the loss curves", .text = &report},
      {"--timeout", NULL, "SECONDS", "A run that finishes no step for this long has hung (5)", .text = &timeout},
      {"--quiet", "-q", NULL, "Show no progress", .is_set = &plan.is_quiet},
  };
  const Usage usage = {
      "Run each rule's bug and its fix on the reference runtime, and compare the harm with the claim.\n"
      "For a rule that the runtime cannot show, say where it is proved.\n\n"
      "Usage: ranklint verify [OPTIONS] [RULE...]\n",
      flags, COUNT_OF(flags)};
  Strings names = {0};
  ExitCode code;
  if (!arguments_read(arena, &usage, words, &names, &code)) return code;
  const char *problem = read_mesh(arena, ranks, mesh, &plan.mesh);
  if (!problem) problem = read_count(arena, "--timeout", timeout, 1, LONGEST_TIMEOUT, &plan.timeout);
  if (!problem) problem = choose_scenarios(arena, names, &plan);
  if (problem) return complain(problem);

  Verification verification = {.mesh = plan.mesh, .elsewhere = plan.elsewhere};
  if (plan.scenarios.count) {
    problem = runtime_find(arena, backend, plan.is_quiet, &plan.runtime);
    if (!problem) problem = run_plan(arena, &plan, &verification);
    if (problem) return complain_at_length(arena, problem);
  }

  if (format == FORMAT_JSON)
    verification_write_json(&verification, stdout);
  else
    verification_write_text(arena, &verification, stdout);
  fflush(stdout);
  if (report && (problem = write_report(arena, &verification, report))) return complain(problem);
  return verification_failures(&verification) ? EXIT_FINDINGS : EXIT_CLEAN;
}
