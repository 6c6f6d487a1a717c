// What import resolution knows of the file system. A folder is listed once, when it is first asked about, so a failed
// import costs no system call. Everything but folders_add_file is safe to call from any thread.
#pragma once

#include "base/name.h"
#include "base/text.h"

#include <stdbool.h>

typedef struct Folders Folders;
typedef struct Folder Folder;

Folders *folders_new(void);
void folders_free(Folders *folders);

// The folder at an absolute, normalised path, which need not exist. Equal paths give the same pointer.
Folder *folders_get(Folders *folders, const char *path, size_t length);
// The folder that holds the file at `path`.
Folder *folders_of_file(Folders *folders, const char *path);
// Makes a file and the folders above it seem to exist.
void folders_add_file(Folders *folders, const char *path);

// With no slash at its end, so "" for the root.
Name folder_path(const Folder *folder);
// NULL for the root.
Folder *folder_parent(const Folder *folder);
// The folder `name` inside this one, or NULL.
Folder *folder_child(Folder *folder, Name name);
// Whether it holds `name`.py.
bool folder_has_module(Folder *folder, Name name);
// The names of its modules and of its folders, in no order.
Strings folder_modules(Arena *arena, Folder *folder);
Strings folder_children(Arena *arena, Folder *folder);
// Whether it holds `__init__.py`.
bool folder_is_package(Folder *folder);
// Whether there is a Python file in it or just below it.
bool folder_holds_python(Folder *folder);
