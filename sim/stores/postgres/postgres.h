/* The model of PostgreSQL. docs/postgres.md says what it supports and where it differs. */
#ifndef SIM_STORES_POSTGRES_POSTGRES_H
#define SIM_STORES_POSTGRES_POSTGRES_H

#include "sim/stores/store.h"

typedef enum Isolation {
  ISOLATION_READ_COMMITTED,
  ISOLATION_REPEATABLE_READ,
  ISOLATION_SERIALIZABLE
} Isolation;

typedef struct PostgresOptions {
  Isolation isolation;  /* the default of every actor's connection */
  bool row_granularity; /* other actors may also run inside a statement */
  StoreShortcuts shortcuts;
} PostgresOptions;

Store *postgres_new(riffle_pool *pool, const PostgresOptions *options);

#endif
