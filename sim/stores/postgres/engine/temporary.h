/* The temporary tables of the setup, which no other connection sees. */
#ifndef ENGINE_TEMPORARY_H
#define ENGINE_TEMPORARY_H

#include "sim/stores/postgres/engine/step.h"

/* The search path with the schemas of this connection's temporary tables before it. */
const riffle_value *temporary_search_path(const PgStep *step, const riffle_value *path);
/* Drops those that last as long as a transaction. */
void temporary_end_transaction(PgStep *step);

#endif
