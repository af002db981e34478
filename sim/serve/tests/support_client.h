/* A server without sockets, and clients of it. Their JSON has single quotes and short names. */
#ifndef SIM_SERVE_TESTS_SUPPORT_CLIENT_H
#define SIM_SERVE_TESTS_SUPPORT_CLIENT_H

#include "sim/actors/firestore_wire/port.h"
#include "sim/serve/databases.h"

/* In what a client sends, `~` stands for the database, and `^` for its documents. */
#define TEST_DATABASE "projects/p/databases/(default)"

typedef struct TestServer {
  Rulebook *rulebook;
  RulesCoverage *coverage;
  GString *log;
  Databases *databases;
  ApiService *service;
  GPtrArray *clients;
} TestServer;

typedef struct TestClient {
  TestServer *server;
  WireSocket socket;
  struct nghttp2_session *session; /* or NULL, if it does not speak gRPC */
  GPtrArray *calls;
  bool deaf; /* it reads nothing */
} TestClient;

typedef struct TestCall TestCall;

TestServer *test_server_new(void);
void test_server_free(TestServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestServer, test_server_free)

/* Moves bytes both ways until all is quiet. Each function below that sends something does so. */
void test_server_run(TestServer *server);

/* Clients and calls last as long as the server. */
TestClient *test_client_new(TestServer *server, bool speaks_grpc);
void test_client_write(TestClient *client, const void *bytes, size_t length);
void test_client_close(TestClient *client);

/* `token` is NULL for nobody. */
TestCall *test_call_new(TestClient *client, const char *method, const char *token);
void test_call_write(TestCall *call, const void *bytes, size_t length, bool ends);

/* Appends a request of the call, with its prefix. False if the text is no such request. */
bool test_call_encode(const TestCall *call, const char *json, GByteArray *bytes);

/* The replies since it was last asked, and then "=> STATUS MESSAGE". The text is the call's. */
const char *test_call_heard(TestCall *call);

/* The text with double quotes and whole names. The caller frees it. */
char *test_expand_new(const char *text);

#endif
