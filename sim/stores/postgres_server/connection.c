#include "sim/stores/postgres_server/connection.h"

#include "sim/base/ticks.h"
#include "sim/base/timestamp.h"
#include "sim/stores/postgres_server/selection.h"

#include <string.h>
#include <xxhash.h>

enum { ALONE_MICROSECONDS = 100000, MAX_STOPS = 24 };

/* One step of one connection. */
typedef struct ConnectionStep {
  Connection *connection;
  ServerContext *shared;
  const StoreStep *step;
  Problem *problem;
  PGconn *link;
  bool committed;
} ConnectionStep;

bool connection_open(Connection *connection, const ServerContext *shared, ConnectSettings settings,
                     Problem *problem) {
  if (connection->backend.link) return true;
  *connection =
      (Connection){.backend = {.link = scratch_connect_new(shared->scratch, settings, problem),
                               .marshal = shared->marshal},
                   .began = TIMESTAMP_SCENARIO_START};
  return connection->backend.link;
}

static bool is_in_transaction(const Connection *connection) {
  return PQtransactionStatus(connection->backend.link) != PQTRANS_IDLE;
}

static bool discard_all(const Connection *connection) {
  g_auto(Problem) ignored = {0};
  PGconn *link = connection->backend.link;
  return (!is_in_transaction(connection) || link_execute(link, &ignored, "ROLLBACK")) &&
         link_execute(link, &ignored, "DISCARD ALL");
}

void connection_reset(Connection *connection, const ServerContext *shared) {
  PGconn *link = connection->backend.link;
  /* DISCARD ALL leaves an application's own setting empty, where it was missing before. */
  if (link &&
      (backend_is_busy(&connection->backend) ||
       statement_cache_mentions(shared->cache, MENTIONS_OWN_SETTINGS) || !discard_all(connection)))
    scratch_hang_up(shared->scratch, g_steal_pointer(&link));
  PQclear(connection->backend.result);
  *connection = (Connection){.backend = {.link = link, .marshal = shared->marshal},
                             .began = TIMESTAMP_SCENARIO_START};
}

void connection_clear(Connection *connection) {
  PQclear(connection->backend.result);
  PQfinish(connection->backend.link);
}

bool connection_is_idle(const Connection *connection) {
  if (!connection->backend.link) return true;
  return !connection->statements && !is_in_transaction(connection) &&
         !connection->holds_advisory_lock;
}

static bool writes(const Statements *statements) {
  for (size_t i = 0; i < statements->count; i++) {
    if (statements->items[i].kind == STATEMENT_WRITE) return true;
  }
  return false;
}

bool connection_may_commit(const Connection *connection, const Statements *statements) {
  if (statements->count == 0 || connection->fault || backend_is_busy(&connection->backend))
    return false;
  if (statements->items[connection->position].kind == STATEMENT_COMMIT)
    return PQtransactionStatus(connection->backend.link) == PQTRANS_INTRANS;
  return connection->position + 1 == statements->count && writes(statements) &&
         (connection->wrapped || !is_in_transaction(connection));
}

/* Statements --------------------------------------------------------------------------------- */

static void settle(const ConnectionStep *current) {
  ServerContext *shared = current->shared;
  Backend *backend = &current->connection->backend;
  if (current->step->role != STORE_ACTOR) {
    for (; backend_is_busy(backend); backend_receive(backend))
      backends_await(&backend, 1, ALONE_MICROSECONDS);
    return;
  }
  g_autofree Wait *before =
      g_memdup2(shared->wait_graph.waits, shared->wait_graph.count * sizeof *before);
  if (wait_graph_settle(&shared->wait_graph, current->problem))
    races_note(shared->races, &shared->wait_graph, before,
               shared->history + 3 * shared->contenders[current->step->slot], shared->contenders,
               current->problem);
}

static riffle_answer failure(const ConnectionStep *current, const char *code, const char *message) {
  riffle_pool *pool = current->shared->pool;
  return (riffle_answer){NULL, riffle_string(pool, code), riffle_string(pool, message)};
}

static bool mentions(const ConnectionStep *current, Mention mention) {
  return statement_cache_mentions(current->shared->cache, mention);
}

