#include "sim/stores/postgres_server/visitor.h"

#include "sim/base/timestamp.h"
#include "sim/stores/postgres_server/gates.h"

#include <string.h>
#include <xxhash.h>

enum { ALONE_MICROSECONDS = 100000 };

struct Timeout {
  const char *setting;
  const char *code;
  const char *message;
};

/* One step of one visitor. */
typedef struct Visit {
  Visitor *visitor;
  Site *site;
  const StoreStep *step;
  Problem *problem;
  PGconn *link;
  bool committed;
} Visit;

bool visitor_arrive(Visitor *visitor, const Site *site, const char *settings, Problem *problem) {
  if (visitor->backend.link) return true;
  *visitor = (Visitor){.backend = {.link = scratch_dial_new(site->scratch, settings, problem),
                                   .marshal = site->marshal},
                       .began = TIMESTAMP_SCENARIO_START};
  return visitor->backend.link;
}

static bool is_in_transaction(const Visitor *visitor) {
  return PQtransactionStatus(visitor->backend.link) != PQTRANS_IDLE;
}

static bool discard_all(const Visitor *visitor) {
  g_auto(Problem) ignored = {0};
  PGconn *link = visitor->backend.link;
  return (!is_in_transaction(visitor) || dial_tell(link, &ignored, "ROLLBACK")) &&
         dial_tell(link, &ignored, "DISCARD ALL");
}

void visitor_reset(Visitor *visitor, const Site *site) {
  PGconn *link = visitor->backend.link;
  /* DISCARD ALL leaves an application's own setting empty, where it was missing before. */
  if (link && (backend_is_busy(&visitor->backend) ||
               order_book_mentions(site->book, MENTIONS_OWN_SETTINGS) || !discard_all(visitor)))
    scratch_hang_up(site->scratch, g_steal_pointer(&link));
  PQclear(visitor->backend.result);
  *visitor = (Visitor){.backend = {.link = link, .marshal = site->marshal},
                       .began = TIMESTAMP_SCENARIO_START};
}

void visitor_clear(Visitor *visitor) {
  PQclear(visitor->backend.result);
  PQfinish(visitor->backend.link);
}

bool visitor_is_idle(const Visitor *visitor) {
  return !visitor->orders && !is_in_transaction(visitor) && !visitor->holds_advisory_lock;
}

static bool writes(const Orders *orders) {
  for (size_t i = 0; i < orders->count; i++) {
    if (orders->items[i].kind == ORDER_WRITE) return true;
  }
  return false;
}

bool visitor_may_commit(const Visitor *visitor, const Orders *orders) {
  if (orders->count == 0 || visitor->fault || backend_is_busy(&visitor->backend)) return false;
  if (orders->items[visitor->position].kind == ORDER_COMMIT)
    return PQtransactionStatus(visitor->backend.link) == PQTRANS_INTRANS;
  return visitor->position + 1 == orders->count && writes(orders) &&
         (visitor->wrapped || !is_in_transaction(visitor));
}

/* Statements --------------------------------------------------------------------------------- */

static void settle(const Visit *visit) {
  Site *site = visit->site;
  Backend *backend = &visit->visitor->backend;
  if (visit->step->role != STORE_ACTOR) {
    for (; backend_is_busy(backend); backend_receive(backend))
      backends_await(&backend, 1, ALONE_MICROSECONDS);
    return;
  }
  g_autofree Wait *before = g_memdup2(site->crowd.waits, site->crowd.count * sizeof *before);
  if (crowd_settle(&site->crowd, visit->problem))
    races_note(site->races, &site->crowd, before,
               site->history * STORE_MAX_SESSIONS + visit->step->slot, visit->problem);
}

static riffle_answer failure(const Visit *visit, const char *code, const char *message) {
  riffle_pool *pool = visit->site->pool;
  return (riffle_answer){NULL, riffle_string(pool, code), riffle_string(pool, message)};
}

static const Timeout *find_timeout(const Visit *visit) {
  static const Timeout TIMEOUTS[] = {
      {"lock_timeout", "55P03", "canceling statement due to lock timeout"},
      {"statement_timeout", "57014", "canceling statement due to statement timeout"}};
  if (!order_book_mentions(visit->site->book, MENTIONS_TIMEOUTS) ||
      PQtransactionStatus(visit->link) == PQTRANS_INERROR)
    return NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(TIMEOUTS); i++) {
    g_autoptr(PGresult) shown =
        dial_ask_new(visit->link, visit->problem, "SHOW riffle.%s", TIMEOUTS[i].setting);
    if (shown && g_ascii_strtod(PQgetvalue(shown, 0, 0), NULL) != 0) return &TIMEOUTS[i];
  }
  return NULL;
}

static void remember_the_past(const Visit *visit) {
  if (visit->step->role == STORE_ACTOR && visit->site->historian)
    dial_tell(visit->site->historian, visit->problem,
              "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; SAVEPOINT past");
}

