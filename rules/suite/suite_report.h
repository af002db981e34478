/* The results of suites, for people and as JSON. */
#ifndef RULES_SUITE_SUITE_REPORT_H
#define RULES_SUITE_SUITE_REPORT_H

#include "rules/suite/suite_run.h"

#include <jansson.h>

/* Each case that has an explanation, a line for each suite that ran, and the totals. */
void suite_report_append_text(GString *text, const SuiteRun *run, bool colour);

/* Why suites could not run, with each problem once. */
void suite_report_append_problems(GString *text, const SuiteRun *run);

json_t *suite_report_to_new_json(const SuiteRun *run);

#endif
