/* The calls and their transports, with no sockets and on a clock that the tests move. */
#include "sim/actors/firestore_wire/transcode.h"
#include "sim/serve/tests/support_client.h"
#include "sim/tests/support_command.h"

/* The claims are {"sub":"ada"}. */
#define ADA "e30.eyJzdWIiOiJhZGEifQ."
#define ONE "{'integerValue':'1'}"
#define SET(path, fields) "{'update': {'name': '^/" path "', 'fields': " fields "}"
#define COMMIT(writes) "{'database': '~', 'writes': [" writes "]}"
#define GET_IN_NEW "{'database': '~', 'documents': ['^/c/a'], 'newTransaction': {}}"
#define SET_IN(id) "{'database': '~', 'transaction': '" id "', 'writes': [" SET("c/a", "{}") "}]}"
#define NOTES                                                                                      \
  "service cloud.firestore { match /databases/{d}/documents/c/{id} { allow read, write: if "       \
  "request.auth.uid == id; } }"

#define assert_like(text, pattern)                                                                 \
  do {                                                                                             \
    const char *actual_ = (text);                                                                  \
    if (!g_pattern_match_simple(pattern, actual_))                                                 \
      fail_msg("%.2000s\nis not\n%s", actual_, pattern);                                           \
  } while (0)

static TestCall *send_on(TestCall *call, const char *json, bool ends) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  assert_true(test_call_encode(call, json, bytes));
  test_call_write(call, bytes->data, bytes->len, ends);
  return call;
}

static TestCall *start(TestClient *client, const char *method, const char *json) {
  return send_on(test_call_new(client, method, "owner"), json, true);
}

static const char *ask(TestClient *client, const char *method, const char *json) {
  return test_call_heard(start(client, method, json));
}

/* What the server has sent a client that is not gRPC's. */
static const char *output_of(TestClient *client) {
  GByteArray *output = client->socket.output;
  g_autoptr(GString) text = g_string_new_len((const char *)output->data, output->len);
  g_byte_array_set_size(output, 0);
  g_string_replace(text, TEST_DATABASE "/documents", "^", 0);
  return text_of("%s", g_strdelimit(text->str, "\"", '\''));
}

static const char *rest_as(TestServer *server, const char *token, const char *line,
                           const char *json) {
  g_autofree char *target = test_expand_new(line);
  g_autofree char *body = test_expand_new(json);
  const char *request =
      text_of("%s HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %zu\r\n\r\n%s", target,
              token, strlen(body), body);
  TestClient *client = test_client_new(server, false);
  test_client_write(client, request, strlen(request));
  return output_of(client);
}

static const char *rest(TestServer *server, const char *line, const char *json) {
  return rest_as(server, "owner", line, json);
}

static const char *load_rules(TestServer *server, const char *source) {
  return rest(server, "PUT /emulator/v1/projects/p:securityRules",
              text_of("{'rules': {'files': [{'content': '%s'}]}}", source));
}

static void values_survive_both_protocols(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  const char *fields = "{'':{'nullValue':null}}";
  assert_like(rest(server, "PATCH /v1/^/c/a", text_of("{'fields': %s}", fields)),
              "* 400 *cannot be empty*");
  fields = "{'a':{'nullValue':null},'b':{'booleanValue':false},'c':{'integerValue':'-"
           "9223372036854775808'},"
           "'d':{'doubleValue':'-Infinity'},'e':{'timestampValue':'1969-12-31T23:59:59.999999Z'},"
           "'f\\u00e9':{'stringValue':'\\u0000'},'g':{'bytesValue':'/"
           "w=='},'h':{'referenceValue':'^/c/b'},"
           "'i':{'arrayValue':{'values':[{'geoPointValue':{'latitude':0.0,'longitude':-2.5}}]}}}";
  TestClient *client = test_client_new(server, true);
  assert_like(ask(client, "Commit", text_of(COMMIT(SET("c/a", "%s") "}"), fields)),
              "{'writeResults':[{'updateTime':*=> 0");
  g_autoptr(GString) expected = g_string_new(fields);
  g_string_replace(expected, "\\u00e9", "\u00e9", 1);
  assert_contains(ask(client, "GetDocument", "{'name': '^/c/a'}"), expected->str);
  assert_contains(rest(server, "GET /v1/^/c/a", ""), expected->str);
  assert_like(
      rest(server, "PATCH /v1/^/c/a",
           "{'fields': {'a': {'doubleValue': 100000000000000000000}, 'b': {'integerValue': 1}}}"),
      "*{'a':{'doubleValue':1e20},'b':" ONE "}*");
}