static const ServerTimeout *find_timeout(const ConnectionStep *current,
                                         const ServerStatement *statement) {
  if (!mentions(current, MENTIONS_TIMEOUTS) ||
      gaps_assume(current->shared->gaps, ASSUME_PATIENT_LOCKS) ||
      PQtransactionStatus(current->link) == PQTRANS_INERROR)
    return NULL;
  const ServerTimeout *timeout = timeout_of(current->link, current->problem);
  const bool may_be_caught = timeout && !g_str_equal(timeout->code, "57014") &&
                             current->step->role == STORE_ACTOR &&
                             gaps_note_handler(current->shared->gaps, current->step, statement);
  return may_be_caught ? NULL : timeout;
}

static void drop_image(const ConnectionStep *current) {
  g_clear_pointer(&current->shared->image, image_free);
}

static void remember_the_past(const ConnectionStep *current) {
  if (current->step->role == STORE_ACTOR && current->shared->snapshot_keeper)
    link_execute(current->shared->snapshot_keeper, current->problem,
                 "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; SAVEPOINT past");
}

/* Only a script, or a statement that could not tell the difference, is wrapped. */
static bool needs_wrapping(const ConnectionStep *current, const ServerStatement *statement) {
  if (statement->kind > STATEMENT_WRITE && statement->kind != STATEMENT_OTHER) return false;
  if (statement->creates_roles || current->connection->statements->count > 1) return true;
  return statement->kind <= STATEMENT_WRITE &&
         (current->step->role == STORE_ACTOR ||
          (current->step->role == STORE_SETUP && mentions(current, MENTIONS_ROLE_CREATION)));
}

static void begin_implicitly(const ConnectionStep *current, const ServerStatement *statement,
                             riffle_time now) {
  Connection *connection = current->connection;
  if (connection->began != now)
    link_execute(current->link, current->problem, "SET riffle.began = '%s'",
                 timestamp_format(now).text);
  connection->began = now;
  connection->has_written = false;
  connection->wrapped = needs_wrapping(current, statement);
  if (connection->wrapped) {
    link_execute(current->link, current->problem, "BEGIN");
  } else if (statement->kind == STATEMENT_OTHER) {
    remember_the_past(current);
    if (current->step->role == STORE_ACTOR && !statement->is_local) drop_image(current);
  }
}

static void check_deferred(const ConnectionStep *current) {
  static const riffle_request PLAIN = {.op = RIFFLE_OP_EXEC};
  Backend *backend = &current->connection->backend;
  current->connection->committing = true;
  if (!mentions(current, MENTIONS_DEFERRAL)) return;
  backend_send(backend, "SET CONSTRAINTS ALL IMMEDIATE", &PLAIN);
  settle(current);
}

static bool shut_gates(const ConnectionStep *current, bool shut) {
  return gates_shut(current->shared->scratch, current->link, &current->connection->gates, shut,
                    current->problem);
}

static void prepare_gates(const ConnectionStep *current, const ServerStatement *statement) {
  Connection *connection = current->connection;
  connection->raised_isolation |= statement->raises_isolation;
  connection->stops = 0;
  const bool keeps_snapshot =
      connection->raised_isolation || current->shared->isolation != ISOLATION_READ_COMMITTED;
  shut_gates(current,
             gaps_note_statement(current->shared->gaps, current->step, statement, keeps_snapshot));
}

static void pass_gate(const ConnectionStep *current, const ServerStatement *statement) {
  Connection *connection = current->connection;
  if (++connection->stops == MAX_STOPS) {
    gaps_note_long_statement(current->shared->gaps, current->step, statement);
    shut_gates(current, false);
  }
  if (gates_turn(current->shared->scratch, current->link, &connection->gates, current->problem))
    settle(current);
}

static const char *sql_of(const ConnectionStep *current, const ServerStatement *statement) {
  const Scratch *scratch = current->shared->scratch;
  g_autofree char *sql = NULL;
  if (current->step->role == STORE_CHECK)
    sql = row_selection_new_in_key_order(current->shared->facts, statement->sql);
  else if (statement->names_roles)
    sql = server_roles_new_statement(scratch->roles, current->link, statement->sql);
  if (statement->locks_rows && current->connection->gates.shut)
    sql = gates_new_select(scratch, statement->sql);
  return sql ? riffle_string(current->shared->pool, sql)->text : statement->sql;
}

