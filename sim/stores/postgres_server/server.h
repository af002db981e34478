/* A live store on a PostgreSQL server, through libpq. docs/postgres-server.md describes it. */
#ifndef SIM_STORES_POSTGRES_SERVER_SERVER_H
#define SIM_STORES_POSTGRES_SERVER_SERVER_H

#include "sim/stores/postgres/postgres.h"

/* Connects and makes a scratch space, which freeing the store removes. */
Store *libpq_server_new(riffle_pool *pool, const char *url, const PostgresOptions *options,
                        Problem *problem);

#endif