/* Only a script, or a statement that could not tell the difference, is wrapped. */
static void begin_implicitly(const Visit *visit, const Order *order) {
  Visitor *visitor = visit->visitor;
  if (visitor->began != visit->step->now)
    dial_tell(visit->link, visit->problem, "SET riffle.began = '%s'",
              timestamp_format(visit->step->now).text);
  visitor->began = visit->step->now;
  visitor->wrapped = order->kind <= ORDER_WRITE
                         ? visit->step->role == STORE_ACTOR || visitor->orders->count > 1
                         : order->kind == ORDER_OTHER && visitor->orders->count > 1;
  if (visitor->wrapped)
    dial_tell(visit->link, visit->problem, "BEGIN");
  else if (order->kind == ORDER_OTHER)
    remember_the_past(visit);
}

static void check_deferred(const Visit *visit) {
  static const riffle_request PLAIN = {.op = RIFFLE_OP_EXEC};
  Backend *backend = &visit->visitor->backend;
  visit->visitor->committing = true;
  if (!order_book_mentions(visit->site->book, MENTIONS_DEFERRAL)) return;
  backend_send(backend, "SET CONSTRAINTS ALL IMMEDIATE", &PLAIN);
  settle(visit);
}

static bool is_gated(const Visit *visit) {
  return visit->site->gated && visit->step->role == STORE_ACTOR;
}

static bool turn_gate(const Visit *visit) {
  return gates_shut(visit->site->scratch, visit->link, &visit->visitor->gate_turns, visit->problem);
}

static const char *sql_of(const Visit *visit, const Order *order) {
  if (!is_gated(visit) || !order->locks_rows) return order->sql;
  g_autofree char *sql = gates_new_select(visit->site->scratch, order->sql);
  return riffle_string(visit->site->pool, sql)->text;
}

static void send_order(const Visit *visit, const Order *order) {
  Visitor *visitor = visit->visitor;
  if (is_gated(visit) && !visitor->gate_turns) turn_gate(visit);
  if (!is_in_transaction(visitor)) begin_implicitly(visit, order);
  visitor->timeout = find_timeout(visit);
  if (order->kind == ORDER_BEGIN || order->kind == ORDER_ROLLBACK) visitor->wrapped = false;
  if (order->kind == ORDER_COMMIT && PQtransactionStatus(visit->link) == PQTRANS_INTRANS) {
    check_deferred(visit);
    return;
  }
  backend_send(&visitor->backend, sql_of(visit, order), &visitor->request);
  settle(visit);
}

static void interrupt(const Visit *visit) {
  Visitor *visitor = visit->visitor;
  Crowd *crowd = &visit->site->crowd;
  bool deadlocked = crowd->waits[visit->step->slot].deadlocked;
  if (crowd_cancel(crowd, visit->step->slot, visit->problem)) settle(visit);
  if (g_strcmp0(riffle_as_string(visitor->backend.answer.code, NULL), "57014") != 0) return;
  visitor->backend.answer = deadlocked
                                ? failure(visit, "40P01", "deadlock detected")
                                : failure(visit, visitor->timeout->code, visitor->timeout->message);
}

static void refuse_mistake(const Visit *visit, const Order *order) {
  const Backend *backend = &visit->visitor->backend;
  const char *code = backend->answer.code->text;
  const char *message = backend->answer.message->text;
  if (order->line && (visit->step->role != STORE_ACTOR || backend_has_mistake(backend))) {
    visit->visitor->answer.message =
        riffle_format(visit->site->pool, STORE_LINE_PREFIX "%s", order->line, message);
    message = visit->visitor->answer.message->text;
  }
  if (backend_has_mistake(backend))
    problem_set(visit->problem, "%s (SQLSTATE %s)", message, code);
  else if (visit->step->role == STORE_CHECK && g_str_equal(code, "25006"))
    problem_set(visit->problem, "a check is read-only: %s", message);
  else if (visit->step->role == STORE_CHECK && g_str_equal(code, "55P03"))
    problem_set(visit->problem,
                "on a server, a check cannot read a table that an actor has locked");
}

/* Takes the answer that has landed. False if it is an error, which ends the call. */
static bool take_answer(const Visit *visit, const Order *order) {
  Visitor *visitor = visit->visitor;
  Backend *backend = &visitor->backend;
  if (backend->flight == FLIGHT_NONE) return true;
  backend->flight = FLIGHT_NONE;
  if (backend->answer.code || !visitor->committing) visitor->answer = backend->answer;
  if (!backend->answer.code) {
    /* RESET ALL and DISCARD ALL put the clock back. */
    if (g_regex_match_simple("^(RESET|DISCARD)", PQcmdStatus(backend->result), 0, 0))
      visitor->began = TIMESTAMP_MIN;
    return true;
  }
  refuse_mistake(visit, order);
  if (visitor->wrapped || visitor->committing) dial_tell(visit->link, visit->problem, "ROLLBACK");
  return false;
}

