/* Sources as SQLite's virtual tables. */
#ifndef SIM_STORES_POSTGRES_EXEC_SOURCE_H
#define SIM_STORES_POSTGRES_EXEC_SOURCE_H

#include "sim/stores/postgres/exec/executor.h"

/* Adds the function SOURCE_PACK to the connection. */
void sources_install(PgExecutor *executor);

void source_register(PgExecutor *executor, Source *source);
void source_unregister(PgExecutor *executor, const Source *source);

/* Whether the source's policy, if it has one, lets the statement see a row. */
bool source_shows(PgExec *exec, const Source *source, const void *handle);

/* Handles and packed arguments travel through SQL as integers. */
static inline const void *handle_of(int64_t number) {
  return (const void *)(intptr_t)number; // NOLINT(performance-no-int-to-ptr)
}

/* Whether its table is read with EFFECT_MAY_STOP, so that its query owes an effect_cover. */
bool source_may_stop(const PgExec *exec, const Source *source);

#endif
