#include "source/git.h"

#include "base/map.h"
#include "base/name.h"
#include "base/system.h"
#include "source/discover.h"
#include "source/file.h"
#include "source/launch.h"
#include "source/notebook.h"
#include "source/path.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  FILE *out, *errors;
  pid_t process;
} Git;

typedef struct {
  const char *id, *path;
  bool is_link;
} Blob;

typedef VECTOR(Blob) Blobs;

const char *git_root(Arena *arena, const char *folder) {
  while (folder && !path_holds(arena, folder, ".git")) folder = path_parent(arena, folder);
  return folder;
}

// The folder that the first line of the file names after `prefix`; or NULL.
static const char *folder_named_in(Arena *arena, const char *folder, const char *name, const char *prefix) {
  FileContents contents = file_read_up_to(arena, path_join(arena, folder, name), PATH_MAX);
  if (!contents.data || !starts_with(contents.data, prefix)) return NULL;
  const char *named = contents.data + strlen(prefix);
  return path_join(arena, folder, arena_string(arena, named, strcspn(named, "\r\n")));
}

const char *git_common_folder(Arena *arena, const char *root) {
  const char *own = folder_named_in(arena, root, ".git", "gitdir: ");
  if (!own) return path_join(arena, root, ".git");
  const char *common = folder_named_in(arena, own, "commondir", "");
  return common ? common : own;
}

