/* The result of rules_diff_new, for a terminal or a log. */
#ifndef RULES_DIFF_REPORT_TEXT_H
#define RULES_DIFF_REPORT_TEXT_H

#include "sim/base/layout.h"

void diff_append_text(GString *out, const json_t *report, TextStyle style);

/* One entry of "changes" alone. */
void diff_append_change(GString *out, const json_t *change, TextStyle style);

#endif
