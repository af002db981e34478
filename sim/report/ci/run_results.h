/* A scenario as a test case, with a remark on each line that is to blame. */
#ifndef SIM_REPORT_CI_RUN_RESULTS_H
#define SIM_REPORT_CI_RUN_RESULTS_H

#include "sim/base/value_json.h"
#include "sim/report/ci/results.h"

void results_add_scenario(Results *results, const json_t *report);

#endif
