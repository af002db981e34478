/* What every report of a comparison says, as plain text. Each format escapes it for itself. */
#ifndef RULES_DIFF_REPORT_WORDING_H
#define RULES_DIFF_REPORT_WORDING_H

#include "sim/base/value_json.h"

/* One sentence on what the verdict means. */
const char *wording_of_verdict(const json_t *report);

/* "Newly allowed", "Newly denied" or "Unknown whether ...", for an entry of "changes". */
const char *wording_of_change(const json_t *change);

extern const char WORDING_OF_INEFFECTIVE[];

/* An entry of "table" in few letters. */
const char *wording_of_cell(const json_t *row, const char *method);

/* Whether any method of a row of "table" was edited or changed. */
bool wording_row_matters(const json_t *row);

/* A witness as [label, text] pairs: who, does, stored and when. A repeated label is "". */
json_t *wording_of_witness_new(const json_t *witness);

#endif
