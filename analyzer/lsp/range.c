#include "lsp/range.h"

#include "base/utf8.h"

// The code units that a byte adds. Only a character of four bytes takes two in UTF-16.
static unsigned units_of(char byte, Encoding encoding) {
  if (encoding == ENCODING_UTF8) return 1;
  return utf8_continues(byte) ? 0 : (unsigned char)byte >= 0xF0 ? 2 : 1;
}

static bool ends_line(const char *text, size_t size, size_t at) {
  return text[at] == '\n' || (text[at] == '\r' && (at + 1 == size || text[at + 1] != '\n'));
}

Point point_after(Point start, const char *text, size_t size, Encoding encoding) {
  size_t line_start = 0;
  for (size_t at = 0; at < size; at++) {
    if (!ends_line(text, size, at)) continue;
    start = (Point){start.line + 1, 0};
    line_start = at + 1;
  }
  for (size_t at = line_start; at < size; at++) start.character += units_of(text[at], encoding);
  return start;
}

bool point_offset(Point point, const char *text, size_t size, Encoding encoding, size_t *offset) {
  size_t at = 0;
  uint32_t line = 0;
  for (; line < point.line && at < size; at++) line += ends_line(text, size, at);
  *offset = size;
  if (line < point.line) return point.line == line + 1 && !point.character;
  for (size_t units = 0; at < size && text[at] != '\n' && text[at] != '\r'; at++)
    if ((units += units_of(text[at], encoding)) > point.character) break;
  while (at && at < size && utf8_continues(text[at])) at--;
  *offset = at;
  return true;
}

int point_compare(Point a, Point b) {
  if (a.line != b.line) return a.line < b.line ? -1 : 1;
  return (a.character > b.character) - (a.character < b.character);
}

bool ranges_meet(Range a, Range b) { return point_compare(a.start, b.end) <= 0 && point_compare(b.start, a.end) <= 0; }

// For a point at or behind the end of what was replaced.
static Point shifted(Point point, Move move) {
  Point old = move.replaced.end;
  if (point.line == old.line) point.character = point.character - old.character + move.new_end.character;
  point.line = point.line - old.line + move.new_end.line;
  return point;
}

Range range_moved(Range range, Move move) {
  if (point_compare(range.start, move.replaced.end) >= 0)
    return (Range){shifted(range.start, move), shifted(range.end, move)};
  if (point_compare(range.start, move.replaced.start) > 0)
    range.start = point_compare(range.end, move.replaced.end) > 0 ? move.new_end : move.replaced.start;
  if (point_compare(range.end, move.replaced.start) > 0)
    range.end = point_compare(range.end, move.replaced.end) >= 0 ? shifted(range.end, move) : move.new_end;
  return range;
}

static bool read_count(json_t *json, uint32_t *count) {
  json_int_t value = json_integer_value(json);
  *count = value > INT32_MAX ? INT32_MAX : (uint32_t)value;
  return json_is_integer(json) && value >= 0;
}

bool point_read(json_t *json, Point *point) {
  return read_count(json_object_get(json, "line"), &point->line) &&
         read_count(json_object_get(json, "character"), &point->character);
}

bool range_read(json_t *json, Range *range) {
  return point_read(json_object_get(json, "start"), &range->start) &&
         point_read(json_object_get(json, "end"), &range->end) && point_compare(range->start, range->end) <= 0;
}

json_t *point_json(Point point) {
  return json_pack("{sI sI}", "line", (json_int_t)point.line, "character", (json_int_t)point.character);
}

json_t *range_json(Range range) {
  return json_pack("{so so}", "start", point_json(range.start), "end", point_json(range.end));
}
