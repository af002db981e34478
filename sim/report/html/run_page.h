/* The page of `riffle run`: a table of the scenarios, then what there is to see of each. */
#ifndef SIM_REPORT_HTML_RUN_PAGE_H
#define SIM_REPORT_HTML_RUN_PAGE_H

#include "sim/base/value_json.h"
#include "sim/report/html/page.h"

void page_add_scenarios(Page *page, const json_t *reports);

#endif
