/* The page of `riffle rules test`: each suite, with the cases that went wrong explained. */
#ifndef SIM_REPORT_HTML_SUITE_PAGE_H
#define SIM_REPORT_HTML_SUITE_PAGE_H

#include "rules/suite/suite_run.h"
#include "sim/report/html/page.h"

void page_add_suites(Page *page, const SuiteRun *run);

#endif