/* The statements of the setup take a tick only when they begin a transaction, as on the model. */
static void advance_clock(const ConnectionStep *current, const ServerStatement *statement) {
  const bool begins = !is_in_transaction(current->connection);
  if (!begins && current->step->role == STORE_SETUP) {
    if (mentions(current, MENTIONS_CLOCK))
      stand_ins_set_clock(current->shared->stand_ins,
                          current->step->now + time_tick(current->connection->began),
                          current->problem);
    return;
  }
  const riffle_time now = stand_ins_tick(current->shared->stand_ins, current->step);
  if (mentions(current, MENTIONS_CLOCK))
    stand_ins_set_clock(current->shared->stand_ins, now, current->problem);
  if (begins) begin_implicitly(current, statement, now);
}

static void send_statement(const ConnectionStep *current, const ServerStatement *statement) {
  Connection *connection = current->connection;
  if (connection->request.op == RIFFLE_OP_DESCRIBE) {
    connection->timeout = NULL;
    backend_send(&connection->backend, statement->sql, &connection->request);
    settle(current);
    return;
  }
  if (current->step->role == STORE_ACTOR) prepare_gates(current, statement);
  advance_clock(current, statement);
  connection->timeout = find_timeout(current, statement);
  if (statement->kind == STATEMENT_BEGIN || statement->kind == STATEMENT_ROLLBACK)
    connection->wrapped = false;
  if (statement->kind == STATEMENT_COMMIT &&
      PQtransactionStatus(current->link) == PQTRANS_INTRANS) {
    check_deferred(current);
    return;
  }
  backend_send(&connection->backend, sql_of(current, statement), &connection->request);
  settle(current);
}

/* The server's own detector takes about a second. */
static void await_victim(const ConnectionStep *current) {
  WaitGraph *wait_graph = &current->shared->wait_graph;
  wait_graph->detector_struck = true;
  while (wait_graph->waits[current->step->slot].deadlocked && !current->problem->message) {
    backends_await(wait_graph->backends, wait_graph->count, ALONE_MICROSECONDS);
    settle(current);
  }
}

static void interrupt(const ConnectionStep *current, const ServerStatement *statement) {
  Connection *connection = current->connection;
  WaitGraph *wait_graph = &current->shared->wait_graph;
  bool deadlocked = wait_graph->waits[current->step->slot].deadlocked;
  if (deadlocked && gaps_note_handler(current->shared->gaps, current->step, statement)) {
    await_victim(current);
    return;
  }
  if (wait_graph_cancel(wait_graph, current->step->slot, current->problem)) settle(current);
  if (g_strcmp0(riffle_as_string(connection->backend.answer.code, NULL), "57014") != 0) return;
  connection->backend.answer =
      deadlocked ? failure(current, "40P01", "deadlock detected")
                 : failure(current, connection->timeout->code, connection->timeout->message);
}

static void refuse_mistake(const ConnectionStep *current, const ServerStatement *statement) {
  const Backend *backend = &current->connection->backend;
  const char *code = backend->answer.code->text;
  const char *message = backend->answer.message->text;
  const bool is_syntax = g_str_equal(code, "42601");
  const bool in_script = current->connection->statements->count > 1;
  if (is_syntax ||
      (in_script && (current->step->role != STORE_ACTOR || backend_has_mistake(backend)))) {
    const int line = statement->line + (is_syntax ? backend_lines_before_error(backend) : 0);
    current->connection->answer.message =
        riffle_format(current->shared->pool, STORE_LINE_PREFIX "%s", line, message);
    message = current->connection->answer.message->text;
  }
  if (backend_has_mistake(backend))
    problem_set(current->problem, "%s (SQLSTATE %s)", message, code);
  else if (current->step->role == STORE_CHECK && g_str_equal(code, "25006"))
    problem_set(current->problem, "a check is read-only: %s", message);
  else if (current->step->role == STORE_CHECK && g_str_equal(code, "55P03"))
    problem_set(current->problem,
                "on a server, a check cannot read a table that an actor has locked");
}