static void transforms_apply_after_the_fields_and_in_order(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, true);
  ask(client, "Commit", COMMIT(SET("c/a", "{'gone': " ONE ", 'kept': " ONE ", 'm': " ONE "}") "}"));
  assert_like(
      ask(client, "Commit",
          COMMIT(
              SET("c/a",
                  "{'n': " ONE ", 'unmasked': " ONE
                  "}") ", 'updateMask': {'fieldPaths': ['n', 'gone', 'gone.x']},"
                       "'updateTransforms': [{'fieldPath': 'kept', 'maximum': {'integerValue': 7}},"
                       "{'fieldPath': 'm.k', 'appendMissingElements': {}},"
                       "{'fieldPath': 'gone', 'increment': " ONE
                       "}, {'fieldPath': 'n', 'increment': " ONE "}]}")),
      "*'transformResults':[{'integerValue':'7'},{'nullValue':null}," ONE
      ",{'integerValue':'2'}]*");
  assert_like(ask(client, "GetDocument", "{'name': '^/c/a'}"),
              "*'fields':{'gone':" ONE ",'kept':{'integerValue':'7'},'m':{'mapValue':{'fields':{'k'"
              ":{'arrayValue':{}}}}},'n':{'integerValue':'2'}},*");
}

static void rest_serves_documents_and_pages(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  assert_like(rest(server, "POST /v1/^/c?documentId=a%20b", "{'fields': {'n': " ONE "}}"),
              "* 200 *{'name':'^/c/a b','fields'*");
  assert_like(rest(server, "POST /v1/^/c?documentId=a%20b", ""), "* 409 *ALREADY_EXISTS*");
  assert_like(rest(server, "POST /v1/^/c/z/d", ""), "*'name':'^/c/z/d/????????????????????"
                                                    "'*");
  assert_like(rest(server, "PATCH /v1/^/c/b?currentDocument.exists=true", ""), "* 404 *");
  assert_like(rest(server, "PATCH /v1/^/c/b?updateMask.fieldPaths=x&updateMask.fieldPaths=z",
                   "{'fields': {'x': " ONE ", 'y': " ONE "}}"),
              "*'fields':{'x':" ONE "},*");
  assert_like(rest(server, "GET /v1/^/c?pageSize=1", ""),
              "*[{'name':'^/c/a b'*}],'nextPageToken':'c/a b'}");
  assert_like(rest(server, "GET /v1/^/c?pageSize=1&pageToken=c/a+b", ""),
              "*[{'name':'^/c/b'*Z'}]}");
  assert_like(rest(server, "GET /v1/^/c?showMissing=true&pageToken=c/b", ""),
              "*{'documents':[{'name':'^/c/z'}]}");
  assert_like(rest(server, "POST /v1/^/c/z:listCollectionIds", ""), "*{'collectionIds':['d']}");
  assert_like(rest(server, "POST /v1/^:runAggregationQuery",
                   "{'structured_aggregation_query': {'structuredQuery': {'from': "
                   "[{'collectionId': 'c'}]}, 'aggregations': [{'count': {'upTo': 1}}]}}"),
              "*[{'result':{'aggregateFields':{'field_1':" ONE "}},'readTime':*");
  assert_like(rest(server, "POST /v1/^:batchWrite",
                   "{'writes': [{'delete': '^/c/b'}, {'delete': '^/c/y', 'currentDocument': "
                   "{'exists': true}}]}"),
              "*'status':[{},{'code':5,*");
  assert_like(rest(server, "DELETE /v1/^/c/a%20b", ""), "* 200 *{}");
  assert_like(rest(server, "GET /v1/^/c", ""), "*\r\n{}");
}

static void rules_bind_users_and_explain(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  assert_like(rest_as(server, ADA, "GET /v1/^/c/bo", ""), "* 404 *");
  assert_contains(server->log->str, "'p' has no rules");
  assert_like(load_rules(server, NOTES), "* 200 *");
  assert_like(load_rules(server, "service {"), "* 400 *rules:1:9: error*");
  assert_like(rest_as(server, ADA, "PATCH /v1/^/c/ada", ""), "* 200 *");
  assert_like(rest_as(server, ADA, "GET /v1/^/c/bo", ""),
              "* 403 *request.auth.uid == id is false*");
  assert_like(rest_as(server, ADA, "POST /v1/^:listCollectionIds", ""), "* 403 *");
  assert_like(rest_as(server, ADA, "POST /v1/^:runQuery",
                      "{'structuredQuery': {'from': [{'allDescendants': true}]}}"),
              "* 403 *");
  /* A claim is plain JSON: {"sub": "ada", "m": {"$timestamp": 1}}. */
  assert_like(
      rest_as(server, "e30.eyJzdWIiOiJhZGEiLCJtIjp7IiR0aW1lc3RhbXAiOjF9fQ.", "GET /v1/^/c/ada", ""),
      "* 200 *");
  assert_like(rest_as(server, "e30.e30.", "GET /v1/^/c/ada", ""), "* 400 *JWT*");
  TestCall *nobody = test_call_new(test_client_new(server, true), "GetDocument", NULL);
  assert_like(test_call_heard(send_on(nobody, "{'name': '^/c/ada'}", true)),
              "=> 7 Missing or insufficient permissions.\nget /c/ada: denied*");
}

