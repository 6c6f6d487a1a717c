#include "c/headers.h"

#include "base/embedded.h"
#include "source/path.h"

#include <string.h>

#define EMBEDDED_FOLDER "frameworks/_c/include"

const char *headers_own_text(Arena *arena, const char *include) {
  const EmbeddedFile *file = embedded_find(arena_format(arena, EMBEDDED_FOLDER "/%s", include));
  return file ? file->text : NULL;
}

// Gives the text of the header of ours that stands in for this one, or NULL.
static const char *forwarding_text(const char *include) {
  static const char *const families[][2] = {
      {"torch/", "#include <torch/torch.h>"},
      {"c10", "#include <torch/torch.h>"},
      {"ATen/", "#include <torch/torch.h>"},
      {"cublas", "#include <cublas_v2.h>"},
      {"cudnn", "#include <cudnn.h>"},
      {"cuda", "#include <cuda_runtime.h>"},
      {"curand", "#include <cuda_runtime.h>"},
      {"device_", "#include <cuda_runtime.h>"},
      {"nvtx", "#include <cuda_runtime.h>"},
      {"nvToolsExt", "#include <cuda_runtime.h>"},
      {"nvml", "#include <cuda_runtime.h>"},
      {"cooperative_groups", "#include <cuda_runtime.h>"},
      {"omp.h", ""},
      {"mpi-ext.h", ""},
      {"cblas.h", ""},
      // Images, options and plots have no say in training, and stand-ins do for their names.
      {"opencv2/", "#include <ranklint/opencv.h>"},
      {"png++/", "namespace png {}"},
      {"boost/program_options", "namespace boost { namespace program_options {} }"},
      {"argparse/", "namespace argparse {}"},
      {"cxxopts", "namespace cxxopts {}"},
      {"matplotlibcpp", "namespace matplotlibcpp {}"},
  };
  for (size_t i = 0; i < COUNT_OF(families); i++)
    if (starts_with(include, families[i][0])) return families[i][1];
  return NULL;
}

static void add_header(Arena *arena, UnsavedFiles *files, const char *include, const char *text) {
  PUSH(arena, *files, ((struct CXUnsavedFile){arena_format(arena, OWN_FOLDER "/%s", include), text, strlen(text)}));
}

void headers_add_own(const Parse *parse, UnsavedFiles *files) {
  Arena *arena = parse->arena;
  for (size_t i = 0; i < embedded_file_count; i++) {
    const char *below = path_below(EMBEDDED_FOLDER, embedded_files[i].path);
    if (below) add_header(arena, files, below, embedded_files[i].text);
  }
  for (unsigned i = 0; i < parse->includes.count; i++) {
    const char *include = parse->includes.items[i], *text = forwarding_text(include);
    if (text && !headers_own_text(arena, include)) add_header(arena, files, include, text);
  }
  if (!parse->has_own_library) return;
  Strings standard = headers_standard(parse, true);
  for (unsigned i = 0; i < standard.count; i++)
    add_header(arena, files, standard.items[i], "#include <" STANDARD_HEADER ">");
  add_header(arena, files, "cassert", "#include <assert.h>");
}

bool headers_include_libtorch(const Parse *parse) {
  for (unsigned i = 0; i < parse->includes.count; i++)
    if (starts_with(parse->includes.items[i], "torch/")) return true;
  return false;
}

// <cassert> is left out, since it means something else after each change of NDEBUG.
static void add_standard(Arena *arena, Strings *headers, Strings includes) {
  for (unsigned i = 0; i < includes.count; i++) {
    const char *include = includes.items[i];
    bool is_standard = !include[strspn(include, "abcdefghijklmnopqrstuvwxyz_")] && strcmp(include, "cassert") != 0;
    if (is_standard && !strings_contain(headers, include)) PUSH(arena, *headers, include);
  }
}

Strings headers_standard(const Parse *parse, bool with_users) {
  Arena *arena = parse->arena;
  Strings headers = {0};
  if (with_users) add_standard(arena, &headers, parse->includes);
  if (headers_include_libtorch(parse))
    add_standard(arena, &headers,
                 text_outline(arena, text_code(arena, headers_own_text(arena, LIBTORCH_HEADER))).includes);
  return headers;
}

bool headers_cover_library(const Parse *parse) {
  Map known = {0};
  text_add_words(parse->arena, &known, text_code(parse->arena, headers_own_text(parse->arena, STANDARD_HEADER)));
  for (unsigned i = 0; i < parse->files.count; i++) {
    for (const char *at = parse->files.items[i].code; (at = strstr(at, "std::"));) {
      at += strlen("std::");
      if (!map_get(&known, name_intern(at, word_length(at)))) return false;
    }
  }
  return true;
}
