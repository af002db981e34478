/*
 * Exchanges on PostgreSQL's protocol, as text. A client's messages stand between " ; ", and the
 * parts of one between bars:
 *
 *   Q sql      P name|sql|oid|...      B portal|statement|formats of columns|value|...
 *   D S|name   C P|name                E portal|limit         S         H
 *
 * A value is NULL, text, or binary as \x and hex digits. Replies are written in a like way.
 */
#ifndef SIM_ACTORS_POSTGRES_WIRE_TESTS_SUPPORT_EXCHANGE_H
#define SIM_ACTORS_POSTGRES_WIRE_TESTS_SUPPORT_EXCHANGE_H

#include "sim/actors/process/wire.h"
#include "sim/stores/postgres/expr/tests/support_answer.h"

extern const char EXCHANGE_TABLES[];

/* Appends the messages, and returns how many ReadyForQuery they will get. */
int exchange_encode(const char *text, GByteArray *bytes);
/* Takes the whole replies out of `bytes`, and returns how many were ReadyForQuery. */
int exchange_decode(GByteArray *bytes, GString *text);

/* One connection to the wire, over a model on which nobody else acts. */
typedef struct TestConnection {
  TestModel *model;
  WireServer *wire;
  WireSocket socket;
  Problem problem;
} TestConnection;

/* With `started`, the start-up is over and its replies are gone. */
TestConnection *test_connection_new(TestModel *model, bool started);
void test_connection_free(TestConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestConnection, test_connection_free)

/* Has the wire read the socket's input, and the model answer each call that it makes. */
void test_connection_serve(TestConnection *connection);

#endif
