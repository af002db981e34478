/* A table for a terminal: lines that each fill one column, under a row of headings. */
#ifndef SIM_REPORT_LANES_H
#define SIM_REPORT_LANES_H

#include "sim/base/layout.h"

typedef struct Lanes Lanes;

Lanes *lanes_new(void);
void lanes_free(Lanes *lanes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lanes, lanes_free)

/* `lane` is the column's heading. `margin` and `note` stand left and right of the first line. */
void lanes_add(Lanes *lanes, const char *lane, const char *margin, const char *note, Tint tint,
               const char *text);

/* With too many lanes for the width, each line names its lane instead. */
void lanes_append(GString *out, const Lanes *lanes, TextStyle style);

#endif