// `words` ends with NULL, and `in` may be NULL. Returns the problem, or NULL.
static const char *git_start(Arena *arena, const char *root, const char *const *words, FILE *in, Git *git) {
  const char *const first[] = {"git", "-C", root, "-c", "core.fsmonitor=false", "-c", "protocol.allow=never"};
  Strings command = {0}, variables = {0};
  for (size_t i = 0; i < COUNT_OF(first); i++) PUSH(arena, command, first[i]);
  for (; *words; words++) PUSH(arena, command, *words);
  PUSH(arena, command, NULL);
  PUSH(arena, variables, "GIT_NO_LAZY_FETCH=1");
  PUSH(arena, variables, "GIT_ALLOW_PROTOCOL=");
  for (char **variable = system_environment(); *variable; variable++) PUSH(arena, variables, *variable);
  PUSH(arena, variables, NULL);

  int ends[2];
  *git = (Git){.errors = system_scratch_file()};
  if (!git->errors || pipe(ends) != 0) return arena_format(arena, "cannot run git: %s", file_problem(arena, errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (in) posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(git->errors), STDERR_FILENO);
  posix_spawn_file_actions_addclose(&actions, ends[0]);
  int error = posix_spawnp(&git->process, "git", &actions, NULL, (char **)command.items, (char **)variables.items);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (!error && (git->out = fdopen(ends[0], "r"))) return NULL;
  close(ends[0]);
  fclose(git->errors);
  return arena_format(arena, "cannot run git: %s", file_problem(arena, error ? error : ENOMEM));
}

// The next record, without the byte that ends it; NULL at the end.
static char *read_record(Arena *arena, FILE *stream, char end) {
  char *buffer = NULL;
  size_t room = 0;
  ssize_t length = getdelim(&buffer, &room, end, stream);
  char *record = length > 0 ? arena_string(arena, buffer, (size_t)length - (buffer[length - 1] == end)) : NULL;
  free(buffer);
  return record;
}

// Returns NULL on success, and else Git's complaint, which may be "".
static const char *git_finish(Arena *arena, Git *git) {
  fclose(git->out);
  int status = 0;
  while (waitpid(git->process, &status, 0) < 0 && errno == EINTR) continue;
  const char *complaint = status && fseek(git->errors, 0, SEEK_SET) == 0 ? read_record(arena, git->errors, '\n') : NULL;
  fclose(git->errors);
  return !status ? NULL : complaint ? arena_format(arena, "git: %s", complaint) : "";
}

// The first line of the answer; or NULL, with a `problem` that is "" where the answer is just no.
static const char *git_ask(Arena *arena, const char *root, const char *const *words, const char **problem) {
  Git git;
  if ((*problem = git_start(arena, root, words, NULL, &git))) return NULL;
  const char *answer = read_record(arena, git.out, '\n');
  *problem = git_finish(arena, &git);
  if (!answer && !*problem) *problem = "";
  return *problem ? NULL : answer;
}

// Whether the path, or a folder above it, is in the set.
static bool is_among(const Map *set, const char *path) {
  for (const char *end = path; *end;) {
    end += 1 + strcspn(end + 1, "/");
    if (map_get(set, name_intern(path, (size_t)(end - path)))) return true;
  }
  return false;
}

Strings git_tracked(Arena *arena, const char *root, Strings paths) {
  enum { MOST_ARGUMENTS = 32 }; // Git compares each file with each
  Strings words = {0}, tracked = {0};
  Map wanted = {0};
  if (!path_holds(arena, git_common_folder(arena, root), "HEAD")) return tracked;
  const char *const first[] = {"--literal-pathspecs", "ls-files", "-z", "--"};
  for (size_t i = 0; i < COUNT_OF(first); i++) PUSH(arena, words, first[i]);
  for (unsigned i = 0; i < paths.count; i++) {
    map_put(arena, &wanted, name_of(path_below(root, paths.items[i])), &wanted);
    if (paths.count <= MOST_ARGUMENTS) PUSH(arena, words, path_below(root, paths.items[i]));
  }
  PUSH(arena, words, NULL);
  Git git;
  if (git_start(arena, root, words.items, NULL, &git)) return tracked;
  // A file with a conflict is listed once for each side.
  for (const char *path, *previous = ""; (path = read_record(arena, git.out, '\0')); previous = path)
    if (is_among(&wanted, path) && strcmp(path, previous) != 0) PUSH(arena, tracked, path_join(arena, root, path));
  git_finish(arena, &git);
  return tracked;
}

static const char *what_to_fetch(Arena *arena, const char *ref, bool is_known, bool is_shallow) {
  const char *branch = starts_with(ref, "origin/") ? ref + strlen("origin/") : ref, *source = "";
  bool is_commit = strpbrk(ref, "~^@") || (strlen(ref) >= 7 && !ref[strspn(ref, "0123456789abcdef")]);
  if (!is_commit && (!is_known || branch != ref))
    source = arena_format(arena, " origin %s:%s%s", branch, branch == ref ? "" : "refs/remotes/", ref);
  return arena_format(arena, "run `git fetch%s%s`%s", is_shallow ? " --unshallow" : "", source,
                      is_shallow ? ", or clone with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab" : "");
}

const char *git_fork_point(Arena *arena, const char *root, const char *ref, const char **commit) {
  if (*ref == '-') return "that is not the name of a branch, a tag or a commit";
  const char *problem, *peeled = arena_format(arena, "%s^{commit}", ref);
  const char *shallow = git_ask(arena, root, (const char *[]){"rev-parse", "--is-shallow-repository", NULL}, &problem);
  if (!shallow) return problem;
  const char *tip = git_ask(arena, root, (const char *[]){"rev-parse", "--verify", "--quiet", peeled, NULL}, &problem);
  *commit = tip ? git_ask(arena, root, (const char *[]){"merge-base", tip, "HEAD", NULL}, &problem) : NULL;
  if (*commit) return NULL;
  if (!tip && strcmp(ref, "HEAD") == 0) return "nothing has been committed yet";
  bool is_shallow = strcmp(shallow, "true") == 0;
  if (tip && !is_shallow) return *problem ? problem : "it has no commit in common with HEAD";
  return arena_format(arena, "this %s %s; %s", is_shallow ? "shallow clone" : "clone",
                      tip ? "lacks the commit at which HEAD left it" : "has no such revision",
                      what_to_fetch(arena, ref, tip, is_shallow));
}

static bool holds_settings(const char *path) {
  static const char *const endings[] = {".yaml", ".yml", ".toml", ".json"};
  for (size_t i = 0; i < COUNT_OF(endings); i++)
    if (ends_with(path, endings[i])) return true;
  return is_launch_script(path);
}

static bool matters(const char *path) {
  const char *name = path_name(path);
  return is_python_path(name) || is_notebook_path(name) || is_c_path(name) || holds_settings(name);
}

static void link_submodule(Arena *arena, const char *root, const char *path, const char *folder) {
  FoundList found = {0};
  discover_files(arena, path_join(arena, root, path), NULL, UINT_MAX, &found);
  for (unsigned i = 0; i < found.count; i++) {
    const char *link = path_join(arena, folder, path_below(root, found.items[i].path));
    if (!found.items[i].problem && path_make_parents(arena, link) && symlink(found.items[i].path, link) != 0) return;
  }
}

// Each record is "MODE TYPE ID\tPATH".
static const char *list_blobs(Arena *arena, const char *root, const char *commit, const Strings *also,
                              const char *folder, Blobs *blobs, Strings *submodules) {
  Git git;
  const char *problem = git_start(arena, root, (const char *[]){"ls-tree", "-r", "-z", commit, NULL}, NULL, &git);
  if (problem) return problem;
  for (char *record, *path; (record = read_record(arena, git.out, '\0')) && (path = strchr(record, '\t'));) {
    *path++ = '\0';
    Blob blob = {strrchr(record, ' ') + 1, path_join(arena, folder, path), starts_with(record, "120000")};
    const char *below = path_below(folder, blob.path);
    if (!below || strcmp(below, path) != 0) continue; // a tree can be made to hold ".."
    if (starts_with(record, "160000"))
      PUSH(arena, *submodules, path);
    else if (blob.is_link || matters(path) || strings_contain(also, path))
      PUSH(arena, *blobs, blob);
  }
  return git_finish(arena, &git);
}

static bool copy_bytes(FILE *in, size_t size, FILE *out) {
  char buffer[BUFSIZ];
  for (size_t part; size; size -= part) {
    part = fread(buffer, 1, size < sizeof buffer ? size : sizeof buffer, in);
    if (!part || (out && fwrite(buffer, 1, part, out) != part)) return false;
  }
  return true;
}

// Each answer is "ID blob SIZE", the bytes and a line end.
static const char *write_blob(Arena *arena, FILE *answers, const Blob *blob) {
  const char *header = read_record(arena, answers, '\n'), *kind = header ? strstr(header, " blob ") : NULL;
  if (!kind) return "this partial clone lacks the files of that commit; run `git fetch --refetch --no-filter`";
  size_t size = strtoull(kind + strlen(" blob "), NULL, 10);
  bool is_written;
  if (blob->is_link && size < PATH_MAX) {
    char target[PATH_MAX] = "";
    is_written = fread(target, 1, size, answers) == size && (!symlink(target, blob->path) || errno == EEXIST);
  } else if (holds_settings(blob->path) && size > SOURCE_SIZE_LIMIT) {
    is_written = copy_bytes(answers, size, NULL); // data, which no program is read with
  } else {
    FILE *file = fopen(blob->path, "wx");
    // A file system may take two names for one, if they differ only in case.
    is_written = (file || errno == EEXIST) && copy_bytes(answers, size, file);
    if (file && fclose(file) != 0) is_written = false;
  }
  if (is_written && fgetc(answers) == '\n') return NULL;
  return arena_format(arena, "cannot write %s: %s", blob->path, file_problem(arena, errno));
}

static const char *write_blobs(Arena *arena, const char *root, Blobs blobs) {
  FILE *requests = system_scratch_file();
  if (!requests) return file_problem(arena, errno);
  for (unsigned i = 0; i < blobs.count; i++) fprintf(requests, "%s\n", blobs.items[i].id);
  Git git = {0};
  const char *problem = fseek(requests, 0, SEEK_SET) != 0
                            ? file_problem(arena, errno)
                            : git_start(arena, root, (const char *[]){"cat-file", "--batch", NULL}, requests, &git);
  fclose(requests);
  if (!git.out) return problem;
  for (unsigned i = 0; i < blobs.count && !problem; i++) problem = write_blob(arena, git.out, &blobs.items[i]);
  const char *complaint = git_finish(arena, &git);
  return problem ? problem : complaint;
}

const char *git_export(Arena *arena, const char *root, const char *commit, const Strings *also, const char *folder) {
  Blobs blobs = {0};
  Strings submodules = {0};
  const char *problem = list_blobs(arena, root, commit, also, folder, &blobs, &submodules);
  // All folders come first, so that nothing is written through a link of the commit's.
  for (unsigned i = 0; i < blobs.count && !problem; i++)
    if (!path_make_parents(arena, blobs.items[i].path)) problem = file_problem(arena, errno);
  for (unsigned i = 0; i < submodules.count && !problem; i++) link_submodule(arena, root, submodules.items[i], folder);
  if (!problem) problem = write_blobs(arena, root, blobs);
  return problem && !*problem ? "git failed" : problem;
}
