/* The result of rules_diff_new as a comment for a pull request, in GitHub's Markdown. */
#ifndef RULES_DIFF_REPORT_MARKDOWN_H
#define RULES_DIFF_REPORT_MARKDOWN_H

#include "sim/base/value_json.h"

/* GitHub refuses a comment of over 65,536 characters, so details past this are left out. */
enum { DIFF_MARKDOWN_MAX_BYTES = 60000 };

void diff_append_markdown(GString *out, const json_t *report);

/* Parts that an audit has too. ---------------------------------------------------------------- */

/* Users' text, which stays text, as code on one line. */
void markdown_append_code(GString *out, const char *text);

/* Gives the words of a cell, and whether they are to stand out. */
typedef const char *MarkdownCell(const json_t *row, const char *method, bool *alarming);
void markdown_append_table(GString *out, const json_t *rows, MarkdownCell *cell);

/* Appends each block of outline.h that still fits, and says how many do not. */
typedef const char *MarkdownTitle(const json_t *block);
void markdown_append_blocks(GString *out, const json_t *blocks, MarkdownTitle *title);

/* What concerns the accept file, and then the assumptions. */
void markdown_append_ending(GString *out, const json_t *report);

#endif