static void a_listener_hears_each_commit_as_one_snapshot(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, true);
  TestCall *listen = test_call_new(client, "Listen", "owner");
  send_on(listen,
          "{'database': '~', 'addTarget': {'targetId': 2, 'documents': {'documents': ['^/c/a']}}}",
          false);
  assert_like(test_call_heard(listen),
              "*'ADD'*documentDelete*'CURRENT'*} {'targetChange':{'resumeToken':*");
  send_on(listen,
          "{'database': '~', 'addTarget': {'resumeToken': 'AA', 'query': {'parent': '^', "
          "'structuredQuery': {'from': [{'collectionId': 'd'}]}}}}",
          false);
  assert_like(test_call_heard(listen), "*'ADD','targetIds':[1]*'RESET'*'CURRENT'*");
  ask(client, "Commit", COMMIT(SET("c/a", "{}") "}," SET("d/a", "{}") "}"));
  assert_like(test_call_heard(listen), "{'documentChange':*[2]}} {'documentChange':*[1]}} "
                                       "{'targetChange':{'resumeToken':'AQ==','readTime':'*'}} ");
  send_on(listen, "{'database': '~', 'removeTarget': 2}", false);
  send_on(listen, "{'database': '~', 'addTarget': {'targetId': 4, 'query': {'parent': '^'}}}",
          false);
  assert_like(test_call_heard(listen),
              "*'REMOVE','targetIds':[2]}} *'REMOVE','targetIds':[4],'cause':{'code':3,*}} ");
  ask(client, "Commit", COMMIT("{'delete': '^/c/a'}"));
  assert_string_equal(test_call_heard(listen), "");
  rest(server, "DELETE /emulator/v1/^", "");
  assert_like(test_call_heard(listen), "{'documentRemove':{'document':'^/d/a'*");
  test_call_write(listen, "", 0, true);
  assert_string_equal(test_call_heard(listen), "=> 0");
  assert_int_equal(server->service->lanes->len, 0);
}

static void a_failed_batch_ends_its_write_stream(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, true);
  TestCall *stream = send_on(test_call_new(client, "Write", "owner"), "{'database': '~'}", false);
  g_autoptr(GByteArray) batches = g_byte_array_new();
  test_call_encode(stream, "{'writes': [" SET("c/a", "{}") "}]}", batches);
  test_call_encode(
      stream, "{'writes': [{'verify': '^/c/a', 'currentDocument': {'exists': false}}]}", batches);
  test_call_encode(stream, "{'writes': [" SET("c/b", "{}") "}]}", batches);
  test_call_write(stream, batches->data, batches->len, false);
  assert_like(test_call_heard(stream), "{'streamId':*} {'streamToken':*'writeResults':*} => 6 *");
  assert_like(ask(client, "GetDocument", "{'name': '^/c/b'}"), "=> 5 *");
}

static void pass_time(TestServer *server, int seconds) {
  server->service->now += seconds * RIFFLE_SECOND;
  test_server_run(server);
}

static void a_deadlock_has_one_victim(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, true);
  assert_like(ask(client, "BatchGetDocuments", GET_IN_NEW), "{'transaction':'MQ=='} {'missing':*");
  assert_like(ask(client, "BatchGetDocuments", GET_IN_NEW), "{'transaction':'Mg=='} *");
  TestCall *first = start(client, "Commit", SET_IN("MQ=="));
  assert_string_equal(test_call_heard(first), "");
  assert_like(ask(client, "Commit", SET_IN("Mg==")), "*=> 0");
  assert_like(test_call_heard(first), "=> 10 *");
  assert_like(ask(client, "Commit", SET_IN("MQ==")), "=> 3 Transaction is invalid or closed.");
  assert_like(ask(client, "Rollback", "{'database': '~', 'transaction': 'MQ=='}"), "{} => 0");
  assert_int_equal(server->service->lanes->len, 0);
}

