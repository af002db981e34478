#include "sim/stores/firestore_emulator/connection.h"

#include <string.h>

static const riffle_value *text_at(const Wire *wire, const json_t *json, const char *key) {
  const char *text = json_string_value(json_object_get(json, key));
  if (text) return riffle_string(wire->pool, text);
  problem_set(wire->problem, "the emulator sent a reply without '%s'", key);
  return NULL;
}

static void begin(EmulatorConnection *connection, const Project *project, const Wire *wire) {
  json_t *body = json_pack("{s{s{}}}", "options", "readWrite");
  g_autoptr(json_t) reply = project_ask_new(project, "beginTransaction", body, wire->problem);
  connection->transaction = text_at(wire, reply, "transaction");
}

static json_t *new_precondition(const riffle_value *version) {
  if (version == READ_MISSING) return json_pack("{sb}", "exists", false);
  return json_pack("{ss}", "updateTime", version->text);
}

/* What a web transaction has read is a precondition of the first write to it, or of a `verify`. */
static json_t *new_writes(const Wire *wire, const FirestoreCall *call, const Tree *versions,
                          riffle_time time) {
  json_t *writes = json_array();
  for (const WriteTarget *target = call->targets; target < call->targets + call->target_count;
       target++) {
    size_t first = json_array_size(writes);
    for (size_t i = 0; i < target->write_count; i++)
      json_array_append_new(writes, wire_new_write(wire, &target->writes[i], time));
    if (target->write_count == 0)
      json_array_append_new(writes, json_pack("{so}", "verify", wire_new_name(wire, target->path)));
    const riffle_value *version = tree_get(versions, target->path);
    if (version && (target->write_count == 0 || target->writes->kind != RIFFLE_CREATE))
      json_object_set_new(json_array_get(writes, first), "currentDocument",
                          new_precondition(version));
  }
  return writes;
}

bool connection_send(EmulatorConnection *connection, const Project *project,
                     const FirestoreCall *call, riffle_time time, Problem *problem) {
  const Wire wire = project_wire(project, problem);
  g_autoptr(json_t) body = json_object();
  const riffle_value *parent = NULL;
  const char *verb = NULL;
  if (call->op == RIFFLE_OP_COMMIT) {
    verb = "commit";
    const Tree *versions = call->transactional ? connection->versions : NULL;
    json_object_set_new(body, "writes", new_writes(&wire, call, versions, time));
  } else if (call->op == RIFFLE_OP_GET) {
    verb = "batchGet";
    json_object_set_new(body, "documents",
                        json_pack("[o]", wire_new_name(&wire, call->targets->path)));
  } else {
    verb = "runQuery";
    const Query *query = &call->selection.query;
    if (strchr(query->collection->text, '/'))
      parent = path_parent(project->pool, query->collection);
    json_object_set_new(body, "structuredQuery", wire_new_query(&wire, query));
  }
  if (call->transactional && !call->auth) {
    if (!connection->transaction && call->op != RIFFLE_OP_COMMIT) begin(connection, project, &wire);
    if (connection->transaction)
      json_object_set_new(body, "transaction", json_string(connection->transaction->text));
  }
  if (problem->message) return false;
  connection->call = call;
  connection->exchange = project_send(project, parent, verb, call->auth, g_steal_pointer(&body));
  return true;
}

static riffle_answer read_get(EmulatorConnection *connection, const Wire *wire,
                              const json_t *reply) {
  const FirestoreCall *call = connection->call;
  const json_t *item = json_array_get(reply, 0);
  const json_t *found = json_object_get(item, "found");
  riffle_answer answer = {0};
  if (found || !json_object_get(item, "missing"))
    answer.value = wire_read_document(wire, found).fields;
  if (!call->transactional || !call->auth) return answer;
  const riffle_value *path = call->targets->path;
  const riffle_value *version = found ? text_at(wire, found, "updateTime") : READ_MISSING;
  const riffle_value *earlier = tree_get(connection->versions, path);
  if (earlier && earlier != version)
    return call_failure(wire->pool, "ABORTED", "'%s' changed between two reads", path->text);
  connection->versions = tree_put(wire->pool, connection->versions, path, version);
  return answer;
}

static riffle_answer read_query(const Wire *wire, const json_t *reply) {
  if (!json_is_array(reply)) problem_set(wire->problem, "the emulator sent a malformed result");
  g_autofree const riffle_value **entries = g_new(const riffle_value *, json_array_size(reply));
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(reply); i++) {
    const json_t *json = json_object_get(json_array_get(reply, i), "document");
    Document document = json ? wire_read_document(wire, json) : (Document){0};
    if (document.fields) entries[count++] = document_entry(wire->pool, document);
  }
  return (riffle_answer){.value = riffle_list(wire->pool, entries, count)};
}

bool connection_receive(EmulatorConnection *connection, const Project *project,
                        riffle_answer *answer, const riffle_value **commit_time, Problem *problem) {
  g_autoptr(json_t) reply = exchange_to_new_json(connection->exchange, problem);
  exchange_free(g_steal_pointer(&connection->exchange));
  if (!reply) return false;
  const FirestoreCall *call = connection->call;
  const Wire wire = project_wire(project, problem);
  /* A commit closes its transaction, even when it fails. */
  if (call->op == RIFFLE_OP_COMMIT && call->transactional) {
    connection->transaction = NULL;
    connection->versions = NULL;
  }
  *answer = reply_error(project->pool, reply);
  if (answer->code) return true;
  if (call->op == RIFFLE_OP_GET) {
    *answer = read_get(connection, &wire, reply);
  } else if (call->op == RIFFLE_OP_SELECT) {
    *answer = read_query(&wire, reply);
  } else {
    if (call->write_count > 0) *commit_time = text_at(&wire, reply, "commitTime");
    *answer = call_fault(project->pool, connection->fault);
  }
  return !problem->message;
}

bool connection_roll_back(EmulatorConnection *connection, const Project *project,
                          Problem *problem) {
  connection->versions = NULL;
  const riffle_value *transaction = g_steal_pointer(&connection->transaction);
  if (!transaction) return true;
  json_t *body = json_pack("{ss}", "transaction", transaction->text);
  g_autoptr(json_t) reply = project_ask_new(project, "rollback", body, problem);
  return reply != NULL;
}
