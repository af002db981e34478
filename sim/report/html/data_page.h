/*
 * The rows or documents along a trace. Every version of each is in the page, with the steps for
 * which it lasts, and all but the last are hidden until the script shows another step.
 */
#ifndef SIM_REPORT_HTML_DATA_PAGE_H
#define SIM_REPORT_HTML_DATA_PAGE_H

#include "sim/base/value_json.h"

/* page.css has this many colours for actors. */
enum { DATA_PAGE_HUES = 6 };

/* `cast` maps each actor to the number of its lane. The steps shown are `first` to `last`. */
void data_page_append(GString *out, const json_t *timeline, const json_t *cast, int first,
                      int last);

#endif
