/* At a given length of path, a match is one literal or wildcard for each segment. */
#include "rules/lint/overlap.h"

/* /databases/NAME/documents/collection/id */
enum { SHORTEST_DOCUMENT_PATH = 5, DATABASE_SEGMENT = 1 };

typedef struct Shape {
  const Match *match;
  size_t recursive; /* the index of that wildcard, or the count of segments */
} Shape;

static Shape shape_of(const Match *match) {
  Shape shape = {match, 0};
  while (shape.recursive < match->segment_count &&
         match->segments[shape.recursive].kind != SEGMENT_RECURSIVE)
    shape.recursive++;
  return shape;
}

static bool has_length(Shape shape, size_t length, int version) {
  size_t count = shape.match->segment_count;
  return shape.recursive == count ? length == count : length + (version == 2) >= count;
}

/* The interned literal at this place in a path of this length, or NULL for a wildcard. */
static const char *literal_at(Shape shape, size_t index, size_t length) {
  size_t from_end = length - index;
  if (index >= shape.recursive) {
    if (from_end >= shape.match->segment_count - shape.recursive) return NULL;
    index = shape.match->segment_count - from_end;
  }
  const Segment *segment = &shape.match->segments[index];
  return segment->kind == SEGMENT_LITERAL ? segment->text : NULL;
}

static Overlap overlap_at(Shape first, Shape second, size_t length) {
  Overlap overlap = {.shared = true};
  for (size_t i = 0; i < length; i++) {
    const char *a = literal_at(first, i, length);
    const char *b = literal_at(second, i, length);
    if (a && b && a != b) return (Overlap){false, true, true};
    overlap.first_only |= !a && b && i != DATABASE_SEGMENT;
    overlap.second_only |= a && !b && i != DATABASE_SEGMENT;
  }
  return overlap;
}

Overlap overlap_of(const Match *first, const Match *second, int version) {
  Shape a = shape_of(first);
  Shape b = shape_of(second);
  Overlap total = {0};
  /* Once both fit side by side, a longer path shows nothing new. */
  size_t longest = first->segment_count + second->segment_count + SHORTEST_DOCUMENT_PATH;
  for (size_t length = SHORTEST_DOCUMENT_PATH; length <= longest; length += 2) {
    Overlap here = {false, has_length(a, length, version), has_length(b, length, version)};
    if (here.first_only && here.second_only) here = overlap_at(a, b, length);
    total.shared |= here.shared;
    total.first_only |= here.first_only;
    total.second_only |= here.second_only;
  }
  return total;
}
