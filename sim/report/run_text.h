/* The reports of `riffle run` as text. Each takes the JSON form, and the caller frees the result.
 */
#ifndef SIM_REPORT_RUN_TEXT_H
#define SIM_REPORT_RUN_TEXT_H

#include "sim/base/layout.h"

Status report_status(const json_t *report);

GString *run_text_new_scenario(const json_t *report, TextStyle style);

/* "FILE:LINE: error: cause" or "FILE:LINE: inconclusive: cause", for standard error; or nothing. */
GString *run_text_new_diagnostic(const json_t *report);

/* What the passes assume, and the count of each verdict. */
GString *run_text_new_summary(const json_t *reports, TextStyle style);

#endif
