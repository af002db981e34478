/*
 * Reading and writing through a partitioned table, which holds no rows itself. A statement that
 * names one handles proxies: Rows with its slots and keys, each standing for a partition's row.
 */
#ifndef EXEC_PARTITION_H
#define EXEC_PARTITION_H

#include "sim/stores/postgres/exec/triggers.h"

/* A row with the table that holds it. */
typedef struct StoredRow {
  const Table *table;
  const Row *row;
} StoredRow;

/* What a row of `table` stands for, which is itself unless the table is partitioned. */
StoredRow partition_stored(const Table *table, const Row *row);
/* The reverse: a row, which may be NULL, as `table` shows it. */
const Row *partition_proxy(PgExec *exec, const Table *table, StoredRow stored);
/* Cells, which may be NULL, in the slots of another table of the same tree. */
Datum partition_cells(PgExec *exec, const Table *from, const Table *to, Datum cells);

/* As exec_read, over the partitions that the probe does not rule out. */
bool partition_read(PgExec *exec, const Table *table, Probe probe, unsigned flags,
                    GPtrArray *found);
/* effect_lock_row, for a row of any table. */
const Row *partition_lock_row(PgExec *exec, const Table *table, const Row *row, unsigned mode,
                              unsigned flags);

/* The table at or below `table` that is to hold these cells of it. NULL on an error. */
const Table *partition_route(PgExec *exec, const Table *table, Datum cells);
/* Whether the cells of a table are within its bounds, and those of its ancestors. */
bool partition_holds(PgExec *exec, const Table *table, Datum cells);
/* What a write to a partitioned table is to the partition of its route, which this locks. */
TableWrite partition_write(PgExec *exec, TriggerRoute *route);

#endif
