#include "source/environment.h"

#include "source/file.h"
#include "source/path.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_PATH_FILE = 64 * 1024 };

static bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// In the order of the alphabet.
static Strings entries_of(Arena *arena, const char *folder, int (*is_wanted)(const struct dirent *)) {
  Strings paths = {0};
  struct dirent **entries = NULL;
  for (int i = 0, count = scandir(folder, &entries, is_wanted, alphasort); i < count; i++) {
    PUSH(arena, paths, path_join(arena, folder, entries[i]->d_name));
    free(entries[i]);
  }
  free(entries);
  return paths;
}

static int is_python(const struct dirent *entry) { return starts_with(entry->d_name, "python"); }
static int is_path_file(const struct dirent *entry) { return ends_with(entry->d_name, ".pth"); }

const char *environment_packages(Arena *arena, const char *folder) {
  if (ends_with(folder, "/site-packages") || ends_with(folder, "/dist-packages"))
    return is_folder(folder) ? folder : NULL;
  // conda links python3.1 to python3.12, so the last is the real one.
  Strings versions = entries_of(arena, path_join(arena, folder, "lib"), is_python);
  for (unsigned i = versions.count; i--;) {
    const char *packages = path_join(arena, versions.items[i], "site-packages");
    if (is_folder(packages)) return packages;
  }
  const char *as_on_windows = path_join(arena, folder, "Lib/site-packages");
  return is_folder(as_on_windows) ? as_on_windows : NULL;
}

const char *environment_find(Arena *arena, const char *folder, const char *top, const char *working_folder) {
  static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX"};
  const char *packages = NULL;
  for (; !packages && folder && path_below(top, folder); folder = path_parent(arena, folder))
    packages = environment_packages(arena, path_join(arena, folder, ".venv"));
  for (unsigned i = 0; !packages && i < COUNT_OF(variables); i++) {
    const char *value = getenv(variables[i]);
    if (value && *value) packages = environment_packages(arena, path_join(arena, working_folder, value));
  }
  return packages;
}

Strings environment_folders(Arena *arena, const char *packages) {
  Strings folders = {0}, files = entries_of(arena, packages, is_path_file);
  PUSH(arena, folders, packages);
  for (unsigned i = 0; i < files.count; i++) {
    char *text = file_read_up_to(arena, files.items[i], LARGEST_PATH_FILE).data, *rest = NULL;
    for (char *line = text ? strtok_r(text, "\r\n", &rest) : NULL; line; line = strtok_r(NULL, "\r\n", &rest)) {
      if (*line == '#' || starts_with(line, "import ")) continue;
      const char *folder = path_join(arena, packages, line);
      if (is_folder(folder) && !strings_contain(&folders, folder)) PUSH(arena, folders, folder);
    }
  }
  return folders;
}
