/* Holding the rows that a statement writes to their table's exclusion constraints. */
#ifndef EXEC_EXCLUSION_H
#define EXEC_EXCLUSION_H

#include "sim/stores/postgres/exec/executor.h"

/* Checks a row against the constraint at `position`, and waits if need be. False if it conflicts.
 */
bool exclusion_check(PgExec *exec, const Table *table, size_t position, const Row *row);
/*
 * Checks a row that has just been written against each constraint that `arbiters` (if not NULL)
 * does not mark. Of the deferrable ones, it marks in `suspect` those to check later.
 */
bool exclusions_check(PgExec *exec, const Table *table, const Row *row, const bool *arbiters,
                      bool *suspect);
/* For ON CONFLICT: a row that an exclusion constraint among `arbiters` sets against this one. */
const Row *exclusions_find_conflict(PgExec *exec, const Table *table, const Row *row,
                                    const bool *arbiters);

#endif
