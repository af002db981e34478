/* The page of `riffle rules diff`: a table of the paths, then each change with its witness. */
#ifndef SIM_REPORT_HTML_DIFF_PAGE_H
#define SIM_REPORT_HTML_DIFF_PAGE_H

#include "sim/base/value_json.h"
#include "sim/report/html/page.h"

/* `on_any` is as for diff_status. */
void page_add_diff(Page *page, const json_t *report, bool on_any);

#endif
