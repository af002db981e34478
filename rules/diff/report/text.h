/* The result of rules_diff_new, for a terminal or a log. */
#ifndef RULES_DIFF_REPORT_TEXT_H
#define RULES_DIFF_REPORT_TEXT_H

#include "sim/base/layout.h"

void diff_append_text(GString *out, const json_t *report, TextStyle style);

/* One entry of "changes" alone, or a block of them. */
void diff_append_change(GString *out, const json_t *change, TextStyle style);

/* Parts that an audit has too. ---------------------------------------------------------------- */

/* Gives the words of a cell, and its tint. */
typedef const char *TextCell(const json_t *row, const char *method, Tint *tint);
void text_append_table(GString *out, const json_t *rows, TextCell *cell, TextStyle style);

/* A block or an entry: its title, its lines and its facts. */
void text_append_block(GString *out, const char *title, Tint tint, const json_t *block,
                       TextStyle style);

/* The entries of the accept file that can go, and those to add. */
void text_append_acceptances(GString *out, const json_t *report, TextStyle style);
void text_append_assumptions(GString *out, const json_t *report, TextStyle style);

#endif
