// Positions as the protocol counts them: lines and code units, both from 0. A line ends with LF, CRLF or CR.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { ENCODING_UTF16, ENCODING_UTF8 } Encoding;

typedef struct {
  uint32_t line, character;
} Point;

typedef struct {
  Point start, end;
} Range;

// What an edit does to the points behind it: the end of `replaced` comes to lie at `new_end`.
typedef struct {
  Range replaced;
  Point new_end;
} Move;

// Where `size` bytes of UTF-8 end, if they start at `start`.
Point point_after(Point start, const char *text, size_t size, Encoding encoding);
// A point beyond the end of its line is that end, and the start of the line after the last is the end of the text.
// Returns false for one that lies further out.
bool point_offset(Point point, const char *text, size_t size, Encoding encoding, size_t *offset);
// As strcmp would.
int point_compare(Point a, Point b);

// Ranges that only touch meet too.
bool ranges_meet(Range a, Range b);
// Where the text of `range` is after an edit. What was typed at either end of it stays outside.
Range range_moved(Range range, Move move);

// These return false where the JSON is no position, or no range whose end follows its start.
bool point_read(json_t *json, Point *point);
bool range_read(json_t *json, Range *range);
json_t *point_json(Point point);
json_t *range_json(Range range);
