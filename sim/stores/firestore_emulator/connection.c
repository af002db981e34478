#include "sim/stores/firestore_emulator/connection.h"

#include "sim/base/timestamp.h"

#include <string.h>

static const riffle_value *text_at(const Wire *wire, const json_t *json, const char *key) {
  const char *text = json_string_value(json_object_get(json, key));
  if (text) return riffle_string(wire->pool, text);
  problem_set(wire->problem, "the emulator sent a reply without '%s'", key);
  return NULL;
}

static void begin(EmulatorConnection *connection, const Project *project, const Wire *wire,
                  bool read_only) {
  json_t *body = json_pack("{s{s{}}}", "options", read_only ? "readOnly" : "readWrite");
  g_autoptr(json_t) reply = project_ask_new(project, "beginTransaction", body, wire->problem);
  connection->transaction = text_at(wire, reply, "transaction");
}

/* `required` is as write_precondition gives it, with the emulator's time. */
static void require(json_t *write, const riffle_value *required) {
  if (!required) return;
  json_object_set_new(write, "currentDocument",
                      required->type == RIFFLE_BOOLEAN
                          ? json_pack("{sb}", "exists", required->boolean)
                          : json_pack("{ss}", "updateTime", timestamp_format(required->time).text));
}

/* What a web transaction has read is a precondition of the first write to it, or of a `verify`. */
static json_t *new_writes(const Project *project, const Wire *wire, const FirestoreCall *call,
                          const Tree *versions, riffle_time time) {
  json_t *writes = json_array();
  for (const WriteTarget *target = call->targets; target < call->targets + call->target_count;
       target++) {
    const size_t first = json_array_size(writes);
    for (size_t i = 0; i < MAX(target->write_count, 1); i++) {
      const Write *write = target->write_count > 0 ? &target->writes[i] : NULL;
      json_t *json = write ? wire_new_write(wire, write, time)
                           : json_pack("{so}", "verify", wire_new_name(wire, target->path));
      const riffle_value *required = write ? write_precondition(write) : target->required;
      require(json, versions_to_real(project->pool, &project->versions, target->path, required));
      json_array_append_new(writes, json);
    }
    if (target->write_count == 0 || target->writes->kind != RIFFLE_CREATE)
      require(json_array_get(writes, first), tree_get(versions, target->path));
  }
  return writes;
}

/* Both fill in the body, and return the verb. */
static const char *ask_for_documents(const Wire *wire, const FirestoreCall *call, json_t *body) {
  json_t *names = json_array();
  for (size_t i = 0; i < call->target_count; i++)
    json_array_append_new(names, wire_new_name(wire, call->targets[i].path));
  json_object_set_new(body, "documents", names);
  if (call->shape.select)
    json_object_set_new(body, "mask", wire_new_mask(wire, call->shape.select));
  return "batchGet";
}

static const char *ask_query(const Wire *wire, const FirestoreCall *call, json_t *body) {
  json_t *query = wire_new_query(wire, &call->selection.query);
  if (call->shape.aggregations.count > 0) {
    json_object_set_new(body, "structuredAggregationQuery",
                        wire_new_aggregation(wire, query, call->shape.aggregations));
    return "runAggregationQuery";
  }
  if (call->shape.select)
    json_object_set_new(query, "select", wire_new_projection(wire, call->shape.select));
  json_object_set_new(body, "structuredQuery", query);
  return "runQuery";
}

bool connection_send(EmulatorConnection *connection, const Project *project,
                     const FirestoreCall *call, riffle_time time, Problem *problem) {
  if (call->op == RIFFLE_OP_LIST || call->shape.unlike)
    return problem_set(problem, "listeners and list calls cannot be replayed on the emulator");
  const Wire wire = project_wire(project, problem);
  g_autoptr(json_t) body = json_object();
  const riffle_value *parent = NULL;
  const char *verb = "commit";
  if (call->op == RIFFLE_OP_COMMIT) {
    const Tree *versions = call->transactional ? connection->versions : NULL;
    json_object_set_new(body, "writes", new_writes(project, &wire, call, versions, time));
  } else if (call->op == RIFFLE_OP_SELECT) {
    const riffle_value *collection = call->selection.query.collection;
    if (strchr(collection->text, '/')) parent = path_parent(project->pool, collection);
    verb = ask_query(&wire, call, body);
  } else {
    verb = ask_for_documents(&wire, call, body);
  }
  if (parent && strchr(parent->text, ':'))
    return problem_set(problem,
                       "the emulator's REST route cannot carry a query under '%s', whose path has "
                       "a colon; run this scenario without --on",
                       parent->text);
  if (call->transactional && !call->auth) {
    if (!connection->transaction && call->op != RIFFLE_OP_COMMIT)
      begin(connection, project, &wire, call->shape.read_only);
    if (connection->transaction)
      json_object_set_new(body, "transaction", json_string(connection->transaction->text));
  }
  if (problem->message) return false;
  connection->call = call;
  connection->exchange = project_send(project, parent, verb, call->auth, g_steal_pointer(&body));
  return true;
}

