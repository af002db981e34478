/* A comparison of rules as a test case for each match and method. */
#ifndef SIM_REPORT_CI_DIFF_RESULTS_H
#define SIM_REPORT_CI_DIFF_RESULTS_H

#include "sim/base/value_json.h"
#include "sim/report/ci/results.h"

/* `file` is where the new rules lie in the working tree, and `on_any` is as for diff_status. */
void results_add_diff(Results *results, const json_t *report, const char *file, bool on_any);

#endif
