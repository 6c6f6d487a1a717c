// Where a project's Python packages are installed. Nothing there is ever run.
#pragma once

#include "base/text.h"

// The `site-packages` folder of a virtual or conda environment, or `folder` if it is one itself; or NULL.
const char *environment_packages(Arena *arena, const char *folder);
// That of the nearest `.venv` from `folder` up to `top`, or else of VIRTUAL_ENV, or of CONDA_PREFIX; or NULL.
const char *environment_find(Arena *arena, const char *folder, const char *top, const char *working_folder);
// `packages`, and the folders that its `.pth` files add, as an editable install does.
Strings environment_folders(Arena *arena, const char *packages);
