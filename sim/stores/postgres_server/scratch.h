/*
 * The part of a server that a scenario may use: a database of its own or, for a role that cannot
 * create one, a schema. A second schema holds the stand-ins for the clock and for random uuids.
 *
 * A janitor process removes it all if this one dies first, even of SIGKILL.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_SCRATCH_H
#define SIM_STORES_POSTGRES_SERVER_SCRATCH_H

#include "sim/stores/postgres_server/server_roles.h"

#include <sys/types.h>

typedef struct Scratch {
  char *url;
  char *name;      /* of the database or the schema */
  char *stand_ins; /* the second schema */
  bool is_database;
  bool is_superuser;
  int version; /* as PQserverVersion gives it */
  ServerRoles *roles;
  GStrv schemas;   /* those of other people that a statement could reach */
  PGconn *control; /* for riffle's own statements; a superuser's fires no trigger */
  unsigned wipes;
  pid_t janitor;
  int lifeline; /* the janitor sets to work when this closes */
} Scratch;

Scratch *scratch_new(const char *url, Problem *problem);
/* Removes it from the server. */
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* A connection that works inside it, with further settings as connect_new takes them. */
PGconn *scratch_connect_new(const Scratch *scratch, ConnectSettings settings, Problem *problem);

/* Closes such a connection, whatever it is doing, and waits until its locks are free. */
void scratch_hang_up(const Scratch *scratch, PGconn *link);

/*
 * Runs riffle's own SQL, in which @ is the second schema, and # a query for the oids of the schemas
 * that belong to the scenario.
 */
bool scratch_tell(const Scratch *scratch, const char *sql, Problem *problem);
PGresult *scratch_ask_new(const Scratch *scratch, const char *sql, Problem *problem);

/* Drops all that scenarios have made. No connection may hold a lock. */
bool scratch_wipe(Scratch *scratch, Problem *problem);

#endif