static void locks_end_with_their_connection_or_in_time(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *holder = test_client_new(server, true);
  TestClient *writer = test_client_new(server, true);
  ask(holder, "BatchGetDocuments", GET_IN_NEW);
  TestCall *write = start(writer, "Commit", COMMIT(SET("c/a", "{}") "}"));
  pass_time(server, 1);
  assert_string_equal(test_call_heard(write), "");
  pass_time(server, 1);
  assert_string_equal(test_call_heard(write), "=> 10 Transaction lock timeout.");
  write = start(writer, "Commit", COMMIT(SET("c/a", "{}") "}"));
  test_client_close(holder);
  assert_like(test_call_heard(write), "*=> 0");
  rest(server, "POST /v1/^:batchGet", GET_IN_NEW);
  pass_time(server, 59);
  write = start(writer, "Commit", COMMIT(SET("c/a", "{}") "}"));
  assert_string_equal(test_call_heard(write), "");
  pass_time(server, 1);
  assert_like(test_call_heard(write), "*=> 0");
}

/* The Admin SDK never ends one. */
static void read_only_transactions_crowd_nobody_out(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, true);
  for (int i = 0; i < 250; i++)
    assert_like(
        ask(client, "BatchGetDocuments", "{'database': '~', 'newTransaction': {'readOnly': {}}}"),
        "*=> 0");
  assert_like(ask(client, "Commit", COMMIT(SET("c/a", "{}") "}")), "*=> 0");
  assert_like(ask(client, "GetDocument", "{'name': '^/c/a', 'transaction': 'MQ=='}"), "=> 5 *");
}

static const char *ask_with_bytes(TestClient *client, const void *bytes, size_t length) {
  TestCall *call = test_call_new(client, "RunQuery", "owner");
  test_call_write(call, bytes, length, true);
  return test_call_heard(call);
}

static void what_riffle_lacks_is_named(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, true);
  TestCall *call = test_call_new(client, "ExecutePipeline", "owner");
  test_call_write(call, "\0\0\0\0\0", 5, true);
  assert_like(test_call_heard(call), "=> 12 * ExecutePipeline");
  assert_like(ask(client, "RunQuery", "{'explainOptions': {}}"), "=> 12 * explainOptions *");
  assert_like(ask(client, "GetDocument", "{'name': '^/c/a', 'readTime': '2026-01-01T00:00:00Z'}"),
              "=> 12 * readTime");
  assert_like(ask_with_bytes(client, "\0\0\0\0\2\x78\1", 7), "=> 12 * field 15 in a QueryRequest");
  assert_like(ask_with_bytes(client, "\1\0\0\0\0", 5), "=> 12 * compressed messages");
  assert_like(rest(server, "PATCH /v1/^/c/a",
                   "{'fields': {'a': {'referenceValue': 'projects/q/databases/d/documents/c/a'}}}"),
              "* 501 *another database*");
  assert_like(rest(server, "POST /v1/^:partitionQuery", ""), "* 501 *:partitionQuery*");
  assert_like(rest(server, "POST /google.firestore.v1.Firestore/Listen/channel?VER=8", "count=1"),
              "* 501 *Listen/channel*");
}

/* Puts the message inside a field of another, whose length takes four bytes. */
static void wrap(GString *reversed, char tag) {
  const size_t length = reversed->len;
  for (int shift = 21; shift >= 0; shift -= 7)
    g_string_append_c(reversed, (char)((length >> shift & 0x7f) | (shift < 21 ? 0x80 : 0)));
  g_string_append_c(reversed, tag);
}

static const char *ask_with_nested_filters(TestClient *client, int depth) {
  g_autoptr(GString) reversed = g_string_new(NULL);
  for (int i = 0; i < depth; i++) {
    if (i > 0) wrap(reversed, 0x12);
    wrap(reversed, 0x0a);
  }
  wrap(reversed, 0x1a);
  wrap(reversed, 0x12);
  const guint32 length = GUINT32_TO_LE(reversed->len);
  g_string_append_c(g_string_append_len(reversed, (const char *)&length, sizeof length), 0);
  g_autofree char *bytes = g_malloc(reversed->len);
  for (size_t i = 0; i < reversed->len; i++) bytes[i] = reversed->str[reversed->len - 1 - i];
  return ask_with_bytes(client, bytes, reversed->len);
}