/* Takes the answer that has landed. False if it is an error, which ends the call. */
static bool take_answer(const ConnectionStep *current, const ServerStatement *statement) {
  Connection *connection = current->connection;
  Backend *backend = &connection->backend;
  if (backend->flight == FLIGHT_NONE) return true;
  backend->flight = FLIGHT_NONE;
  if (backend->answer.code || !connection->committing) connection->answer = backend->answer;
  if (!backend->answer.code) {
    if (current->step->role == STORE_ACTOR && !connection->committing)
      gaps_note_result(current->shared->gaps, current->step, statement, backend->result);
    if (statement->kind == STATEMENT_WRITE &&
        g_ascii_strtoll(PQcmdTuples(backend->result), NULL, 10) > 0)
      connection->has_written = true;
    if (g_str_equal(PQcmdStatus(backend->result), "ROLLBACK")) connection->has_written = false;
    /* RESET ALL and DISCARD ALL put the clock back. */
    if (g_regex_match_simple("^(RESET|DISCARD)", PQcmdStatus(backend->result), 0, 0))
      connection->began = TIMESTAMP_MIN;
    return true;
  }
  refuse_mistake(current, statement);
  if (connection->wrapped || connection->committing)
    link_execute(current->link, current->problem, "ROLLBACK");
  return false;
}

static bool prepare_commit(const ConnectionStep *current) {
  const ServerContext *shared = current->shared;
  if (current->step->role == STORE_CHECK) return true;
  if (!server_roles_adopt(shared->scratch->roles, current->link, current->problem)) return false;
  if (shared->image && !image_note_commit(shared->image, current->link)) drop_image(current);
  remember_the_past(current);
  return true;
}

static bool commit(ConnectionStep *current, const ServerStatement *statement) {
  Connection *connection = current->connection;
  bool explicit = statement->kind == STATEMENT_COMMIT;
  connection->wrapped = connection->committing = connection->has_written = false;
  if (connection->fault == STORE_ABORT) {
    connection->answer =
        failure(current, "40001", "could not serialize access: the commit was aborted");
    link_execute(current->link, current->problem, "ROLLBACK");
    return false;
  }
  if (!prepare_commit(current)) return false;
  g_autoptr(PGresult) result = PQexec(current->link, explicit ? statement->sql : "COMMIT");
  current->committed = !result_error_code(result);
  if (explicit || !current->committed)
    connection->answer = marshal_answer(current->shared->marshal, connection->request.op, result);
  if (PQstatus(current->link) != CONNECTION_OK) result_succeeded(result, current->problem);
  if (!current->committed || connection->fault != STORE_LOST_REPLY) return current->committed;
  connection->answer =
      failure(current, "08006", "the connection was lost before the commit's reply came");
  link_execute(current->link, current->problem, "ROLLBACK; SELECT pg_advisory_unlock_all()");
  return false;
}

static bool pauses_before_commit(const ConnectionStep *current, const ServerStatement *statement) {
  if (!current->shared->gated || current->step->role != STORE_ACTOR) return false;
  return statement->kind == STATEMENT_WRITE || statement->locks_rows ||
         current->connection->gates.shut || current->connection->statements->count > 1 ||
         strcasestr(statement->sql, "advisory_xact");
}

typedef enum Advance { ADVANCE_WAITS, ADVANCE_DONE, ADVANCE_FAILED } Advance;