static bool commit(Visit *visit, const Order *order) {
  Visitor *visitor = visit->visitor;
  bool explicit = order->kind == ORDER_COMMIT;
  visitor->wrapped = visitor->committing = false;
  if (visitor->fault == STORE_ABORT) {
    visitor->answer = failure(visit, "40001", "could not serialize access: the commit was aborted");
    dial_tell(visit->link, visit->problem, "ROLLBACK");
    return false;
  }
  remember_the_past(visit);
  g_autoptr(PGresult) result = PQexec(visit->link, explicit ? order->sql : "COMMIT");
  visit->committed = !dial_error_code(result);
  if (explicit || !visit->committed)
    visitor->answer = marshal_answer(visit->site->marshal, visitor->request.op, result);
  if (PQstatus(visit->link) != CONNECTION_OK) dial_succeeded(result, visit->problem);
  if (!visit->committed || visitor->fault != STORE_LOST_REPLY) return visit->committed;
  visitor->answer =
      failure(visit, "08006", "the connection was lost before the commit's reply came");
  dial_tell(visit->link, visit->problem, "ROLLBACK; SELECT pg_advisory_unlock_all()");
  return false;
}

typedef enum Advance { ADVANCE_WAITS, ADVANCE_DONE, ADVANCE_FAILED } Advance;

static Advance advance(Visit *visit, const Order *order) {
  Visitor *visitor = visit->visitor;
  const Backend *backend = &visitor->backend;
  if (backend->flight == FLIGHT_NONE && !visitor->committing)
    send_order(visit, order);
  else if (backend_is_busy(backend) && !visit->site->crowd.waits[visit->step->slot].at_gate)
    interrupt(visit);
  else if (backend_is_busy(backend) && turn_gate(visit))
    settle(visit);
  if (backend_is_busy(backend)) return ADVANCE_WAITS;
  if (!take_answer(visit, order)) return ADVANCE_FAILED;
  if (visitor->wrapped && !visitor->committing && visitor->position + 1 == visitor->orders->count) {
    check_deferred(visit);
    if (backend_is_busy(backend)) return ADVANCE_WAITS;
    if (!take_answer(visit, order)) return ADVANCE_FAILED;
    if (is_gated(visit) && (order->kind == ORDER_WRITE || order->locks_rows)) return ADVANCE_WAITS;
  }
  if (visitor->committing) return commit(visit, order) ? ADVANCE_DONE : ADVANCE_FAILED;
  visit->committed = order->kind == ORDER_OTHER && !is_in_transaction(visitor);
  return ADVANCE_DONE;
}

/* Calls -------------------------------------------------------------------------------------- */

static void note_history(const Visit *visit) {
  Visitor *visitor = visit->visitor;
  const void *const parts[] = {visitor, visitor->request.target, visitor->request.argument,
                               visitor->answer.value, visitor->answer.code};
  visit->site->history -= visitor->history;
  visitor->history = XXH3_64bits_withSeed(parts, sizeof parts, visitor->history);
  visit->site->history += visitor->history;
}

static void end_call(const Visit *visit) {
  Visitor *visitor = visit->visitor;
  visitor->orders = NULL;
  visitor->position = 0;
  visitor->fault = STORE_NO_FAULT;
  visitor->wrapped = visitor->committing = false;
  if (visit->step->role == STORE_ACTOR) note_history(visit);
  if (is_in_transaction(visitor) ||
      !order_book_mentions(visit->site->book, MENTIONS_ADVISORY_LOCKS))
    return;
  g_autoptr(PGresult) locks = dial_ask_new(
      visit->site->scratch->control, visit->problem,
      "SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = %d", PQbackendPID(visit->link));
  visitor->holds_advisory_lock = PQntuples(locks) > 0;
}

StoreSuccessor visitor_step(Visitor *visitor, Site *site, const StoreStep *step,
                            const Orders *orders) {
  Visit visit = {visitor, site, step, step->problem, visitor->backend.link, false};
  if (!visitor->orders) {
    visitor->orders = orders;
    visitor->request = *step->request;
    visitor->answer = (riffle_answer){.value = step->request->op == RIFFLE_OP_QUERY
                                                   ? riffle_list(site->pool, NULL, 0)
                                                   : riffle_integer(site->pool, 0)};
  }
  if (step->fault) visitor->fault = step->fault;
  Advance result =
      orders->count ? advance(&visit, &orders->items[visitor->position]) : ADVANCE_DONE;
  bool answered =
      result == ADVANCE_FAILED || (result == ADVANCE_DONE && ++visitor->position >= orders->count);
  if (result != ADVANCE_WAITS) settle(&visit);
  if (answered) end_call(&visit);
  return (StoreSuccessor){.answered = answered,
                          .answer = answered ? visitor->answer : (riffle_answer){0},
                          .committed = visit.committed};
}

StoreSuccessor visitor_leave(Visitor *visitor, Site *site, const StoreStep *step) {
  Visit visit = {visitor, site, step, step->problem, visitor->backend.link, false};
  dial_tell(visit.link, visit.problem, "ROLLBACK; SELECT pg_advisory_unlock_all()");
  visitor->holds_advisory_lock = false;
  settle(&visit);
  return (StoreSuccessor){.answered = true};
}
