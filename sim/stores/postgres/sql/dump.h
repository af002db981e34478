/* What pg_dump writes for psql to read, and the server's grammar does not take. */
#ifndef SIM_STORES_POSTGRES_SQL_DUMP_H
#define SIM_STORES_POSTGRES_SQL_DUMP_H

#include <glib.h>

/*
 * The same text as plain SQL, with every statement on the line where it was. A COPY FROM stdin and
 * its rows become an INSERT, and the psql commands that change no result go. A COPY with options
 * loses its rows and stays, to be refused. `text` is UTF-8.
 */
GString *dump_to_new_sql(const char *text);

#endif
