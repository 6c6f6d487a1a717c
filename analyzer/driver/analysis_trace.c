// The trace of one script, as text.
#include "base/pool.h"
#include "driver/analysis_parts.h"
#include "report/terminal.h"
#include "source/discover.h"
#include "trace/summary.h"

#include <string.h>

typedef struct {
  const Analysis *analysis;
  const Source *source;
  Report *report;
  FILE *out;
} TraceJob;

static void write_place(void *report, FILE *out, Place place) {
  if (!place.source) return;
  const char *path = report_path(report, source_file(place.source));
  terminal_write(out, path, strlen(path));
  Position position = source_position(place.source, place.span.start);
  if (position.cell) fprintf(out, ":cell %u", position.cell);
  fprintf(out, ":%u", position.line);
}

static void trace_entry(void *context, unsigned index) {
  (void)index;
  const TraceJob *job = context;
  Report *report = job->report;
  InterpretOptions options;
  const Module *module = analysis_entry_module(job->analysis, job->source, &options);
  if (!module) return;
  Trace *trace = interpret(module, &options);
  trace_print(trace, job->out, write_place, report);
  trace_free(trace);
  const char *error = analysis_front_end_gap(report->arena, module);
  if (error) PUSH(report->arena, report->skipped, ((Skipped){job->source->path, error, .partly = true}));
}

static void add_c_surroundings(Analysis *analysis, const Source *source) {
  workspace_survey_around(analysis->workspace, source->path, analysis->survey);
  SurveyFile *own = survey_add(analysis->survey, source->path, FILE_NAMED);
  own->source = source;
  analysis_python_entries(analysis);
  own->has_trigger = true;
  analysis_open_c_project(analysis, survey_c_files(analysis->survey), false);
}

void analysis_trace(Analysis *analysis, const Source *source, Report *report, FILE *out) {
  if (is_c_path(source->path))
    add_c_surroundings(analysis, source);
  else
    python_project_overlay(analysis->project, source);
  pool_run(1, INTERPRET_STACK_SIZE, trace_entry, &(TraceJob){analysis, source, report, out});
  analysis_add_c_problems(analysis, report);
}
