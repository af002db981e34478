/*
 * The shared state only counts commits, and a session only says that its connection holds
 * something. A check that is given an older count reads the historian's snapshot.
 */
#include "sim/stores/postgres_server/server.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres_server/connection.h"
#include "sim/stores/postgres_server/gates.h"

#include <string.h>

#define NO_TIMEOUTS "-c riffle.lock_timeout=0 -c riffle.statement_timeout=0"
#define CHECK_SETTINGS NO_TIMEOUTS " -c default_transaction_read_only=on -c lock_timeout=1s"

typedef struct Server {
  Store store;
  PostgresOptions options;
  ServerContext shared;
  Connection actors[STORE_MAX_SESSIONS];
  Connection setup, checker, snapshot_keeper;
  int64_t commits;
  bool lacks_gates; /* on this schedule's tables */
} Server;

static const void *newest(const Server *server) {
  return pool_blob(server->shared.pool, &server->commits, sizeof server->commits);
}

static bool server_start(Store *store, const void **start, Problem *problem) {
  Server *server = (Server *)store;
  ServerContext *shared = &server->shared;
  for (size_t slot = 0; slot < shared->wait_graph.count; slot++) {
    connection_reset(&server->actors[slot], shared);
    shared->wait_graph.waits[slot] = (Wait){0};
  }
  Connection *const others[] = {&server->setup, &server->checker, &server->snapshot_keeper};
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++) connection_reset(others[i], shared);
  if (store->looks_back &&
      !connection_open(&server->snapshot_keeper, shared, CHECK_SETTINGS, problem))
    return false;
  shared->snapshot_keeper = server->snapshot_keeper.backend.link;
  shared->history = 0;
  races_restart(shared->races);
  server->commits = 0;
  server->lacks_gates = shared->gated;
  *start = newest(server);
  return scratch_wipe(shared->scratch, problem);
}

static Connection *connection_for(Server *server, const StoreStep *step) {
  static const char *const LEVELS[] = {[ISOLATION_READ_COMMITTED] = "read\\ committed",
                                       [ISOLATION_REPEATABLE_READ] = "repeatable\\ read",
                                       [ISOLATION_SERIALIZABLE] = "serializable"};
  Connection *connection = &server->actors[step->slot];
  if (step->role == STORE_SETUP) connection = &server->setup;
  if (step->role == STORE_CHECK)
    connection = step->state.shared == newest(server) ? &server->checker : &server->snapshot_keeper;
  g_autofree char *settings = g_strdup_printf(
      "%s -c default_transaction_isolation=%s",
      step->role == STORE_CHECK ? CHECK_SETTINGS : NO_TIMEOUTS,
      LEVELS[step->role == STORE_ACTOR ? server->options.isolation : ISOLATION_READ_COMMITTED]);
  WaitGraph *wait_graph = &server->shared.wait_graph;
  for (; wait_graph->count < step->state.count; wait_graph->count++)
    wait_graph->backends[wait_graph->count] = &server->actors[wait_graph->count].backend;
  return connection_open(connection, &server->shared, settings, step->problem) ? connection : NULL;
}

/* The snapshot outlasts the check's own transactions, and keeps no lock between its calls. */
static StoreSuccessor look_back(Server *server, const StoreStep *step,
                                const Statements *statements) {
  static const Statements NOTHING = {0};
  bool reads = true;
  for (size_t i = 0; i < statements->count; i++)
    reads &= statements->items[i].kind <= STATEMENT_WRITE ||
             statements->items[i].kind == STATEMENT_OTHER;
  StoreSuccessor successor = connection_step(&server->snapshot_keeper, &server->shared, step,
                                             reads ? statements : &NOTHING);
  if (successor.answered)
    link_execute(server->shared.snapshot_keeper, step->problem, "ROLLBACK TO past");
  return successor;
}

static bool can_move(const Connection *connection, const Wait *wait) {
  return !backend_is_busy(&connection->backend) || connection->timeout || wait->deadlocked ||
         wait->at_gate;
}

static bool make_move(Server *server, Connection *connection, const StoreStep *step,
                      StoreSuccessor *successor) {
  ServerContext *shared = &server->shared;
  if (step->request->op == RIFFLE_OP_CLOSE) {
    *successor = connection_close(connection, shared, step);
    return true;
  }
  const Statements *statements =
      statement_cache_translate(shared->cache, step->request->target, step->problem);
  if (!statements || (step->fault && !connection_may_commit(connection, statements))) return false;
  if (statements->count > 1 && step->request->argument)
    return problem_set(step->problem, "a call with parameters takes one statement, not %zu",
                       statements->count);
  if (!can_move(connection, &shared->wait_graph.waits[step->slot])) return false;
  if (step->role == STORE_ACTOR) {
    races_follow(shared->races, step->slot);
    if (server->lacks_gates) gates_fit(shared->scratch, step->problem);
    server->lacks_gates = false;
  }
  scratch_set_clock(shared->scratch, step->now, step->problem);
  *successor = connection == &server->snapshot_keeper
                   ? look_back(server, step, statements)
                   : connection_step(connection, shared, step, statements);
  return true;
}

