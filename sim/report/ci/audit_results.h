/* An audit of rules as a test case for each match and method. */
#ifndef SIM_REPORT_CI_AUDIT_RESULTS_H
#define SIM_REPORT_CI_AUDIT_RESULTS_H

#include "sim/base/value_json.h"
#include "sim/report/ci/results.h"

/* `file` is where the rules lie in the working tree. */
void results_add_audit(Results *results, const json_t *report, const char *file);

#endif
