/* Batches that one file allows, and the other denies only because it runs out of lookups. */
#ifndef RULES_DIFF_BATCH_BATCH_H
#define RULES_DIFF_BATCH_BATCH_H

#include "rules/diff/search.h"
#include "rules/diff/workers.h"

/*
 * Looks for one, and sets `*cell` to that of the edited write which makes the difference. Cells
 * that are `settled`, by index, are known to differ already and are left out.
 */
DiffFinding batch_ask(Workers *workers, Side granting, const bool *settled, size_t *cell);

#endif