static void server_step(Store *store, StoreStep *step) {
  Server *server = (Server *)store;
  Connection *connection = connection_for(server, step);
  StoreSuccessor successor = {0};
  if (!connection || !make_move(server, connection, step, &successor) || step->problem->message)
    return;
  bool is_check = step->role == STORE_CHECK;
  server->commits += successor.committed && !is_check;
  const void *sessions[STORE_MAX_SESSIONS];
  memcpy(sessions, step->state.sessions, step->state.count * sizeof *sessions);
  bool idle = connection == &server->snapshot_keeper || connection_is_idle(connection);
  sessions[step->slot] = idle ? NULL : pool_blob(server->shared.pool, "", 1);
  successor.state =
      (StoreState){is_check ? step->state.shared : newest(server), sessions, step->state.count};
  step->yield(step, &successor);
}

static StorePhase server_phase(Store *store, G_GNUC_UNUSED StoreState state, size_t slot) {
  const Server *server = (Server *)store;
  const Connection *connection = &server->actors[slot];
  const Wait *wait = &server->shared.wait_graph.waits[slot];
  if (!connection->statements) return STORE_BETWEEN_CALLS;
  if (connection->backend.flight == FLIGHT_LANDED || wait->deadlocked) return STORE_URGENT;
  return can_move(connection, wait) ? STORE_READY : STORE_IN_FLIGHT;
}

static bool server_invisible(Store *store, const void *session, const riffle_request *request) {
  g_auto(Problem) later = {0};
  const Statements *statements =
      session ? NULL
              : statement_cache_translate(((Server *)store)->shared.cache, request->target, &later);
  return statements && statements->count == 1 && statements->items->kind > STATEMENT_WRITE &&
         statements->items->kind != STATEMENT_OTHER;
}

static void server_blockers(Store *store, StoreState state, size_t slot,
                            G_GNUC_UNUSED const riffle_request *request, bool *blockers) {
  memcpy(blockers, ((Server *)store)->shared.wait_graph.waits[slot].blockers, state.count);
}

static void server_assumptions(Store *store, GPtrArray *sentences) {
  const ServerContext *shared = &((Server *)store)->shared;
  if (!shared->gated) g_ptr_array_add(sentences, "statements are atomic");
  g_ptr_array_add(sentences, "the server plans each statement as it did for these few rows");
  if (races_could_hide(shared->races))
    g_ptr_array_add(sentences, "waiters that are woken together, and do not then wait for each "
                               "other, are independent");
  if (statement_cache_mentions(shared->cache, MENTIONS_TIMEOUTS))
    g_ptr_array_add(sentences, "a timeout strikes only a statement that waits for a lock");
}

static const char *server_gap(Store *store) {
  const Server *server = (Server *)store;
  if (server->shared.gated)
    return "a server can switch actors at only some of the points that granularity = \"row\" asks "
           "for";
  if (server->shared.wait_graph.detector_struck)
    return "the server picked a deadlock's victim before riffle could try the others";
  if (races_are_explored(server->shared.races)) return NULL;
  return "when waiters are woken together the server picks the winner, and not every winner was "
         "seen";
}

static void server_free(Store *store) {
  Server *server = (Server *)store;
  for (size_t slot = 0; slot < server->shared.wait_graph.count; slot++)
    connection_clear(&server->actors[slot]);
  connection_clear(&server->setup);
  connection_clear(&server->checker);
  connection_clear(&server->snapshot_keeper);
  races_free(server->shared.races);
  marshal_free(server->shared.marshal);
  statement_cache_free(server->shared.cache);
  scratch_free(server->shared.scratch);
  g_free(server);
}

Store *libpq_server_new(riffle_pool *pool, const char *url, const PostgresOptions *options,
                        Problem *problem) {
  static const StoreMethods METHODS = {.start = server_start,
                                       .step = server_step,
                                       .phase = server_phase,
                                       .invisible = server_invisible,
                                       .blockers = server_blockers,
                                       .assumptions = server_assumptions,
                                       .free = server_free};
  g_autoptr(Scratch) scratch = scratch_new(url, problem);
  if (!scratch || (options->row_granularity && !gates_create(scratch, problem))) return NULL;
  Server *server = g_new0(Server, 1);
  server->store = (Store){.methods = &METHODS,
                          .kind = RIFFLE_POSTGRES,
                          .live = true,
                          .pauses = options->row_granularity,
                          .gap = server_gap};
  server->options = *options;
  server->shared = (ServerContext){.pool = pool,
                                   .gated = options->row_granularity,
                                   .cache = statement_cache_new(scratch),
                                   .marshal = marshal_new(pool, scratch->control),
                                   .races = races_new(),
                                   .wait_graph.control = scratch->control};
  server->shared.scratch = g_steal_pointer(&scratch);
  return &server->store;
}
