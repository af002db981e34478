/* The lines of users' code around each call of a trace. */
#ifndef SIM_REPORT_HTML_SOURCE_PAGE_H
#define SIM_REPORT_HTML_SOURCE_PAGE_H

#include "sim/base/value_json.h"

/* One hidden figure for each distinct `source` among the steps whose file can be read. */
void source_page_append(GString *out, const json_t *steps);

/* Starts a line of a <pre class="code">, which "</span>" ends. `classes` may be "". */
void source_page_open_line(GString *out, int line, const char *classes);

#endif
