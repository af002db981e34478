/*
 * A session names an EmulatorConnection. The shared state is a mirror of the database, in the
 * model's form, that is filled only by reading back from the emulator what each commit left.
 * Triggers take their events from it, and the model answers from it when a check reads an earlier
 * state.
 */
#include "sim/stores/firestore_emulator/emulator.h"

#include "sim/base/pool.h"
#include "sim/stores/firestore/model.h"
#include "sim/stores/firestore_emulator/connection.h"

#include <string.h>

/* Calls that need no lock take a tenth of this. The emulator aborts a waiter after two seconds. */
enum { SILENCE_MILLISECONDS = 300, GLANCE_MILLISECONDS = 10 };

typedef struct Emulator {
  Store store;
  Project project;
  FirestoreModel *model;
  GPtrArray *connections; /* those that hold something */
  const FirestoreDatabase *newest;
  gint64 freed_at; /* when a step last may have freed a lock, on the monotonic clock */
} Emulator;

/* NULL for an idle session, and for one that the model has given to a check. */
static EmulatorConnection *connection_of(const void *session) {
  return session && blob_size(session) == sizeof(EmulatorConnection *)
             ? *(EmulatorConnection *const *)session
             : NULL;
}

static void free_connection(void *connection) {
  exchange_free(((EmulatorConnection *)connection)->exchange);
  g_free(connection);
}

static bool emulator_start(Store *store, const void **shared, Problem *problem) {
  Emulator *emulator = (Emulator *)store;
  g_ptr_array_set_size(emulator->connections, 0);
  bool started = project_start(&emulator->project, problem) &&
                 emulator->model->store.methods->start(&emulator->model->store, shared, problem);
  emulator->newest = started ? *shared : NULL;
  return started;
}

/* Whether `holder` could have a lock that `call`, made on `waiter`, needs. */
static bool may_block(const EmulatorConnection *holder, const EmulatorConnection *waiter,
                      const FirestoreCall *call) {
  if (holder == waiter)
    return holder->transaction && call->op == RIFFLE_OP_COMMIT && !call->transactional;
  bool commits = holder->exchange && holder->call->op == RIFFLE_OP_COMMIT;
  if (call->op == RIFFLE_OP_COMMIT) return commits || holder->transaction;
  return commits && call->transactional && !call->auth;
}

/* Whether a lock can explain the waiter's silence, and a step of another could free that lock. */
static bool needs_others(const Emulator *emulator, const EmulatorConnection *waiter,
                         bool just_sent) {
  bool contended = false;
  bool others_can_move = just_sent;
  for (guint i = 0; i < emulator->connections->len; i++) {
    const EmulatorConnection *other = emulator->connections->pdata[i];
    contended |= may_block(other, waiter, waiter->call);
    if (other != waiter)
      others_can_move |= other->exchange ? exchange_wait(other->exchange, 0) : !!other->transaction;
  }
  return contended && others_can_move;
}

/* Silence is counted from when the call was sent or a lock was freed, so asking again is free. */
static bool await_reply(const Emulator *emulator, const EmulatorConnection *waiter,
                        bool just_sent) {
  gint64 since = just_sent ? g_get_monotonic_time() : emulator->freed_at;
  gint64 deadline = since + SILENCE_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
  while (g_get_monotonic_time() < deadline || !needs_others(emulator, waiter, just_sent)) {
    if (exchange_wait(waiter->exchange, GLANCE_MILLISECONDS)) return true;
  }
  return exchange_wait(waiter->exchange, 0);
}

/* Stamps the mirror if the emulator has deleted the document or given it a new update time. */
static void mirror_times(Project *project, FirestoreDatabase *database, DocumentChange change,
                         const json_t *document, const StoreStep *step) {
  riffle_pool *pool = project->pool;
  const Wire wire = project_wire(project, step->problem);
  const riffle_value *updated = wire_read_time(&wire, document, "updateTime");
  const bool is_new = versions_to_model(pool, &project->versions, change.path, updated) == updated;
  if (updated ? !is_new : !change.before) return;
  const bool creates = updated && updated == wire_read_time(&wire, document, "createTime");
  database_stamp(pool, database, change.path, creates, step->now);
  if (updated)
    versions_pair(pool, &project->versions, change.path, updated,
                  database_update_time(pool, database, change.path));
}

