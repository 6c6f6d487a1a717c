// The modules of a run, each loaded once. Everything but store_overlay and store_forget is safe to call from any
// thread, and threads wait for each other only when they want the same module.
#pragma once

#include "base/text.h"
#include "python/folders.h"
#include "python/module.h"

typedef struct Store Store;

// `folders` must outlive the store.
Store *store_new(Folders *folders);
void store_free(Store *store);

// From now on `source` is the text of the file at its path.
void store_overlay(Store *store, const Source *source);
// As python_project_forget.
bool store_forget(Store *store, const char *path);
// The module at the path of `source`, made from it unless it is already loaded.
const PythonModule *store_source(Store *store, const Source *source);
// The module of `name`.py in `folder`, or NULL if it cannot be read.
const PythonModule *store_file(Store *store, const Folder *folder, const char *name);
// The empty module that stands for a folder with no `__init__.py`.
const PythonModule *store_namespace(Store *store, Folder *folder);
// Models in these files and folders win over the embedded ones. Call it first; `paths` must outlive the store.
void store_add_models(Store *store, const Strings *paths);
// The files below these folders count as installed. Call it first; `folders` must outlive the store.
void store_add_installed(Store *store, const Strings *folders);
// The framework model with this dotted name, or NULL.
const PythonModule *store_model(Store *store, Name name);
