/* Which session has which connection of the store, and which of their calls are offered. */
#include "sim/actors/postgres_wire/postgres_wire.h"

#include "sim/actors/postgres_wire/session.h"
#include "sim/base/value_order.h"

struct WireServer {
  riffle_pool *pool;
  Problem *problem;
  GPtrArray *sessions;
  GPtrArray *unnumbered; /* the sessions that have not yet called the store */
  WireSession *connections[WIRE_MAX_CONNECTIONS];
};

static const riffle_request CLOSE = {.op = RIFFLE_OP_CLOSE};

static WireServer *wire_open(riffle_pool *pool, Problem *problem) {
  WireServer *wire = g_new(WireServer, 1);
  *wire =
      (WireServer){.pool = pool,
                   .problem = problem,
                   .sessions = g_ptr_array_new_with_free_func((GDestroyNotify)wire_session_free),
                   .unnumbered = g_ptr_array_new()};
  return wire;
}

static void wire_free(WireServer *wire) {
  g_ptr_array_unref(wire->sessions);
  g_ptr_array_unref(wire->unnumbered);
  g_free(wire);
}

static void wire_receive(WireServer *wire, WireSocket *socket) {
  if (!socket->state) {
    socket->state = wire_session_new(wire->pool, socket, wire->problem);
    g_ptr_array_add(wire->sessions, socket->state);
    g_ptr_array_add(wire->unnumbered, socket->state);
  }
  wire_session_advance(socket->state);
}

static bool calls_before(const WireSession *a, const WireSession *b) {
  const riffle_request *x = &a->request;
  const riffle_request *y = &b->request;
  if (x->target != y->target) return value_compare(x->target, y->target) < 0;
  return y->argument && (!x->argument || value_compare(x->argument, y->argument) < 0);
}

/* Threads connect in any order, so the sessions go by the content of their first calls. */
static WireSession *first_unnumbered(const WireServer *wire) {
  WireSession *first = NULL;
  for (guint i = 0; i < wire->unnumbered->len; i++) {
    WireSession *session = wire->unnumbered->pdata[i];
    if (session->purpose && (!first || calls_before(session, first))) first = session;
  }
  return first;
}

/* Numbers the sessions that need it. Returns a connection that must be closed first, or -1. */
static int number_sessions(WireServer *wire) {
  for (WireSession *session; (session = first_unnumbered(wire));) {
    int number = 0;
    while (number < WIRE_MAX_CONNECTIONS && wire->connections[number] &&
           !wire->connections[number]->has_ended)
      number++;
    if (number == WIRE_MAX_CONNECTIONS) {
      problem_set(wire->problem, "it uses more than %d connections at once", WIRE_MAX_CONNECTIONS);
      break;
    }
    if (wire->connections[number]) return number;
    wire->connections[number] = session;
    g_ptr_array_remove(wire->unnumbered, session);
  }
  return -1;
}

/*
 * A call that reads and writes no data is offered alone, since each order of the answers costs a
 * run. So is the closing of a connection that holds nothing, once its number is needed.
 */
static void wire_calls(WireServer *wire, WireCalls *calls) {
  const int reused = number_sessions(wire);
  if (reused >= 0) {
    calls->requests[reused] = &CLOSE;
    return;
  }
  for (size_t i = 0; i < WIRE_MAX_CONNECTIONS; i++) {
    const WireSession *session = wire->connections[i];
    if (!session) continue;
    if (session->purpose == CALL_SETTING || session->purpose == CALL_DESCRIBE ||
        session->purpose == CALL_BEGIN) {
      *calls = (WireCalls){0};
      calls->requests[i] = &session->request;
      return;
    }
    const bool holds = session->status != BLOCK_NONE || session->may_hold_locks;
    if (session->purpose)
      calls->requests[i] = &session->request;
    else if (session->has_ended && holds)
      calls->requests[i] = &CLOSE;
    else
      calls->has_idle_transaction |= holds;
  }
}

static void wire_answer(WireServer *wire, size_t connection, const riffle_answer *answer,
                        G_GNUC_UNUSED riffle_time now) {
  WireSession *session = wire->connections[connection];
  if (session->has_ended) {
    wire->connections[connection] = NULL;
    return;
  }
  session_take_answer(session, answer);
  wire_session_advance(session);
}

static const char *const ENVIRONMENT[] = {"DATABASE_URL=postgresql://postgres@" WIRE_HOST
                                          ":" WIRE_PORT "/postgres",
                                          "PGHOST=" WIRE_HOST,
                                          "PGPORT=" WIRE_PORT,
                                          "PGUSER=postgres",
                                          "PGDATABASE=postgres",
                                          NULL};

const WireMethods POSTGRES_WIRE = {.environment = ENVIRONMENT,
                                   .open = wire_open,
                                   .free = wire_free,
                                   .receive = wire_receive,
                                   .calls = wire_calls,
                                   .answer = wire_answer};
