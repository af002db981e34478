/* The page of `riffle rules audit`: who can do what, then each finding with its witness. */
#ifndef SIM_REPORT_HTML_AUDIT_PAGE_H
#define SIM_REPORT_HTML_AUDIT_PAGE_H

#include "sim/base/value_json.h"
#include "sim/report/html/page.h"

void page_add_audit(Page *page, const json_t *report);

#endif
