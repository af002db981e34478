/* Places in a source text, as people are shown them. */
#ifndef RULES_SYNTAX_SOURCE_H
#define RULES_SYNTAX_SOURCE_H

#include "sim/base/problem.h"

typedef struct Position {
  int line, column; /* from 1; a column is a character */
} Position;

/* Fails at the first byte that is a NUL or is not UTF-8. */
bool source_check_utf8(const char *file, const char *source, size_t length, Problem *problem);

/* The column of the byte at `offset`, in time proportional to it. */
int source_column(const char *source, size_t offset);
Position source_position(const char *source, size_t offset);

/* Appends two lines: the line that holds `offset`, cut short if long, and a caret under it. */
void source_append_excerpt(GString *text, const char *source, size_t offset, int line);

/* The inverse of source_position, for a position that it gave. */
size_t source_offset(const char *source, Position position);

#endif
