/* Text for a terminal or a log: colours, users' text made harmless, and tables that wrap. */
#ifndef SIM_REPORT_LAYOUT_H
#define SIM_REPORT_LAYOUT_H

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

/* Appends formatted text, in which control characters other than a newline become escapes. */
void layout_append(GString *out, TextStyle style, Tint tint, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A JSON value as a scenario's author would read it, cut short if very long. The caller frees it.
 */
char *layout_new_value(const json_t *json);

/* Lines that each fill one column, under a row of headings. */
typedef struct Lanes Lanes;

Lanes *lanes_new(void);
void lanes_free(Lanes *lanes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lanes, lanes_free)

/* `lane` is the column's heading. `margin` and `note` stand left and right of the first line. */
void lanes_add(Lanes *lanes, const char *lane, const char *margin, const char *note, Tint tint,
               const char *format, ...) G_GNUC_PRINTF(6, 7);

/* With too many lanes for the width, each line names its lane instead. */
void lanes_append(GString *out, const Lanes *lanes, TextStyle style);

#endif
