/* The model of PostgreSQL. docs/postgres.md says what it supports and where it differs. */
#ifndef SIM_STORES_POSTGRES_POSTGRES_H
#define SIM_STORES_POSTGRES_POSTGRES_H

#include "sim/stores/postgres/options.h"

Store *postgres_new(riffle_pool *pool, const PostgresOptions *options);

#endif
