/* The Firestore calls of a handle. */
#include "sim/client/handle.h"

#include <string.h>

/* The SDKs allow one slash at either end. */
static const riffle_value *path_of(riffle_db *db, const char *path) {
  if (*path == '/') path++;
  size_t length = strlen(path) - (g_str_has_suffix(path, "/") ? 1 : 0);
  return riffle_text(db->link->pool, RIFFLE_STRING, path, length);
}

static bool send_read(riffle_db *db, riffle_op op, const char *path, const riffle_value *query,
                      const riffle_value **value) {
  if (!handle_usable(db, RIFFLE_FIRESTORE)) return false;
  if (db->kind == HANDLE_BATCH) return handle_misuse(db, "a batch cannot read");
  if (db->write_count > 0)
    return riffle_fail(db, "INVALID_ARGUMENT", "a transaction must do all reads before any write");
  db->has_read = db->kind == HANDLE_TRANSACTION;
  if (query && query->type != RIFFLE_MAP)
    return handle_misuse(db, "a query's options must be a map");
  if (db->read_only)
    query =
        riffle_with(db->link->pool, query, &(riffle_entry){"read_only", riffle_boolean(true)}, 1);
  riffle_request request = {.op = op,
                            .transactional = db->kind == HANDLE_TRANSACTION,
                            .target = path ? path_of(db, path) : NULL,
                            .argument = query};
  return handle_send(db, request, value);
}

bool riffle_get(riffle_db *db, const char *path, const riffle_value **fields) {
  return send_read(db, RIFFLE_OP_GET, path, NULL, fields);
}

bool riffle_get_all(riffle_db *db, const riffle_value *paths, const riffle_value *options,
                    const riffle_value **documents) {
  if (!riffle_is(paths, RIFFLE_LIST)) return handle_misuse(db, "the paths to get must be a list");
  if (options && options->type != RIFFLE_MAP)
    return handle_misuse(db, "the options of a get must be a map");
  const riffle_value **trimmed = riffle_alloc(db, paths->length, sizeof *trimmed);
  for (size_t i = 0; i < paths->length; i++) {
    if (paths->items[i]->type != RIFFLE_STRING)
      return handle_misuse(db, "a document's path must be a string");
    trimmed[i] = path_of(db, paths->items[i]->text);
  }
  riffle_pool *pool = db->link->pool;
  const riffle_entry wanted = {"paths", riffle_list(pool, trimmed, paths->length)};
  return send_read(db, RIFFLE_OP_GET_ALL, NULL, riffle_with(pool, options, &wanted, 1), documents);
}

bool riffle_select(riffle_db *db, const char *collection, const riffle_value *query,
                   const riffle_value **documents) {
  if (db->auth && db->kind == HANDLE_TRANSACTION)
    return handle_misuse(db, "a web client's transaction cannot run a query");
  return send_read(db, RIFFLE_OP_SELECT, collection, query, documents);
}

/* The SDKs would send a batch again on ABORTED. Doing so here would only hide an injected fault. */
static bool send_writes(riffle_db *db, const riffle_value *writes) {
  return handle_commit(db, (riffle_request){.op = RIFFLE_OP_COMMIT, .argument = writes});
}

bool riffle_write(riffle_db *db, riffle_write_kind kind, const char *path,
                  const riffle_value *data) {
  return riffle_write_with(db, kind, path, data, NULL);
}

bool riffle_write_with(riffle_db *db, riffle_write_kind kind, const char *path,
                       const riffle_value *data, const riffle_value *options) {
  if (!handle_usable(db, RIFFLE_FIRESTORE)) return false;
  if (kind > RIFFLE_VERIFY) return handle_misuse(db, "this is not a kind of write");
  if (db->read_only) return handle_misuse(db, "a read-only transaction cannot write");
  if (kind < RIFFLE_DELETE && !riffle_is(data, RIFFLE_MAP))
    return handle_misuse(db, "a document's data must be a map");
  riffle_pool *pool = db->link->pool;
  const riffle_value *parts[] = {riffle_integer(pool, kind), path_of(db, path),
                                 kind < RIFFLE_DELETE ? data : NULL, options};
  const riffle_value *write = riffle_list(pool, parts, options ? 4 : 3);
  if (db->kind == HANDLE_PLAIN) return send_writes(db, RIFFLE_LIST_OF(pool, write));
  BufferedWrite *buffered = ARENA_NEW(db->link->arena, BufferedWrite, 1);
  *buffered = (BufferedWrite){db->writes, write};
  db->writes = buffered;
  db->write_count++;
  return true;
}

bool riffle_batch(riffle_db *db, riffle_work *work, void *context) {
  if (!handle_usable(db, RIFFLE_FIRESTORE)) return false;
  if (db->kind != HANDLE_PLAIN)
    return handle_misuse(db, "a batch cannot start inside a transaction or another batch");
  const Link start = *db->link;
  riffle_db *batch = handle_derive(db, HANDLE_BATCH);
  batch->outer_batch = start.batch;
  db->link->batch = batch;
  bool done = work(batch, context);
  db->link->batch = start.batch;
  batch->ended = true;
  return done && send_writes(riffle_at(db, start.file, start.line), handle_writes(batch));
}

/* What is wrong with a signed-in user, or NULL. */
static const char *fault_of_user(const riffle_value *auth) {
  if (!*riffle_as_string(riffle_find(auth, "uid"), ""))
    return "a signed-in user needs a uid, which is a string that is not empty";
  const riffle_value *token = riffle_find(auth, "token");
  if (token && token->type != RIFFLE_MAP) return "a user's token must be a map of claims";
  return auth->length > (token ? 2U : 1U) ? "a user has no keys but 'uid' and 'token'" : NULL;
}

riffle_db *riffle_as(riffle_db *db, const riffle_value *auth) {
  if (handle_usable(db, RIFFLE_FIRESTORE) && db->kind != HANDLE_PLAIN)
    handle_misuse(db, "a transaction or batch cannot change its user");
  const char *fault = auth ? fault_of_user(auth) : NULL;
  if (fault) handle_misuse(db, fault);
  riffle_db *client = handle_derive(db, HANDLE_PLAIN);
  client->auth = auth ? auth : riffle_null();
  return client;
}
