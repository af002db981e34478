/*
 * The shared state only counts commits, and a session only says that its connection holds
 * something. A check that is given an older count reads the snapshot keeper's.
 *
 * The setup really runs once. Its calls are logged, and what it leaves is saved when the first
 * actor or check moves. Later schedules restore that image, and answer the setup from the log.
 */
#include "sim/stores/postgres_server/server.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres_server/connection.h"
#include "sim/stores/postgres_server/data.h"
#include "sim/stores/postgres_server/setup_log.h"

#include <string.h>

#define NO_TIMEOUTS "-c riffle.lock_timeout=0 -c riffle.statement_timeout=0"
#define CHECK_SETTINGS NO_TIMEOUTS " -c default_transaction_read_only=on -c lock_timeout=1s"

/* Nearly empty tables would be scanned whole, where an application's are read through indexes. */
#define ACTOR_PLANS "-c enable_seqscan=off -c enable_indexonlyscan=off"

typedef enum SetupStage { SETUP_RUNNING, SETUP_REPEATING, SETUP_OVER } SetupStage;

typedef struct Server {
  Store store;
  ServerContext shared;
  Connection actors[STORE_MAX_SESSIONS];
  Connection setup, checker, snapshot_keeper;
  int64_t commits;
  SetupStage stage;
  SetupLog log;
  bool setup_gave_ids, setup_reversed_ids;
  bool gave_ids, moved_uuids;
  Problem *problem;  /* the one that `start` was given, for the methods that take none */
  bool saves_images; /* false once one has been of no use */
} Server;

static const void *newest(const Server *server) {
  return pool_blob(server->shared.pool, &server->commits, sizeof server->commits);
}

static bool wipe(Server *server, Problem *problem) {
  g_clear_pointer(&server->shared.image, image_free);
  server->stage = SETUP_RUNNING;
  return scratch_wipe(server->shared.scratch, problem) &&
         stand_ins_rewind(server->shared.stand_ins, true, problem);
}

static bool rewind_data(Server *server, Problem *problem) {
  const ServerContext *shared = &server->shared;
  server->log.repeated = 0;
  if (shared->image &&
      image_restore(shared->image, statement_cache_mentions(shared->cache, MENTIONS_SETVAL))) {
    server->stage = SETUP_REPEATING;
    return stand_ins_rewind(shared->stand_ins, false, problem);
  }
  server->saves_images &= server->stage == SETUP_RUNNING;
  g_array_unref(setup_log_take_repeated(&server->log));
  return wipe(server, problem);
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
  if (store->looks_back && !connection_open(&server->snapshot_keeper, shared,
                                            (ConnectSettings){.fixed = CHECK_SETTINGS}, problem))
    return false;
  shared->snapshot_keeper = server->snapshot_keeper.backend.link;
  server->problem = problem;
  shared->history = 0;
  races_restart(shared->races);
  server->commits = 0;
  *start = newest(server);
  return gates_reset(shared->scratch, problem) && rewind_data(server, problem);
}

static Connection *connection_for(Server *server, const StoreStep *step) {
  static const char *const LEVELS[] = {[ISOLATION_READ_COMMITTED] = "read\\ committed",
                                       [ISOLATION_REPEATABLE_READ] = "repeatable\\ read",
                                       [ISOLATION_SERIALIZABLE] = "serializable"};
  Connection *connection = &server->actors[step->slot];
  if (step->role == STORE_SETUP) connection = &server->setup;
  if (step->role == STORE_CHECK)
    connection = step->state.shared == newest(server) ? &server->checker : &server->snapshot_keeper;
  WaitGraph *wait_graph = &server->shared.wait_graph;
  for (; wait_graph->count < step->state.count; wait_graph->count++)
    wait_graph->backends[wait_graph->count] = &server->actors[wait_graph->count].backend;
  if (connection->backend.link) return connection;
  const bool acts = step->role == STORE_ACTOR;
  g_autofree char *series = stand_ins_new_setting(server->shared.stand_ins, step);
  g_autofree char *fixed =
      g_strdup_printf("%s %s -c default_transaction_isolation=%s",
                      step->role == STORE_CHECK ? CHECK_SETTINGS : NO_TIMEOUTS, series,
                      LEVELS[acts ? server->shared.isolation : ISOLATION_READ_COMMITTED]);
  const ConnectSettings settings = {acts ? ACTOR_PLANS : NULL, fixed};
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
  if (!statements) return false;
  if (step->fault &&
      (step->request->op == RIFFLE_OP_DESCRIBE || !connection_may_commit(connection, statements)))
    return false;
  if (statements->count > 1 && step->request->argument)
    return problem_set(step->problem, "a call with parameters takes one statement, not %zu",
                       statements->count);
  if (!can_move(connection, &shared->wait_graph.waits[step->slot])) return false;
  if (step->role == STORE_ACTOR) races_follow(shared->races, step->slot);
  stand_ins_reverse_uuids(shared->stand_ins, step->reversed_ids, step->problem);
  *successor = connection == &server->snapshot_keeper
                   ? look_back(server, step, statements)
                   : connection_step(connection, shared, step, statements);
  return true;
}

