#include "sim/actors/firestore_wire/actor.h"

#include "sim/actors/firestore_wire/port.h"
#include "sim/actors/firestore_wire/settings.h"
#include "sim/base/value_order.h"

typedef struct FirestoreWire {
  ApiService service;
  Problem *problem;
  GPtrArray *sockets;
  const riffle_value *database; /* the first that the program has named */
  Lane *connections[WIRE_MAX_CONNECTIONS];
} FirestoreWire;

static WireServer *wire_open(riffle_pool *pool, Problem *problem) {
  FirestoreWire *wire = g_new(FirestoreWire, 1);
  *wire = (FirestoreWire){.service = {.pool = pool, .lacks = problem, .foresees_retries = true},
                          .problem = problem,
                          .sockets = g_ptr_array_new_with_free_func((GDestroyNotify)port_drop)};
  service_open(&wire->service);
  return (WireServer *)wire;
}

static void wire_free(WireServer *server) {
  FirestoreWire *wire = (FirestoreWire *)server;
  g_ptr_array_unref(wire->sockets);
  service_close(&wire->service);
  g_free(wire);
}

static void settle(FirestoreWire *wire) {
  for (bool again = true; again;) {
    for (size_t i = 0; i < WIRE_MAX_CONNECTIONS; i++) {
      if (wire->connections[i] && lane_is_spent(wire->connections[i])) wire->connections[i] = NULL;
    }
    service_settle(&wire->service);
    again = false;
    for (guint i = 0; i < wire->sockets->len; i++) again |= port_flush(wire->sockets->pdata[i]);
  }
}

static void wire_receive(WireServer *server, WireSocket *socket) {
  FirestoreWire *wire = (FirestoreWire *)server;
  if (!g_ptr_array_find(wire->sockets, socket, NULL)) g_ptr_array_add(wire->sockets, socket);
  port_receive(&wire->service, socket);
  settle(wire);
}

static const riffle_value *content_of(riffle_pool *pool, const Lane *lane) {
  const riffle_request *request = lane_request(lane);
  return RIFFLE_LIST_OF(pool, riffle_boolean(lane_is_listening(lane)),
                        riffle_boolean(!request->transactional), riffle_integer(pool, request->op),
                        request->target, request->argument, request->auth);
}

static int compare_lanes(const void *a, const void *b, void *pool) {
  return value_order(content_of(pool, *(Lane *const *)a), content_of(pool, *(Lane *const *)b));
}

/* Gives the lowest free connections to the lanes that have none, in the order of their requests. */
static void connect_lanes(FirestoreWire *wire) {
  g_autoptr(GPtrArray) newcomers = g_ptr_array_new();
  const GPtrArray *lanes = wire->service.lanes;
  for (guint i = 0; i < lanes->len; i++) {
    Lane *lane = lanes->pdata[i];
    if (!wire->database) wire->database = lane->database;
    if (lane->database != wire->database)
      problem_set(wire->problem, "the program uses both %s and %s, but a scenario has one database",
                  wire->database->text, lane->database->text);
    if (lane_request(lane) && !lane->use.connected) g_ptr_array_add(newcomers, lane);
  }
  g_ptr_array_sort_with_data(newcomers, compare_lanes, wire->service.pool);
  guint next = 0;
  for (size_t i = 0; i < WIRE_MAX_CONNECTIONS && next < newcomers->len; i++) {
    if (wire->connections[i]) continue;
    wire->connections[i] = newcomers->pdata[next++];
    wire->connections[i]->use.connected = true;
  }
  if (next < newcomers->len)
    problem_set(wire->problem, "the program has over %d calls and transactions under way at once",
                WIRE_MAX_CONNECTIONS);
}

static void wire_calls(WireServer *server, WireCalls *calls) {
  FirestoreWire *wire = (FirestoreWire *)server;
  connect_lanes(wire);
  bool listens = false;
  bool asks = false;
  for (size_t i = 0; i < WIRE_MAX_CONNECTIONS; i++) {
    const Lane *lane = wire->connections[i];
    if (!lane) continue;
    calls->requests[i] = lane_request(lane);
    calls->has_idle_transaction |= !calls->requests[i] && !lane->read_only;
    listens |= lane_is_listening(lane);
    asks |= calls->requests[i] && !lane_is_listening(lane);
  }
  calls->only_listens = listens && !asks;
}

static void wire_answer(WireServer *server, size_t connection, const riffle_answer *answer,
                        riffle_time now) {
  FirestoreWire *wire = (FirestoreWire *)server;
  g_assert(connection < WIRE_MAX_CONNECTIONS && wire->connections[connection]);
  wire->service.now = now;
  lane_answer(&wire->service, wire->connections[connection], *answer);
  settle(wire);
}

const WireMethods FIRESTORE_WIRE = {
    .environment = (const char *const[]){FIRESTORE_SETTINGS(WIRE_HOST ":" WIRE_PORT), NULL},
    .open = wire_open,
    .free = wire_free,
    .receive = wire_receive,
    .calls = wire_calls,
    .answer = wire_answer};