/* Reads back what a commit has left, as of that commit: a waiter may have landed since. */
static bool mirror(Emulator *emulator, const StoreStep *step, const FirestoreCall *call,
                   const riffle_value *commit_time, GArray *events) {
  riffle_pool *pool = emulator->project.pool;
  const Wire wire = project_wire(&emulator->project, step->problem);
  json_t *names = json_array();
  for (size_t i = 0; i < call->target_count; i++)
    json_array_append_new(names, wire_new_name(&wire, call->targets[i].path));
  json_t *body = json_pack("{soss}", "documents", names, "readTime", commit_time->text);
  g_autoptr(json_t) reply = project_ask_new(&emulator->project, "batchGet", body, step->problem);
  g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < json_array_size(reply); i++) {
    json_t *json = json_object_get(json_array_get(reply, i), "found");
    g_hash_table_insert(
        found, (void *)wire_read_name(&wire, RIFFLE_STRING, json_object_get(json, "name")), json);
  }
  FirestoreDatabase database = *emulator->newest;
  for (const WriteTarget *target = call->targets; target < call->targets + call->target_count;
       target++) {
    const json_t *json = g_hash_table_lookup(found, target->path);
    DocumentChange change = {target->path, database_get(&database, target),
                             json ? wire_read_document(&wire, json).fields : NULL};
    mirror_times(&emulator->project, &database, change, json, step);
    if (change.before == change.after) continue;
    database_put(pool, &database, target, change.after);
    if (step->role == STORE_ACTOR)
      database_wake(pool, &database, emulator->model->triggers, change, events);
  }
  emulator->newest = pool_blob(pool, &database, sizeof database);
  return !step->problem->message;
}

static void yield(Emulator *emulator, StoreStep *step, EmulatorConnection *connection,
                  StoreSuccessor successor) {
  const void *sessions[STORE_MAX_SESSIONS];
  memcpy(sessions, step->state.sessions, step->state.count * sizeof *sessions);
  bool idle = !connection->transaction && !connection->versions && !connection->exchange;
  sessions[step->slot] =
      idle ? NULL : pool_blob(emulator->project.pool, &connection, sizeof connection);
  if (idle) g_ptr_array_remove(emulator->connections, connection);
  successor.state = (StoreState){emulator->newest, sessions, step->state.count};
  step->yield(step, &successor);
}

static void await_call(Emulator *emulator, StoreStep *step, EmulatorConnection *connection,
                       bool just_sent) {
  if (!await_reply(emulator, connection, just_sent)) {
    if (just_sent) yield(emulator, step, connection, (StoreSuccessor){0});
    return;
  }
  if (connection->call->op == RIFFLE_OP_COMMIT && (connection->transaction || !just_sent))
    emulator->freed_at = g_get_monotonic_time();
  StoreSuccessor successor = {.answered = true};
  const riffle_value *commit_time = NULL;
  g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(StoreEvent));
  if (!connection_receive(connection, &emulator->project, &successor.answer, &commit_time,
                          step->problem) ||
      (commit_time && !mirror(emulator, step, connection->call, commit_time, events)))
    return;
  if (connection->call->op == RIFFLE_OP_COMMIT && !successor.answer.code)
    successor.answer.value =
        database_report(emulator->project.pool, emulator->newest, connection->call);
  successor.committed = commit_time != NULL;
  successor.events = (const StoreEvent *)events->data;
  successor.event_count = events->len;
  yield(emulator, step, connection, successor);
}

static void begin_call(Emulator *emulator, StoreStep *step, EmulatorConnection *connection,
                       const FirestoreCall *call) {
  Project *project = &emulator->project;
  riffle_answer answer = call_refusal(project->pool, call, connection->versions);
  if (!answer.code && step->fault == STORE_ABORT) answer = call_fault(project->pool, STORE_ABORT);
  bool leaves = call->op == RIFFLE_OP_ROLLBACK || call->op == RIFFLE_OP_CLOSE;
  if (answer.code || leaves) {
    bool ends = leaves || (call->op == RIFFLE_OP_COMMIT && call->transactional);
    bool frees = ends && connection->transaction;
    if (ends && !connection_roll_back(connection, project, step->problem)) return;
    if (frees) emulator->freed_at = g_get_monotonic_time();
    yield(emulator, step, connection, (StoreSuccessor){.answered = true, .answer = answer});
    return;
  }
  riffle_time time = call_time(step->now);
  connection->fault = step->fault;
  if ((!call->auth || project_load_rules(project, time, step->problem)) &&
      connection_send(connection, project, call, time, step->problem))
    await_call(emulator, step, connection, true);
}