static void a_bad_message_costs_only_its_call(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, true);
  assert_like(ask_with_bytes(client, "", 0), "=> 3 the call has no request");
  assert_like(ask_with_bytes(client, "\0\0\0\0\2\x12", 6), "=> 3 * cut short");
  assert_like(ask_with_bytes(client, "\0\0\0\0\2\x12\x7f", 7),
              "=> 3 the request is no QueryRequest*");
  assert_like(ask_with_bytes(client, "\0\0\0\0\3\x0a\1\xff", 8), "=> 3 'parent' * malformed");
  assert_like(ask_with_bytes(client, "\0\xff\xff\xff\xff", 5), "=> 3 * over 16 MiB");
  assert_like(ask_with_nested_filters(client, 150), "=> 3 * nested over 200 levels deep");
  assert_like(ask_with_nested_filters(client, 200000), "=> 3 * too deep *");
  assert_like(ask(client, "GetDocument", "{'name': '^/c'}"), "=> 3 *");
  assert_like(ask(client, "Commit", COMMIT("{'delete': '^/c/a\\u0000b'}")), "=> 3 *");
  assert_like(ask(client, "Commit", COMMIT("{'delete': 'projects/q/databases/d/documents/c/a'}")),
              "=> 3 * outside *");
  assert_like(ask(client, "Commit", COMMIT(SET("c/a", "{'a': {}}") "}")),
              "=> 3 a value has no type");
  assert_like(rest(server, "POST /v1/^:commit", "{'writes': [{'delete': 7}]}"),
              "* 400 *'delete' * malformed*");
  assert_like(rest(server, "POST /v1/^:commit", "{"), "* 400 *not a JSON object*");
  assert_like(ask(client, "GetDocument", "{'name': '^/c/a'}"), "=> 5 *");
}

static void a_bad_or_stalled_client_costs_only_its_connection(void **state) {
  g_autoptr(TestServer) server = test_server_new();
  TestClient *good = test_client_new(server, true);
  TestClient *garbled = test_client_new(server, true);
  test_client_write(garbled, "\xff\xff\xff\0\0\0\0\0\1", 9);
  assert_true(garbled->socket.hang_up);
  TestClient *babbler = test_client_new(server, false);
  test_client_write(babbler, "\x16\3\1 hello", 9);
  assert_like(output_of(babbler), "HTTP/1.1 400 *Connection: close*");
  TestClient *hoarder = test_client_new(server, true);
  g_autofree guint8 *nearly_all = g_malloc0(MESSAGE_MAX_BYTES);
  nearly_all[1] = 1;
  for (int i = 0; i < 5; i++)
    test_call_write(test_call_new(hoarder, "Commit", "owner"), nearly_all, MESSAGE_MAX_BYTES,
                    false);
  assert_true(hoarder->socket.hang_up);
  TestClient *deaf = test_client_new(server, true);
  deaf->deaf = true;
  send_on(test_call_new(deaf, "Listen", "owner"),
          "{'database': '~', 'addTarget': {'documents': {'documents': ['^/c/a']}}}", false);
  const char *large = text_of(COMMIT(SET("c/a", "{'a': {'stringValue': '%0200000d'}}") "}"), 0);
  assert_like(ask(good, "Commit", large), "*=> 0");
  assert_like(ask(good, "GetDocument", "{'name': '^/c/a'}"), "*0000'}}*=> 0");
}

static void requests_may_come_in_pieces_or_together(void **state) {
  static const char TWO[] =
      "GET / HTTP/1.1\r\n\r\n"
      "GET /v1/" TEST_DATABASE "/documents/c/a HTTP/1.1\r\nauthorization: Bearer x\r\n\r\n";
  g_autoptr(TestServer) server = test_server_new();
  TestClient *client = test_client_new(server, false);
  for (size_t i = 0; i < strlen(TWO); i++) test_client_write(client, &TWO[i], 1);
  const char *expected = output_of(client);
  assert_like(expected, "HTTP/1.1 200 OK*Ok\nHTTP/1.1 400 *JWT*");
  test_client_write(client, TWO, strlen(TWO));
  assert_string_equal(output_of(client), expected);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(values_survive_both_protocols),
      cmocka_unit_test(transforms_apply_after_the_fields_and_in_order),
      cmocka_unit_test(rest_serves_documents_and_pages),
      cmocka_unit_test(rules_bind_users_and_explain),
      cmocka_unit_test(a_listener_hears_each_commit_as_one_snapshot),
      cmocka_unit_test(a_failed_batch_ends_its_write_stream),
      cmocka_unit_test(a_deadlock_has_one_victim),
      cmocka_unit_test(locks_end_with_their_connection_or_in_time),
      cmocka_unit_test(read_only_transactions_crowd_nobody_out),
      cmocka_unit_test(what_riffle_lacks_is_named),
      cmocka_unit_test(a_bad_message_costs_only_its_call),
      cmocka_unit_test(a_bad_or_stalled_client_costs_only_its_connection),
      cmocka_unit_test(requests_may_come_in_pieces_or_together),

  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
