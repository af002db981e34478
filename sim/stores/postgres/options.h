/* What a scenario chooses about PostgreSQL, on the model and on a server. */
#ifndef SIM_STORES_POSTGRES_OPTIONS_H
#define SIM_STORES_POSTGRES_OPTIONS_H

#include "sim/stores/store.h"

typedef enum Isolation {
  ISOLATION_READ_COMMITTED,
  ISOLATION_REPEATABLE_READ,
  ISOLATION_SERIALIZABLE
} Isolation;

typedef struct PostgresOptions {
  Isolation isolation;  /* the default of every actor's connection */
  bool row_granularity; /* other actors may also run inside a statement */
  unsigned assume;      /* Narrowing bits */
  StoreShortcuts shortcuts;
} PostgresOptions;

#endif
