/* Text for a terminal or a log: colours, users' text made harmless, and lines that wrap. */
#ifndef SIM_BASE_LAYOUT_H
#define SIM_BASE_LAYOUT_H

#include "sim/base/value_json.h"

typedef struct TextStyle {
  bool colour;
  int width;
  bool expected_in_full; /* give the trace of an expected violation too */
} TextStyle;

typedef enum Tint {
  TINT_NONE,
  TINT_BOLD,
  TINT_FAINT,
  TINT_RED,
  TINT_GREEN,
  TINT_YELLOW,
  TINT_CYAN
} Tint;

/*
 * The text as valid UTF-8 that XML allows, with escapes for what would drive a terminal or reorder
 * a line. Of the control characters, only those in `kept` stay. The caller frees it.
 */
char *layout_new_printable(const char *text, const char *kept);

/* Appends formatted text, made printable but for its newlines. No CI runner takes it as a command.
 */
void layout_append(GString *out, TextStyle style, Tint tint, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Goes on with the last line of `out` and ends it. Further lines start at column `indent`. */
void layout_append_wrapped(GString *out, TextStyle style, Tint tint, int indent, const char *text);

/* The columns that printable text takes, up to `end` or, if that is NULL, to its own end. */
int layout_width(const char *text, const char *end);

/* Where to end a line of at most `width` columns: at a newline, or at a space if one is near. */
const char *layout_line_end(const char *text, int width);

/* A JSON value as a scenario's author would read it, cut if very long. The caller frees it. */
char *layout_new_value(const json_t *json);

#endif