static const riffle_value *read_entry(const Project *project, const Wire *wire,
                                      const ReadShape *shape, const json_t *json) {
  const Document document = wire_read_document(wire, json);
  if (!document.fields) return NULL;
  const riffle_value *entry = document_entry(wire->pool, document);
  if (!shape->times) return entry;
  riffle_entry times[] = {{"create_time", wire_read_time(wire, json, "createTime")},
                          {"update_time", wire_read_time(wire, json, "updateTime")}};
  for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
    times[i].value =
        versions_to_model(wire->pool, &project->versions, document.path, times[i].value);
  return riffle_with(wire->pool, entry, times, G_N_ELEMENTS(times));
}

/* Notes what a web transaction has read. False if it has read another version before. */
static bool note_version(EmulatorConnection *connection, const Wire *wire, const riffle_value *path,
                         const json_t *found) {
  const riffle_value *version = found ? wire_read_time(wire, found, "updateTime") : READ_MISSING;
  if (!version) problem_set(wire->problem, "the emulator sent a reply without 'updateTime'");
  const riffle_value *earlier = tree_get(connection->versions, path);
  if (earlier && earlier != version) return false;
  connection->versions = tree_put(wire->pool, connection->versions, path, version);
  return true;
}

static riffle_answer read_gets(EmulatorConnection *connection, const Project *project,
                               const Wire *wire, const json_t *reply) {
  const FirestoreCall *call = connection->call;
  g_autoptr(GHashTable) items = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < json_array_size(reply); i++) {
    json_t *item = json_array_get(reply, i);
    const json_t *found = json_object_get(item, "found");
    const json_t *name = found ? json_object_get(found, "name") : json_object_get(item, "missing");
    g_hash_table_insert(items, (void *)wire_read_name(wire, RIFFLE_STRING, name), item);
  }
  g_autofree const riffle_value **entries = g_new(const riffle_value *, call->paths->length);
  for (size_t i = 0; i < call->paths->length; i++) {
    const riffle_value *path = call->paths->items[i];
    const json_t *item = g_hash_table_lookup(items, path);
    const json_t *found = json_object_get(item, "found");
    entries[i] = found || !item ? read_entry(project, wire, &call->shape, found)
                                : document_entry(wire->pool, (Document){path, NULL});
    if (call->transactional && call->auth && !note_version(connection, wire, path, found))
      return call_failure(wire->pool, "ABORTED", "'%s' changed between two reads", path->text);
  }
  const riffle_value *documents = riffle_list(wire->pool, entries, call->paths->length);
  if (call->op == RIFFLE_OP_GET_ALL) return (riffle_answer){.value = documents};
  return (riffle_answer){.value = riffle_find(riffle_item(documents, 0), "data")};
}

static riffle_answer read_query(const Project *project, const Wire *wire, const ReadShape *shape,
                                const json_t *reply) {
  if (!json_is_array(reply)) problem_set(wire->problem, "the emulator sent a malformed result");
  if (shape->aggregations.count > 0) {
    json_t *result = json_object_get(json_array_get(reply, 0), "result");
    g_autoptr(json_t) map =
        json_pack("{sO*}", "fields", json_object_get(result, "aggregateFields"));
    return (riffle_answer){.value = wire_read_fields(wire, map)};
  }
  g_autofree const riffle_value **entries = g_new(const riffle_value *, json_array_size(reply));
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(reply); i++) {
    const json_t *json = json_object_get(json_array_get(reply, i), "document");
    const riffle_value *entry = json ? read_entry(project, wire, shape, json) : NULL;
    if (entry) entries[count++] = entry;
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
  if (call->op == RIFFLE_OP_SELECT) {
    *answer = read_query(project, &wire, &call->shape, reply);
  } else if (call_reads(call)) {
    *answer = read_gets(connection, project, &wire, reply);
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
