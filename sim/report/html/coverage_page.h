/* The source of rules files, marked with what the requests exercised. */
#ifndef SIM_REPORT_HTML_COVERAGE_PAGE_H
#define SIM_REPORT_HTML_COVERAGE_PAGE_H

#include "rules/eval/coverage.h"
#include "sim/report/html/page.h"

/* Adds a section for each file of the coverage, which it reads again. */
void page_add_coverage(Page *page, RulesCoverage *coverage);

#endif
