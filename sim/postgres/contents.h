/* The committed rows, as reports show them. */
#ifndef SIM_POSTGRES_CONTENTS_H
#define SIM_POSTGRES_CONTENTS_H

#include "sim/postgres/engine/state.h"

/* A map from each table's name to a map from each row's key, as text, to its columns. */
const riffle_value *contents_of(riffle_pool *pool, const Database *database);

#endif
