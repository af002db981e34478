/* The reports of `riffle run` as text. Each takes the JSON form, and the caller frees the result.
 */
#ifndef SIM_REPORT_RUN_TEXT_H
#define SIM_REPORT_RUN_TEXT_H

#include "sim/base/layout.h"

Status report_status(const json_t *report);

/* Why it is an error or inconclusive. The texts belong to the report, and are "" where absent. */
Problem report_problem(const json_t *report);

GString *run_text_new_scenario(const json_t *report, TextStyle style);

/* "FILE:LINE: error: cause" or "FILE:LINE: inconclusive: cause", for standard error; or nothing. */
GString *run_text_new_diagnostic(const json_t *report);

/* What the passes assume, and the count of each verdict. */
GString *run_text_new_summary(const json_t *reports, TextStyle style);

/* Parts that other reports share: "all of 70 schedules, 22 states", or "" if nothing was searched;
 */
char *run_text_new_extent(const json_t *report);
/* how a replay on a server compares with the model; */
void run_text_append_comparison(GString *out, const json_t *report, TextStyle style);
/* and "2 passed, 1 failed", of reports or of totals by Status. */
void run_text_append_counts(GString *out, const json_t *reports, TextStyle style);
void run_text_append_totals(GString *out, const size_t *totals, TextStyle style);

#endif