static void emulator_step(Store *store, StoreStep *step) {
  Emulator *emulator = (Emulator *)store;
  const riffle_request *request = step->request;
  if (step->role == STORE_CHECK && step->state.shared != emulator->newest) {
    emulator->model->store.methods->step(&emulator->model->store, step);
    return;
  }
  if (step->fault != STORE_NO_FAULT && request->op != RIFFLE_OP_COMMIT) return;
  EmulatorConnection *connection = connection_of(step->state.sessions[step->slot]);
  if (connection && connection->exchange) {
    if (step->fault == STORE_LOST_REPLY) connection->fault = step->fault;
    await_call(emulator, step, connection, false);
    return;
  }
  bool verifies = connection && request->op == RIFFLE_OP_COMMIT && request->transactional;
  const FirestoreCall *call = call_parse(emulator->project.pool, request,
                                         verifies ? connection->versions : NULL, step->problem);
  if (!call || !call_permitted(call, step, emulator->model->enforced.ruleset != NULL)) return;
  if (!connection) {
    connection = g_new0(EmulatorConnection, 1);
    g_ptr_array_add(emulator->connections, connection);
  }
  begin_call(emulator, step, connection, call);
}

static StorePhase emulator_phase(Store *store, StoreState state, size_t slot) {
  const EmulatorConnection *connection = connection_of(state.sessions[slot]);
  if (!connection || !connection->exchange) return STORE_BETWEEN_CALLS;
  return await_reply((Emulator *)store, connection, false) ? STORE_URGENT : STORE_IN_FLIGHT;
}

static bool emulator_invisible(G_GNUC_UNUSED Store *store, G_GNUC_UNUSED const void *session,
                               G_GNUC_UNUSED const riffle_request *request) {
  return false;
}

/* The emulator names no holder, so this marks all that could be one. */
static void emulator_blockers(G_GNUC_UNUSED Store *store, StoreState state, size_t slot,
                              G_GNUC_UNUSED const riffle_request *request, bool *blockers) {
  const EmulatorConnection *waiter = connection_of(state.sessions[slot]);
  for (size_t other = 0; waiter && waiter->exchange && other < state.count; other++) {
    const EmulatorConnection *holder = connection_of(state.sessions[other]);
    if (holder && may_block(holder, waiter, waiter->call)) blockers[other] = true;
  }
}

static const riffle_value *emulator_contents(Store *store, const void *shared) {
  return database_contents(((Emulator *)store)->project.pool, shared);
}

static void emulator_assumptions(G_GNUC_UNUSED Store *store, GPtrArray *sentences) {
  g_ptr_array_add(sentences, "a call on which the emulator stays silent is waiting for a lock");
  g_ptr_array_add(sentences, "the scenario's clock stands in for the emulator's");
}

static void emulator_free(Store *store) {
  Emulator *emulator = (Emulator *)store;
  g_ptr_array_unref(emulator->connections);
  http_free(emulator->project.http);
  emulator->model->store.methods->free(&emulator->model->store);
  g_free(emulator);
}

static char *new_origin(const char *url, Problem *problem) {
  g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
  const char *host = uri ? g_uri_get_host(uri) : NULL;
  bool plain = host && *host && g_str_equal(g_uri_get_scheme(uri), "firestore") &&
               g_uri_get_port(uri) > 0 && !strpbrk(url, "@?#%") && strlen(g_uri_get_path(uri)) <= 1;
  if (plain)
    return g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host, g_uri_get_port(uri), "", NULL, NULL);
  problem_set(problem, "'%s' is not an emulator's address, such as firestore://127.0.0.1:8080",
              url);
  return NULL;
}

Store *emulator_new(riffle_pool *pool, const char *url, const FirestoreOptions *options,
                    Problem *problem) {
  static const StoreMethods METHODS = {.start = emulator_start,
                                       .step = emulator_step,
                                       .phase = emulator_phase,
                                       .invisible = emulator_invisible,
                                       .blockers = emulator_blockers,
                                       .contents = emulator_contents,
                                       .assumptions = emulator_assumptions,
                                       .free = emulator_free};
  g_autofree char *origin = new_origin(url, problem);
  if (options->optimistic)
    problem_set(problem, "the emulator has no optimistic server transactions");
  if (problem->message) return NULL;
  FirestoreModel *model = (FirestoreModel *)firestore_new(pool, options, problem);
  if (!model) return NULL;
  const char *rules = model->enforced.ruleset ? model->enforced.ruleset->source : NULL;
  Emulator *emulator = g_new(Emulator, 1);
  *emulator = (Emulator){.store = {.methods = &METHODS, .kind = RIFFLE_FIRESTORE, .live = true},
                         .project = {.pool = pool, .http = http_new(origin), .rules = rules},
                         .model = model,
                         .connections = g_ptr_array_new_with_free_func(free_connection)};
  return &emulator->store;
}
