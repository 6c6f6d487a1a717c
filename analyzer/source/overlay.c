#include "source/overlay.h"

#include <stdlib.h>
#include <string.h>

typedef struct Overlay {
  const char *path;
  FileContents contents;
  struct Overlay *next;
} Overlay;

static Overlay *overlays;

void overlay_set(const char *path, FileContents contents) {
  Overlay **link = &overlays;
  while (*link && strcmp((*link)->path, path) != 0) link = &(*link)->next;
  if (*link) {
    Overlay *old = *link;
    *link = old->next;
    free(old);
  }
  if (!contents.data) return;
  Overlay *added = checked_realloc(NULL, sizeof *added);
  *added = (Overlay){path, contents, overlays};
  overlays = added;
}

FileContents overlay_peek(const char *path) {
  for (const Overlay *overlay = overlays; overlay; overlay = overlay->next)
    if (strcmp(overlay->path, path) == 0) return overlay->contents;
  return (FileContents){0};
}

FileContents overlay_read(Arena *arena, const char *path) {
  FileContents contents = overlay_peek(path);
  if (contents.data) contents.data = arena_string(arena, contents.data, contents.size);
  return contents;
}
