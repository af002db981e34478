/* The result of rules_diff_new as a comment for a pull request, in GitHub's Markdown. */
#ifndef RULES_DIFF_REPORT_MARKDOWN_H
#define RULES_DIFF_REPORT_MARKDOWN_H

#include "sim/base/value_json.h"

/* GitHub refuses a comment of over 65,536 characters, so details past this are left out. */
enum { DIFF_MARKDOWN_MAX_BYTES = 60000 };

void diff_append_markdown(GString *out, const json_t *report);

#endif
