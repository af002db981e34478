/* A schedule for people: a column for each actor, with what it saw and whom it waited for. */
#ifndef SIM_REPORT_TRACE_TEXT_H
#define SIM_REPORT_TRACE_TEXT_H

#include "sim/base/layout.h"

/* `trace` is a violation or a replay. Sources beside the scenario's `file` lose their folder. */
void trace_text_append(GString *out, const json_t *trace, const char *file, TextStyle style);

#endif
