/* Remarks as the workflow commands from which GitHub Actions makes annotations. */
#ifndef SIM_REPORT_CI_GITHUB_H
#define SIM_REPORT_CI_GITHUB_H

#include "sim/report/ci/results.h"

/*
 * One line for each distinct remark, worst first, as far as GitHub shows them; a notice counts the
 * rest. Files under `workspace`, if given, are named from there.
 */
void github_append_annotations(GString *out, const Results *results, const char *workspace);

#endif