static Advance advance(ConnectionStep *current, const ServerStatement *statement) {
  Connection *connection = current->connection;
  const Backend *backend = &connection->backend;
  if (backend->flight == FLIGHT_NONE && !connection->committing)
    send_statement(current, statement);
  else if (backend_is_busy(backend) &&
           !current->shared->wait_graph.waits[current->step->slot].at_gate)
    interrupt(current, statement);
  else if (backend_is_busy(backend))
    pass_gate(current, statement);
  if (backend_is_busy(backend)) return ADVANCE_WAITS;
  if (!take_answer(current, statement)) return ADVANCE_FAILED;
  if (connection->wrapped && !connection->committing &&
      connection->position + 1 == connection->statements->count) {
    check_deferred(current);
    if (backend_is_busy(backend)) return ADVANCE_WAITS;
    if (!take_answer(current, statement)) return ADVANCE_FAILED;
    if (pauses_before_commit(current, statement)) {
      gaps_note_pause_before_commit(current->shared->gaps, current->step, statement);
      return ADVANCE_WAITS;
    }
  }
  if (connection->committing) return commit(current, statement) ? ADVANCE_DONE : ADVANCE_FAILED;
  current->committed = statement->kind == STATEMENT_OTHER && !is_in_transaction(connection);
  return ADVANCE_DONE;
}

/* Calls -------------------------------------------------------------------------------------- */

static void note_history(const ConnectionStep *current) {
  Connection *connection = current->connection;
  riffle_pool *pool = current->shared->pool;
  const void *const parts[] = {current->step->actor, connection->request.target,
                               value_without_ticks(pool, connection->request.argument),
                               value_without_ticks(pool, connection->answer.value),
                               connection->answer.code};
  current->shared->history -= connection->history;
  connection->history = XXH3_64bits_withSeed(parts, sizeof parts, connection->history);
  current->shared->history += connection->history;
}

static void note_contender(const ConnectionStep *current) {
  const Connection *connection = current->connection;
  const void *const parts[] = {
      current->step->actor, connection->request.target,
      value_without_ticks(current->shared->pool, connection->request.argument)};
  const uint64_t progress = connection->position * MAX_STOPS + (uint64_t)connection->stops;
  current->shared->contenders[current->step->slot] =
      XXH3_64bits_withSeed(parts, sizeof parts, connection->history + progress);
}

static void end_call(const ConnectionStep *current) {
  Connection *connection = current->connection;
  connection->statements = NULL;
  connection->position = 0;
  connection->fault = STORE_NO_FAULT;
  connection->wrapped = connection->committing = false;
  if (current->step->role == STORE_ACTOR) note_history(current);
  if (is_in_transaction(connection) || !mentions(current, MENTIONS_ADVISORY_LOCKS)) return;
  g_autoptr(PGresult) locks = link_query_new(
      current->shared->scratch->control, current->problem,
      "SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = %d", PQbackendPID(current->link));
  connection->holds_advisory_lock = PQntuples(locks) > 0;
}

StoreSuccessor connection_step(Connection *connection, ServerContext *shared, const StoreStep *step,
                               const Statements *statements) {
  ConnectionStep current = {connection, shared, step, step->problem, connection->backend.link,
                            false};
  if (!connection->statements) {
    connection->statements = statements;
    connection->request = *step->request;
    connection->answer = (riffle_answer){0};
    if (step->request->op == RIFFLE_OP_QUERY)
      connection->answer.value = riffle_list(shared->pool, NULL, 0);
    if (step->request->op == RIFFLE_OP_EXEC)
      connection->answer.value = riffle_integer(shared->pool, 0);
  }
  if (step->fault) connection->fault = step->fault;
  if (step->role == STORE_ACTOR) note_contender(&current);
  Advance result = statements->count ? advance(&current, &statements->items[connection->position])
                                     : ADVANCE_DONE;
  bool answered = result == ADVANCE_FAILED ||
                  (result == ADVANCE_DONE && ++connection->position >= statements->count);
  if (result != ADVANCE_WAITS) settle(&current);
  if (answered) end_call(&current);
  return (StoreSuccessor){.answered = answered,
                          .answer = answered ? connection->answer : (riffle_answer){0},
                          .committed = current.committed};
}

StoreSuccessor connection_close(Connection *connection, ServerContext *shared,
                                const StoreStep *step) {
  ConnectionStep current = {connection, shared, step, step->problem, connection->backend.link,
                            false};
  link_execute(current.link, current.problem, "ROLLBACK; SELECT pg_advisory_unlock_all()");
  connection->holds_advisory_lock = false;
  settle(&current);
  return (StoreSuccessor){.answered = true};
}
