/* The parts that the pages of `riffle rules diff` and `riffle rules audit` share. */
#ifndef SIM_REPORT_HTML_RULES_PAGE_H
#define SIM_REPORT_HTML_RULES_PAGE_H

#include "sim/base/value_json.h"
#include "sim/report/html/page.h"

/* Appends the `td` for one method of a row. */
typedef void RulesPageCell(GString *out, const json_t *row, const char *method);
void rules_page_append_table(GString *out, const json_t *rows, RulesPageCell *cell);

/* A `td` with a badge that leads to the first block of that match and method. */
void rules_page_append_link(GString *out, const json_t *row, const char *method, Status status,
                            const char *label);

/* A block of rules/diff/report/outline.h. `anchors` is a set of strings, which it adds to. */
void rules_page_append_block(GString *out, const json_t *block, Status status, const char *label,
                             GHashTable *anchors);

/* What concerns the accept file, and then the assumptions. */
void rules_page_append_ending(GString *out, const json_t *report);

#endif