/* The setup ---------------------------------------------------------------------------------- */

static bool run_setup_step(Server *server, const StoreStep *step, StoreSuccessor *successor) {
  Connection *connection = connection_for(server, step);
  if (!connection || !make_move(server, connection, step, successor) || step->problem->message)
    return false;
  if (successor->answered && step->request->op != RIFFLE_OP_CLOSE)
    setup_log_add(&server->log, step, successor->answer);
  return true;
}

/* For a setup that has left the log: makes for real the calls that were answered from it. */
static bool catch_up(Server *server, const StoreStep *latest) {
  g_autoptr(GArray) calls = setup_log_take_repeated(&server->log);
  if (!wipe(server, latest->problem)) return false;
  for (guint i = 0; i < calls->len;) {
    const SetupCall *call = &g_array_index(calls, SetupCall, i);
    StoreStep step = {.request = &call->request,
                      .now = call->now,
                      .role = STORE_SETUP,
                      .reversed_ids = latest->reversed_ids,
                      .problem = latest->problem};
    StoreSuccessor successor = {0};
    if (!run_setup_step(server, &step, &successor)) return false;
    i += successor.answered;
  }
  return true;
}

static bool step_setup(Server *server, const StoreStep *step, StoreSuccessor *successor) {
  if (server->stage == SETUP_REPEATING) {
    const bool has_same_ids =
        !server->setup_gave_ids || server->setup_reversed_ids == step->reversed_ids;
    const riffle_answer *answer = has_same_ids ? setup_log_repeat(&server->log, step) : NULL;
    if (answer) *successor = (StoreSuccessor){.answered = true, .answer = *answer};
    if (answer || !catch_up(server, step)) return answer != NULL;
  }
  return run_setup_step(server, step, successor);
}

static bool end_setup(Server *server, const StoreStep *step) {
  ServerContext *shared = &server->shared;
  if (server->stage == SETUP_REPEATING && server->log.repeated < server->log.calls->len &&
      !catch_up(server, step))
    return false;
  const bool has_run = server->stage == SETUP_RUNNING;
  server->stage = SETUP_OVER;
  if (!has_run) return true;
  connection_reset(&server->setup, shared);
  server->setup_gave_ids = stand_ins_gave_uuids(shared->stand_ins, step->problem);
  server->setup_reversed_ids = step->reversed_ids;
  facts_free(shared->facts);
  shared->facts = facts_new(shared->scratch, step->problem);
  gaps_use_facts(shared->gaps, shared->facts);
  if (step->problem->message) return false;
  if (server->saves_images) shared->image = image_new(shared->scratch);
  /* An attempt that fails may leave the tables half filled. */
  if (server->saves_images && !shared->image) {
    server->saves_images = false;
    return catch_up(server, step) && end_setup(server, step);
  }
  return !shared->gated || gates_fit(shared->scratch, step->problem);
}

/* The methods -------------------------------------------------------------------------------- */

static void note_lessons(Server *server, StoreStep *step) {
  const ServerContext *shared = &server->shared;
  if (!server->gave_ids && statement_cache_mentions(shared->cache, MENTIONS_UUIDS) &&
      step->role != STORE_SETUP)
    server->gave_ids = stand_ins_gave_uuids(shared->stand_ins, step->problem);
  step->gave_ids = server->gave_ids;
  server->store.lessons =
      (unsigned)gaps_commits_matter(shared->gaps) + gaps_beginnings_matter(shared->gaps);
}

static void server_step(Store *store, StoreStep *step) {
  Server *server = (Server *)store;
  StoreSuccessor successor = {0};
  Connection *connection = &server->setup;
  if (step->role == STORE_SETUP) {
    if (!step_setup(server, step, &successor)) return;
  } else {
    connection = end_setup(server, step) ? connection_for(server, step) : NULL;
    if (!connection || !make_move(server, connection, step, &successor)) return;
  }
  note_lessons(server, step);
  if (step->problem->message) return;
  server->commits += successor.committed && step->role == STORE_ACTOR;
  const void *sessions[STORE_MAX_SESSIONS];
  memcpy(sessions, step->state.sessions, step->state.count * sizeof *sessions);
  bool idle = connection == &server->snapshot_keeper || connection_is_idle(connection);
  sessions[step->slot] = idle ? NULL : pool_blob(server->shared.pool, "", 1);
  successor.state = (StoreState){step->role == STORE_CHECK ? step->state.shared : newest(server),
                                 sessions, step->state.count};
  step->yield(step, &successor);
}

