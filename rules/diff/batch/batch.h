/* Batches and queries that one file allows, and the other denies for want of lookups. */
#ifndef RULES_DIFF_BATCH_BATCH_H
#define RULES_DIFF_BATCH_BATCH_H

#include "rules/diff/search.h"
#include "rules/diff/workers.h"

/*
 * Fills in `findings`, by cell: at most one for all batches, at the edited write that makes the
 * difference, and one for each list. Cells that are `settled` are left out.
 */
void batch_ask(Workers *workers, Side granting, const bool *settled, DiffFinding *findings);

#endif
