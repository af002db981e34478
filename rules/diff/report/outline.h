/*
 * The order and the grouping that every report for people has. Entries of one match with one cause
 * make a *block*, and a function is quoted only in the first block that needs it.
 *
 * A block is its first entry, with its lines cut down, and with these keys too:
 *   methods    such as "create, update"
 *   ways       its entries that differ in more than their method
 *   functions  those that it needs and an earlier block quotes, such as "isOwner(), isAdmin()"
 *   echoes     later blocks that have no edit of their own, and change through its functions
 *
 * Where `old_lines` and `new_lines` would read the same, it has just `lines`.
 */
#ifndef RULES_DIFF_REPORT_OUTLINE_H
#define RULES_DIFF_REPORT_OUTLINE_H

#include "sim/base/value_json.h"

/* The blocks of "changes" or of "findings", in the order of those. */
json_t *outline_blocks_new(const json_t *entries);

/* The blocks of a comparison, as a list of {heading, blocks}. A heading may be "". */
json_t *outline_sections_new(const json_t *report);

/* The rows of a comparison's table that matter, the gravest first. */
json_t *outline_rows_new(const json_t *report);

#endif
