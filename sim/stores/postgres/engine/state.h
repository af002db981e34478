/*
 * The model's state, as the blobs that the search compares.
 *
 *   Database   the committed rows: table -> id -> Row
 *   Session
 *     Transaction   rows added and removed, locks, and at repeatable read a Snapshot
 *     Call          how far the statement in flight has come, and the lock it waits for
 *
 * There are no transaction ids and no row versions. A snapshot is the committed rows of some
 * moment, and each commit tells the open snapshots what became of the rows that it changed.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_STATE_H
#define SIM_STORES_POSTGRES_ENGINE_STATE_H

#include "sim/stores/postgres/catalog/catalog.h"

/* These structs are interned by their bytes. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

/*
 * A key is the list [index oid, datum keys...]. A row's id is one of its keys or, if it has none
 * that can serve, [cells, n], where n tells equal rows apart and is negative until they commit.
 */
typedef struct Row {
  const riffle_value *id;
  const riffle_value *cells; /* a list of datums by slot */
  const riffle_value *keys;  /* by index; null where that does not hold the row to be unique */
  /* NULL once committed. Before that, the id of the committed row that it replaces, or null. */
  const riffle_value *origin;
} Row;

typedef struct Database {
  const Catalog *catalog;
  const Tree *tables;   /* a grid of Rows */
  const Tree *counters; /* the oid of a sequence to [last value, whether it was given out] */
  const Tree *numbers;  /* the counters of identity.h */
  const Tree *orders;   /* the open orders that scans have settled; see scan_order.h */
  const Tree
      *draws; /* how many have been given out of each kind of value that no SQL can ask for */
} Database;

/* What has become of a snapshot's row. A row that was written has one even if it looks the same. */
typedef struct RowSuccessor {
  const riffle_value *id; /* now, or NULL if it is deleted */
  uint32_t exclusive;     /* whether a writer held it FOR UPDATE, as a change of key does */
  uint32_t moved;         /* whether it was deleted by moving to another partition */
} RowSuccessor;

typedef struct Snapshot {
  const Tree *tables;
  const Tree *successors; /* a grid, by the ids that the rows have in `tables` */
  uint64_t partial; /* it has only what has been read, and what the engine's `late_reads` name */
} Snapshot;

/* The entry in `removed` of a row that has gone to another partition. */
#define ROW_MOVED ((const void *)riffle_boolean(true))

typedef struct Writes {
  const Tree *added;   /* a grid of Rows */
  const Tree *removed; /* a grid of committed ids; it holds null for a table that was truncated */
} Writes;

/* The check or action that a constraint or a trigger owes for a change. */
typedef struct AfterTrigger {
  const struct AfterTrigger *older;
  uint16_t kind;       /* an AfterTriggerKind */
  uint16_t event;      /* of a trigger that the schema defines: its TriggerEvent... */
  uint32_t transition; /* ...and which of its command's transition tables it sees */
  Oid table;           /* that has the constraint */
  Oid constraint;
  const Row *before, *after;
} AfterTrigger;

/* What ROLLBACK TO restores. */
typedef struct TransactionWork {
  Writes writes;
  const Tree *locks; /* a grid of LockMode bits */
  const AfterTrigger *deferred;
  const Tree *timing; /* SET CONSTRAINTS: a name, or null for all, to whether it is deferred */
  const Tree *settings, *local_settings;
  uint64_t read_only;
} TransactionWork;

typedef struct Savepoint {
  const struct Savepoint *older;
  const riffle_value *name; /* null for a block of PL/pgSQL that has handlers */
  TransactionWork work;
  /* Only for the setup, which is alone and so writes straight to the database. */
  const Catalog *catalog;
  const Tree *tables;
} Savepoint;

/* A serializable transaction that has committed, as those it overlapped remember it. */
typedef struct CommittedSummary {
  const struct CommittedSummary *older;
  const Tree *reads, *writes;
  uint32_t span;     /* how many such commits came between its snapshot and its own */
  uint32_t conflict; /* how many commits back is the first whose writes it missed, or 0 */
} CommittedSummary;

typedef enum TransactionStatus {
  TRANSACTION_NONE,
  TRANSACTION_IMPLICIT, /* ends with the call */
  TRANSACTION_OPEN,
  TRANSACTION_FAILED,
  TRANSACTION_ENDING /* COMMIT is running its deferred checks */
} TransactionStatus;

typedef struct Transaction {
  TransactionWork work;
  const Savepoint *savepoints;
  const Savepoint *start; /* only for the setup */
  Snapshot snapshot;
  const Tree *orders; /* as the database's, for scans that met this transaction's own rows */
  const Tree *reads, *writes; /* only if serializable */
  const CommittedSummary *overlapped;
  const riffle_value *id; /* only once a statement has asked for one: see identity.h */
  riffle_time began;
  uint16_t status;    /* a TransactionStatus */
  uint16_t isolation; /* an Isolation */
  uint16_t queried;   /* whether a statement has taken a snapshot */
  uint8_t modifying;  /* whether a statement has set out to write */
  uint8_t doomed;     /* whether it must fail with 40001 whatever becomes of the others */
} Transaction;

typedef struct Lock {
  const riffle_value *container, *item;
  uint32_t mode;  /* a LockMode; 0 in a wait that has been woken to look again */
  uint32_t place; /* in the lock's queue, from 1; 0 for a wait outside it */
} Lock;

typedef enum CallStage { STAGE_NONE, STAGE_STATEMENT, STAGE_DEFERRED, STAGE_COMMIT } CallStage;

/* What a command sees, kept while a function or a trigger runs commands of its own inside it. */
typedef struct OuterCommand {
  const struct OuterCommand *older;
  Snapshot snapshot;
  Writes writes;
} OuterCommand;

typedef struct Call {
  const struct EffectLog *log;
  Snapshot snapshot; /* with `writes`, what the command in hand sees */
  Writes writes;
  const OuterCommand *outer; /* the commands around that one */
  Lock wait;
  const riffle_value *result; /* of the statement that has ended */
  riffle_time began;
  uint32_t statement; /* its index in the script */
  uint32_t stage;     /* a CallStage */
} Call;

/* Each is a tick of SQL's clock plus 1, or 0 until one has been taken. */
typedef struct Ticks {
  uint32_t transaction, call;
} Ticks;

typedef struct Session {
  Transaction transaction;
  Call call;
  Ticks ticks;
  const Tree *settings;
  const Tree *advisory; /* a grid from key and mode to how often the connection holds that lock */
  const Tree *drawn;    /* the oid of a sequence, or null for any, to its latest value here */
  const riffle_value *process_id; /* once it has been asked for */
} Session;

#pragma GCC diagnostic pop

#endif
