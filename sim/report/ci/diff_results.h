/* A comparison of rules as a test case for each match and method. */
#ifndef SIM_REPORT_CI_DIFF_RESULTS_H
#define SIM_REPORT_CI_DIFF_RESULTS_H

#include "sim/base/value_json.h"
#include "sim/report/ci/results.h"

/* The name of the test case for a method and the entry's match. The caller frees it. */
char *results_cell_name_new(const char *method, const json_t *entry);
/* An object that has, under each such name, the array of its entries. */
json_t *results_entries_by_cell_new(const json_t *entries);

/* `file` is where the new rules lie in the working tree, and `on_any` is as for diff_status. */
void results_add_diff(Results *results, const json_t *report, const char *file, bool on_any);

#endif
