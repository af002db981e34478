/*
 * The rows of a PlanQuery, one at a time. As in PostgreSQL, a row is not locked, written or
 * computed until something asks for it. A row is a list of datums.
 */
#ifndef SIM_STORES_POSTGRES_EXEC_STREAM_H
#define SIM_STORES_POSTGRES_EXEC_STREAM_H

#include "sim/stores/postgres/exec/executor.h"

typedef struct Stream Stream;

/* `arguments` lists what the query's frame captures, and is NULL if that is nothing. */
Stream *stream_new(PgExec *exec, PlanQuery *query, Datum arguments);
void stream_free(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_free)

/* NULL at the end, and once the run has failed. A change without RETURNING gives empty rows. */
Datum stream_next(Stream *stream);

/* What the latest row came from, by leaf. */
const void *const *stream_handles(const Stream *stream);

/* Pins each leaf of a SELECT to its handle or, with NULL, frees them all. */
void query_pin(const PlanQuery *query, const void *const *handles);
/* The first row of a SELECT with each of its leaves pinned to a handle, or NULL if it has none. */
Datum query_evaluate(PgExec *exec, PlanQuery *query, Datum arguments, const void *const *handles);
/* The same, where a NULL handle (which it overwrites) is the row of NULLs from an outer join. */
Datum query_project(PgExec *exec, PlanQuery *query, Datum arguments, const void **handles);

/* A stream whose rows are kept, so that a CTE or a subquery runs once however often it is read. */
typedef struct Buffer Buffer;

Buffer *buffer_acquire(PgExec *exec, PlanQuery *query, Datum arguments);
/* Gives up one use of the buffer. Does nothing if it is NULL. */
void buffer_release(Buffer *buffer);
/* NULL past the end. */
Datum buffer_row(Buffer *buffer, size_t position);
/* Reads one more row. False at the end. */
bool buffer_extend(Buffer *buffer);
/*
 * The positions of the rows whose column has this datum key, or NULL to say "try them all". It
 * grows as rows are read, since reading to the end at once might lock some that nobody asked for.
 */
const GArray *buffer_match(Buffer *buffer, size_t column, Datum key);
Datum buffer_arguments(const Buffer *buffer);
/* Drops the rows that are kept for a query, so that it runs again. */
void buffer_forget(PlanQuery *query);
/* Releases all that the run has kept. */
void buffers_forget(PgExec *exec);

#endif
