// Packages that lie where no usual way of running a project finds them, as in a monorepo's `models/src` or in a
// `third_party` folder that a script adds to `sys.path`.
#pragma once

#include "python/folders.h"

typedef struct Strays Strays;

Strays *strays_new(void);
void strays_free(Strays *strays);

typedef VECTOR(Folder *) FolderList;

// The folders a few levels below `root` that are no packages and hold a folder named `top`. Safe to call from any
// thread.
FolderList strays_homes(Strays *strays, Folder *root, Name top);
