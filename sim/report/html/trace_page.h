/* A schedule to step through: a lane for each actor, beside the data and the source line. */
#ifndef SIM_REPORT_HTML_TRACE_PAGE_H
#define SIM_REPORT_HTML_TRACE_PAGE_H

#include "sim/base/value_json.h"

/* `trace` is a violation or a replay of the scenario in `file`. */
void trace_page_append(GString *out, const json_t *trace, const char *file, const char *caption);

#endif
