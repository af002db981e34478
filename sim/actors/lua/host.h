/* A Lua state that has loaded one scenario file, and runs its functions for the search. */
#ifndef SIM_ACTORS_LUA_HOST_H
#define SIM_ACTORS_LUA_HOST_H

#include "sim/search/actor/control.h"
#include "sim/search/scenario.h"

typedef enum Granularity {
  GRANULARITY_DEFAULT,
  GRANULARITY_STATEMENT,
  GRANULARITY_ROW
} Granularity;

/* A scenario, and the store that it asks for. */
typedef struct Declaration {
  Scenario scenario;
  riffle_store store;
  int isolation; /* an index into ISOLATION_NAMES */
  Granularity granularity;
  bool states_redeliveries; /* `faults` gives that budget, perhaps as 0 */
  bool optimistic;
  const char *rules_path; /* or NULL */
} Declaration;

/* From the weakest level to the strongest, and then NULL. */
extern const char *const ISOLATION_NAMES[];

typedef struct Host Host;

/* `settings` are KEY=VALUE texts for riffle.params; the list ends with NULL, or is NULL. */
Host *host_new(riffle_pool *pool, SearchControl *control, const char *const *settings);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

/* Runs the file, or race.lua on `race` if that is not NULL. False if that halts. */
bool host_load(Host *host, const char *path, const riffle_value *race);

/* Ends the processes of the scenario's programs. */
void host_end_processes(Host *host);

/* Of Declaration, in the file's order. */
const GPtrArray *host_declarations(const Host *host);

/* The declaration of this name, or NULL. */
Declaration *host_find(const Host *host, const char *name);

/* The program that runs this declaration's functions. */
Program *host_program(Host *host, const Declaration *declaration);

/* The keys of riffle.params that have been read, as a set. */
GHashTable *host_settings_read(const Host *host);

/* The files that `require` has loaded, as a set of what file_identity_new gives. */
GHashTable *host_modules(const Host *host);

/* Makes running Lua code halt at its current line. A signal handler may call it. */
void host_interrupt(Host *host);

#endif
