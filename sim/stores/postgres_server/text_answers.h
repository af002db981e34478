/* Requests from a program on PostgreSQL's wire, as sim/stores/statement.h describes them. */
#ifndef SIM_STORES_POSTGRES_SERVER_TEXT_ANSWERS_H
#define SIM_STORES_POSTGRES_SERVER_TEXT_ANSWERS_H

#include "riffle.h"
#include "sim/stores/postgres_server/connect.h"

/* Sends a RIFFLE_OP_STATEMENT, or prepares a RIFFLE_OP_DESCRIBE. False if libpq could not. */
bool text_request_send(PGconn *link, const char *sql, const riffle_request *request);

/* Types are looked up on `catalog`, which must be between statements. */
riffle_answer text_answer(riffle_pool *pool, PGconn *catalog, riffle_op op, PGresult *result);

#endif
