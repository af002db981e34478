/*
 * The roles that a scenario creates. A role belongs to the whole server, and policies compare its
 * name with data, so it is made under its own name. In the transaction that creates it, it loses
 * LOGIN and gets the run's name as its comment, by which it is dropped later. Runs that create
 * roles take turns. A role that the server already had is never changed.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_SERVER_ROLES_H
#define SIM_STORES_POSTGRES_SERVER_SERVER_ROLES_H

#include "sim/stores/postgres_server/connect.h"

typedef struct ServerRoles ServerRoles;

/* Opens a connection that holds the run's turn. A process forked later holds it too. */
ServerRoles *server_roles_new(const char *url, const char *run, Problem *problem);
void server_roles_free(ServerRoles *roles);

/* The names of those that the server had before the run. */
const char *const *server_roles_existing(const ServerRoles *roles);

/* Waits until no other run has roles, and keeps them from making any until this one ends. */
bool server_roles_take_turn(ServerRoles *roles, Problem *problem);

/*
 * Lets a role of the server stand for the one that a CREATE ROLE asks for, if it has the same
 * powers. `*borrowed` is false, and nothing is done, if the server has none of that name.
 */
bool server_roles_borrow(ServerRoles *roles, const GArray *tokens, bool *borrowed,
                         Problem *problem);

/* Marks the roles that the open transaction on `link` has made. Call it just before the commit. */
bool server_roles_adopt(const ServerRoles *roles, PGconn *link, Problem *problem);

/* Drops the marked roles, with what they own in the database of `link`. */
bool server_roles_drop(const ServerRoles *roles, PGconn *link, Problem *problem);

/*
 * A GRANT, a REVOKE, ALTER DEFAULT PRIVILEGES or OWNER TO as it is to be sent on `link`: without
 * the grantees that do not exist, and empty if it concerns only roles of a dump's own server.
 */
char *server_roles_new_statement(const ServerRoles *roles, PGconn *link, const char *sql);

#endif
