/* The model of PostgreSQL. docs/postgres.md says what it supports and where it differs. */
#ifndef SIM_STORES_POSTGRES_POSTGRES_H
#define SIM_STORES_POSTGRES_POSTGRES_H

#include "sim/stores/postgres/options.h"

/* What follows the cause in the problem of a statement that the model refuses. */
#define POSTGRES_REFUSAL_ADVICE "; use --on postgresql://... to run the scenario on a real server"

Store *postgres_new(riffle_pool *pool, const PostgresOptions *options);

#endif
