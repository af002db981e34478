/* The result of rules_audit_new, for people. */
#ifndef RULES_AUDIT_REPORT_H
#define RULES_AUDIT_REPORT_H

#include "sim/base/layout.h"

/* Such as "A stranger can write", for a finding or an unknown. */
const char *audit_title_of(const json_t *entry);

/* One sentence on the whole. The caller frees it. */
char *audit_summary_new(const json_t *report);

/* The findings and then the unknowns, as blocks of rules/diff/report/outline.h. */
json_t *audit_blocks_new(const json_t *report);

/* Whether a cell of the table is open to anyone, or to any user. */
bool audit_cell_is_open(const json_t *row, const char *method);

extern const char AUDIT_LEGEND[];

void audit_append_text(GString *out, const json_t *report, TextStyle style);
void audit_append_markdown(GString *out, const json_t *report);

#endif