static StorePause server_pause(Store *store, size_t slot) {
  const Server *server = (Server *)store;
  const Connection *connection = &server->actors[slot];
  if (backend_is_busy(&connection->backend))
    return server->shared.wait_graph.waits[slot].at_gate ? STORE_PAUSE_NOTICED : STORE_NO_PAUSE;
  if (!connection->committing || connection->backend.flight != FLIGHT_NONE) return STORE_NO_PAUSE;
  return connection->gates.shut || gaps_commits_matter(server->shared.gaps) ? STORE_PAUSE_NOTICED
                                                                            : STORE_PAUSE_UNNOTICED;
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
  const ServerContext *shared = &((Server *)store)->shared;
  if (request->op == RIFFLE_OP_DESCRIBE) return true;
  g_auto(Problem) later = {0};
  const Statements *statements =
      session ? NULL : statement_cache_translate(shared->cache, request->target, &later);
  if (!statements || statements->count != 1) return false;
  const StatementKind kind = statements->items->kind;
  if (kind == STATEMENT_BEGIN) return store->hurries || !gaps_beginnings_matter(shared->gaps);
  return kind > STATEMENT_WRITE && kind != STATEMENT_OTHER;
}

static void server_blockers(Store *store, StoreState state, size_t slot,
                            G_GNUC_UNUSED const riffle_request *request, bool *blockers) {
  memcpy(blockers, ((Server *)store)->shared.wait_graph.waits[slot].blockers, state.count);
}

/* It tells only whether there is something uncommitted. */
static void server_holdings(Store *store, G_GNUC_UNUSED StoreState state, size_t slot,
                            GArray *holdings) {
  const Connection *connection = &((Server *)store)->actors[slot];
  if (connection->has_written && PQtransactionStatus(connection->backend.link) == PQTRANS_INTRANS)
    g_array_append_val(holdings, (StoreHolding){.kind = STORE_DRAFT});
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

static StoreGap server_gap(Store *store, StoreGapKind kind) {
  const ServerContext *shared = &((Server *)store)->shared;
  const StoreGap gap = gaps_first(shared->gaps, kind, shared->wait_graph.count > 1);
  if (gap.reason || kind != STORE_GAP_HIDDEN) return gap;
  if (shared->wait_graph.detector_struck)
    return (StoreGap){
        .reason = "the server picked a deadlock's victim before riffle could try the others"};
  if (races_are_explored(shared->races)) return gap;
  return (StoreGap){.reason = "when waiters are woken together the server picks the winner, and "
                              "not every winner was seen"};
}

static const riffle_value *server_contents(Store *store, G_GNUC_UNUSED const void *shared) {
  Server *server = (Server *)store;
  return data_read(server->shared.pool, server->shared.scratch, server->shared.marshal,
                   server->problem);
}

/* An image keeps the sequences as they are moved. */
static const void *server_move_ids(Store *store, const void *shared) {
  Server *server = (Server *)store;
  if (server->stage != SETUP_REPEATING)
    data_move_sequences(server->shared.scratch, server->problem);
  if (!server->moved_uuids) stand_ins_move_uuids(server->shared.stand_ins, server->problem);
  server->moved_uuids = true;
  return shared;
}

static void server_free(Store *store) {
  Server *server = (Server *)store;
  for (size_t slot = 0; slot < server->shared.wait_graph.count; slot++)
    connection_clear(&server->actors[slot]);
  connection_clear(&server->setup);
  connection_clear(&server->checker);
  connection_clear(&server->snapshot_keeper);
  setup_log_clear(&server->log);
  image_free(server->shared.image);
  facts_free(server->shared.facts);
  gaps_free(server->shared.gaps);
  stand_ins_free(server->shared.stand_ins);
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
                                       .contents = server_contents,
                                       .move_ids = server_move_ids,
                                       .free = server_free,
                                       .holdings = server_holdings};
  g_autoptr(Scratch) scratch = scratch_new(url, problem);
  if (!scratch) return NULL;
  Server *server = g_new0(Server, 1);
  server->store = (Store){.methods = &METHODS,
                          .kind = RIFFLE_POSTGRES,
                          .live = true,
                          .pauses = options->row_granularity,
                          .pause = server_pause,
                          .gap = server_gap};
  server->log = setup_log_make();
  server->saves_images = true;
  StatementCache *cache = statement_cache_new(scratch);
  server->shared = (ServerContext){.pool = pool,
                                   .gated = options->row_granularity,
                                   .isolation = options->isolation,
                                   .cache = cache,
                                   .marshal = marshal_new(pool, scratch->control),
                                   .races = races_new(),
                                   .stand_ins = stand_ins_new(scratch, options->assume, problem),
                                   .gaps = gaps_new(pool, options, cache),
                                   .wait_graph.control = scratch->control};
  const bool ready =
      !problem->message && gates_create(scratch, problem) && image_prepare(scratch, problem);
  server->shared.scratch = g_steal_pointer(&scratch);
  if (ready) return &server->store;
  server_free(&server->store);
  return NULL;
}
