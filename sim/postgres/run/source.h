/* Sources as SQLite's virtual tables. */
#ifndef SIM_POSTGRES_RUN_SOURCE_H
#define SIM_POSTGRES_RUN_SOURCE_H

#include "sim/postgres/run/run.h"

/* Adds the function SOURCE_PACK to the connection. */
void sources_install(Runner *runner);

void source_register(Runner *runner, Source *source);
void source_unregister(Runner *runner, const Source *source);

/* The handle in a column of a statement's current row. */
const void *source_handle(sqlite3_stmt *statement, size_t column);

#endif
