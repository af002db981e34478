/* What `rules check` and `rules test` found, as test cases and remarks. */
#ifndef SIM_REPORT_CI_RULES_RESULTS_H
#define SIM_REPORT_CI_RULES_RESULTS_H

#include "rules/suite/suite_run.h"
#include "sim/report/ci/results.h"

/* A remark for each warning, which is a failure if `strict`. */
void results_add_warnings(Results *results, const Ruleset *ruleset, bool strict);

void results_add_suites(Results *results, const SuiteRun *run);

#endif
