/* What every report of a comparison says, as plain text. Each format escapes it for itself. */
#ifndef RULES_DIFF_REPORT_WORDING_H
#define RULES_DIFF_REPORT_WORDING_H

#include "sim/base/value_json.h"

/* One sentence on what the verdict means. */
const char *wording_of_verdict(const json_t *report);

/* "Newly allowed", "Newly denied" or "Unknown whether ...", for an entry of "changes". */
const char *wording_of_change(const json_t *change);

/* Those of a block, or the one of an entry. */
const char *wording_of_methods(const json_t *block);

extern const char WORDING_OF_INEFFECTIVE[], WORDING_OF_UNUSED[], WORDING_OF_PROPOSAL[],
    WORDING_OF_LOSSES[];

/* An entry of "table" in few letters. */
const char *wording_of_cell(const json_t *row, const char *method);

/* Whether any method of a row of "table" was edited or changed. */
bool wording_row_matters(const json_t *row);

/*
 * What a block of outline.h, or a lone entry, has to say below its lines, as [label, text] pairs:
 * via, who, does, stored and so on. A repeated label is "", and an empty pair parts two witnesses.
 */
json_t *wording_of_facts_new(const json_t *block);

/* What a report opens with: the gravest loosening that is not accepted. It may be "". */
char *wording_of_lead_new(const json_t *report);

/* A line of plain words for each thing that stops working. */
json_t *wording_of_losses_new(const json_t *report);

/* The text of an accept file, with a line for each entry. */
char *wording_of_entries_new(const json_t *entries);

#endif
