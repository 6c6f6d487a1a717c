// The Python front end: the modules of one run, parsed on demand and shared by all threads.
#pragma once

#include "base/text.h"
#include "ir/program.h"
#include "source/prefilter.h"

typedef struct PythonProject PythonProject;

// `roots` are absolute, normalised folders in which imports are looked for last. They are copied.
PythonProject *python_project_new(const char *const *roots, unsigned count);
// Frees every module and node that the project gave out.
void python_project_free(PythonProject *project);

// Adds the project's own models: stubs, or folders of them. Call it first; `paths` must outlive the project.
void python_project_add_models(PythonProject *project, const Strings *paths);

// Adds the folders of installed packages, of which `prefilter` picks those to read. Both must outlive the project.
void python_project_add_installed(PythonProject *project, const Strings *folders, const Prefilter *prefilter);

// The project's import resolution. It lives as long as the project.
Program *python_project_program(PythonProject *project);

// Makes `source` stand in for the file at its path, which need not exist. Call it before anything is imported.
// `source` must outlive the project. A notebook brings the files that it writes.
void python_project_overlay(PythonProject *project, const Source *source);

// Makes a file that may be only an overlay seem to be in its folder. Call it before anything is imported.
void python_project_expect(PythonProject *project, const char *path);
// Frees the module of a file that has changed, and those that it writes, while no other thread uses the project.
// Returns whether an import had failed to read the file.
bool python_project_forget(PythonProject *project, const char *path);

// The module of `source`: the same pointer that importing its path gives. Never NULL, and safe to call from any thread.
// `source` must outlive the project. If an import read the file first, `Module.source` is that equal copy.
const Module *python_project_entry(PythonProject *project, const Source *source);

// A module that stands where `original` does, with another text. No import gives it. `source` must outlive it.
const Module *python_module_revised(const Module *original, const Source *source);
void python_module_free_revised(const Module *module);

// Why a part of the module's file was left out, and the offset of the first such part; or NULL. It parses everything.
const char *python_gap(const Module *module, uint32_t *offset);
// Whether a limit has left out some of what was lowered so far. Call it when no other thread uses the module.
bool python_passes_a_limit(const Module *module);
// Whether the module's file has a syntax error, and the byte offset of the first. This parses every function body that
// has not been parsed yet. Safe to call from any thread.
bool python_syntax_error(const Module *module, uint32_t *offset);
// The opposite question, of a text that is in no project.
bool python_source_parses(const Source *source);
