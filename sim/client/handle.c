/* Opening a handle, its errors, and the calls that every store shares. */
#include "sim/client/handle.h"

/* The SDK goes on for minutes; this is more than a budget of faults can use. */
enum { MAX_SENDS = 101 };

riffle_db *riffle_open(riffle_driver driver, riffle_pool *pool) {
  Arena *arena = arena_new();
  riffle_db *db = ARENA_NEW(arena, riffle_db, 1);
  db->link = ARENA_NEW(arena, Link, 1);
  *db->link = (Link){.driver = driver, .pool = pool, .arena = arena};
  return db;
}

void riffle_close(riffle_db *db) {
  if (!db) return;
  if (db->link->release_driver) db->link->release_driver(db->link->driver.context);
  arena_free(db->link->arena);
}

riffle_db *handle_derive(riffle_db *db, HandleKind kind) {
  riffle_db *derived = ARENA_NEW(db->link->arena, riffle_db, 1);
  *derived = (riffle_db){.link = db->link, .auth = db->auth, .kind = kind};
  return derived;
}

riffle_pool *riffle_pool_of(riffle_db *db) {
  return db->link->pool;
}

void *riffle_alloc(riffle_db *db, size_t count, size_t size) {
  return arena_alloc(db->link->arena, count, size);
}

riffle_db *riffle_at(riffle_db *db, const char *file, int line) {
  db->link->file = file;
  db->link->line = line;
  return db;
}

riffle_error riffle_last_error(const riffle_db *db) {
  return db->link->error;
}

bool riffle_fail(riffle_db *db, const char *code, const char *message) {
  riffle_pool *pool = db->link->pool;
  db->link->error = (riffle_error){riffle_string(pool, code ? code : "")->text,
                                   riffle_string(pool, message ? message : "")->text};
  return false;
}

bool handle_send(riffle_db *db, riffle_request request, const riffle_value **value) {
  Link *link = db->link;
  request.auth = db->auth;
  request.file = link->file;
  request.line = link->line;
  riffle_answer answer = link->driver.call(link->driver.context, &request);
  if (value) *value = answer.value;
  if (!answer.code) return true;
  StoreFailure *failure = ARENA_NEW(link->arena, StoreFailure, 1);
  *failure = (StoreFailure){link->failures, answer.code->text};
  link->failures = failure;
  return riffle_fail(db, answer.code->text, riffle_as_string(answer.message, ""));
}

bool handle_commit(riffle_db *db, riffle_request request) {
  for (int sent = 1; !handle_send(db, request, NULL); sent++) {
    bool resends = !db->auth && !db->has_read && g_str_equal(db->link->error.code, "UNAVAILABLE");
    if (!resends || sent == MAX_SENDS) return false;
  }
  return true;
}

bool handle_error_is_own(const riffle_db *db) {
  const StoreFailure *failure = db->link->failures;
  while (failure && g_strcmp0(failure->code, db->link->error.code) != 0) failure = failure->earlier;
  return !failure;
}

static void send_named(riffle_db *db, riffle_op op, const char *name, const riffle_value *argument,
                       const riffle_value **value) {
  const riffle_value *target = name ? riffle_string(db->link->pool, name) : NULL;
  handle_send(db, (riffle_request){.op = op, .target = target, .argument = argument}, value);
}

bool handle_misuse(riffle_db *db, const char *cause) {
  send_named(db, RIFFLE_OP_MISUSE, cause, NULL, NULL);
  return riffle_fail(db, "MISUSE", cause);
}

bool handle_usable(riffle_db *db, riffle_store store) {
  if (db->link->driver.store != store)
    return handle_misuse(db, store == RIFFLE_POSTGRES
                                 ? "this is an SQL call, but the store is Firestore"
                                 : "this is a Firestore call, but the store is PostgreSQL");
  if (db->ended) return handle_misuse(db, "this handle's transaction or batch has ended");
  if (store == RIFFLE_POSTGRES && db->link->transaction && db->link->transaction != db)
    return handle_misuse(db, "inside a transaction, make calls on its own handle (tx), not on db");
  return true;
}

const riffle_value *handle_writes(const riffle_db *db) {
  g_autofree const riffle_value **writes = g_new(const riffle_value *, db->write_count);
  const BufferedWrite *buffered = db->writes;
  for (size_t i = db->write_count; i > 0; buffered = buffered->earlier)
    writes[--i] = buffered->write;
  return riffle_list(db->link->pool, writes, db->write_count);
}

riffle_time riffle_now(riffle_db *db) {
  const riffle_value *now = NULL;
  send_named(db, RIFFLE_OP_NOW, NULL, NULL, &now);
  return riffle_as_time(now, 0);
}

void riffle_advance(riffle_db *db, riffle_time micros) {
  if (micros < 0)
    handle_misuse(db, "the clock cannot go back");
  else
    send_named(db, RIFFLE_OP_ADVANCE, NULL, riffle_integer(db->link->pool, micros), NULL);
}

int handle_draw(riffle_db *db, const char *name, int count) {
  const riffle_value *choice = NULL;
  if (count < 1)
    handle_misuse(db, "choose needs a count of at least 1");
  else
    send_named(db, RIFFLE_OP_CHOOSE, name, riffle_integer(db->link->pool, count), &choice);
  return (int)riffle_as_integer(choice, 1);
}

int riffle_choose(riffle_db *db, int count) {
  return handle_draw(db, NULL, count);
}

const char *riffle_new_id(riffle_db *db) {
  const riffle_value *id = NULL;
  send_named(db, RIFFLE_OP_NEW_ID, NULL, NULL, &id);
  return riffle_as_string(id, "");
}

void riffle_emit(riffle_db *db, const char *name, const riffle_value *value) {
  send_named(db, RIFFLE_OP_EMIT, name, value, NULL);
}

const riffle_value *riffle_emitted(riffle_db *db, const char *name) {
  const riffle_value *effects = NULL;
  send_named(db, RIFFLE_OP_EMITTED, name, NULL, &effects);
  return effects;
}

void riffle_checkpoint(riffle_db *db, const riffle_value *values) {
  /* The caller cannot list what the handle remembers for it. */
  riffle_pool *pool = db->link->pool;
  const riffle_db *tx = db->link->transaction;
  const riffle_value *all = RIFFLE_LIST_OF(pool, values);
  if (tx)
    all = RIFFLE_LIST_OF(pool, values, riffle_integer(pool, tx->attempt),
                         riffle_boolean(tx->has_read), handle_writes(tx));
  if (tx && tx->aborted_by) all = RIFFLE_LIST_OF(pool, all, riffle_string(pool, tx->aborted_by));
  for (const riffle_db *batch = db->link->batch; batch; batch = batch->outer_batch)
    all = RIFFLE_LIST_OF(pool, all, handle_writes(batch));
  send_named(db, RIFFLE_OP_CHECKPOINT, NULL, all, NULL);
}
