// The front end for C, C++ and CUDA: the translation units of one run, read on demand and shared by all threads.
#pragma once

#include "c/database.h"
#include "ir/program.h"

typedef struct CProject CProject;
typedef VECTOR(const Source *) Sources;

// `models` finds the framework models, and `commands` is from database_read. Both must outlive the project.
CProject *c_project_new(Program *models, const CompileCommands *commands);
// Frees every module and node that the project gave out.
void c_project_free(CProject *project);
// Here a module's name is a link name: importing it gives the module that defines that function or variable.
Program *c_project_program(CProject *project);

// `source` must outlive the project.
void c_project_add(CProject *project, const Source *source, bool has_trigger);
// A new project of the same files, where each of `sources` stands in for the file at its path. It is ready to be read.
CProject *c_project_revised(const CProject *project, Sources sources);
// The files to run. Call it once, after the last c_project_add. The functions below are safe to call from any thread.
// Files with no `main` count only `with_libraries`.
Sources c_project_entries(CProject *project, bool with_libraries);
// The file, the headers of the project that it includes, and the files that it calls into.
Sources c_project_reached(CProject *project, Arena *arena, const Source *source);

// The module whose body runs the file's `main`, or else its functions that nothing in it calls. NULL on a failure.
const Module *c_project_entry(CProject *project, const Source *source);

// Calls `visit` with each file that could not be read, or only `partly`. The reason lives as long as the project.
void c_project_problems(CProject *project,
                        void (*visit)(void *context, const char *path, const char *reason, bool partly), void *context);
