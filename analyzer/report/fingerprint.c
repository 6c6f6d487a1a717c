#include "report/fingerprint.h"

#include "base/name.h"
#include "report/token.h"

#include <inttypes.h>
#include <string.h>

// What a formatter may add, remove or exchange.
static const char LAYOUT[] = " \t\f\n\\,()'\"";

// FNV-1a. Users store fingerprints, so this must not change.
static const uint64_t HASH_START = 14695981039346656037U;
static uint64_t mix(uint64_t hash, char byte) { return (hash ^ (unsigned char)byte) * 1099511628211U; }

static uint64_t mix_text(uint64_t hash, const char *text) {
  for (; *text; text++) hash = mix(hash, *text);
  return mix(hash, '\0');
}

static uint64_t mix_code(uint64_t hash, Place place) {
  const char *text = place.source->text;
  for (uint32_t at = place.span.start, next; at < place.span.end && at < place.source->length; at = next) {
    next = token_end(place.source, at);
    if (token_is_comment(place.source, at)) continue;
    for (; at < next; at++)
      if (!strchr(LAYOUT, text[at])) hash = mix(hash, text[at]);
  }
  return hash;
}

static const char *digits_of(Arena *arena, uint64_t hash) { return arena_format(arena, "%016" PRIx64, hash); }

const char *fingerprint_of(Arena *arena, Map *seen, const Finding *finding, const char *shown_path) {
  uint64_t hash = mix_code(mix_text(mix_text(HASH_START, finding->rule), shown_path), finding->place);
  Name key = name_of(digits_of(arena, hash));
  unsigned *earlier = map_get(seen, key);
  if (!earlier) {
    earlier = NEW(arena, unsigned);
    map_put(arena, seen, key, earlier);
  }
  return digits_of(arena, mix_text(hash, arena_format(arena, "#%u", (*earlier)++)));
}

const char *fingerprint_of_code(Arena *arena, Place place) { return digits_of(arena, mix_code(HASH_START, place)); }
