/* Results as JUnit XML, within the schema of Jenkins's xUnit plugin. */
#ifndef SIM_REPORT_CI_JUNIT_H
#define SIM_REPORT_CI_JUNIT_H

#include "sim/report/ci/results.h"

/* What is inconclusive is an error, or is skipped if that is `allowed`. It is never a pass. */
void junit_append(GString *out, const char *title, const Results *results, bool allowed);

/* Whether `text` begins as junit_append begins it for one of riffle's commands. */
bool junit_recognises(const char *text);

#endif
