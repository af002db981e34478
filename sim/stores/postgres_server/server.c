/*
 * The shared state only counts commits, and a session only says that its connection holds
 * something. A check that is given an older count reads the historian's snapshot.
 */
#include "sim/stores/postgres_server/server.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres_server/gates.h"
#include "sim/stores/postgres_server/visitor.h"

#include <string.h>

#define NO_TIMEOUTS "-c riffle.lock_timeout=0 -c riffle.statement_timeout=0"
#define CHECK_SETTINGS NO_TIMEOUTS " -c default_transaction_read_only=on -c lock_timeout=1s"

typedef struct Server {
  Store store;
  PostgresOptions options;
  Site site;
  Visitor actors[STORE_MAX_SESSIONS];
  Visitor setup, checker, historian;
  int64_t commits;
  bool lacks_gates; /* on this schedule's tables */
} Server;

static const void *newest(const Server *server) {
  return pool_blob(server->site.pool, &server->commits, sizeof server->commits);
}

static bool server_start(Store *store, const void **shared, Problem *problem) {
  Server *server = (Server *)store;
  Site *site = &server->site;
  for (size_t slot = 0; slot < site->crowd.count; slot++) {
    visitor_reset(&server->actors[slot], site);
    site->crowd.waits[slot] = (Wait){0};
  }
  Visitor *const others[] = {&server->setup, &server->checker, &server->historian};
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++) visitor_reset(others[i], site);
  if (store->looks_back && !visitor_arrive(&server->historian, site, CHECK_SETTINGS, problem))
    return false;
  site->historian = server->historian.backend.link;
  site->history = 0;
  races_restart(site->races);
  server->commits = 0;
  server->lacks_gates = site->gated;
  *shared = newest(server);
  return scratch_wipe(site->scratch, problem);
}

static Visitor *visitor_for(Server *server, const StoreStep *step) {
  static const char *const LEVELS[] = {[ISOLATION_READ_COMMITTED] = "read\\ committed",
                                       [ISOLATION_REPEATABLE_READ] = "repeatable\\ read",
                                       [ISOLATION_SERIALIZABLE] = "serializable"};
  Visitor *visitor = &server->actors[step->slot];
  if (step->role == STORE_SETUP) visitor = &server->setup;
  if (step->role == STORE_CHECK)
    visitor = step->state.shared == newest(server) ? &server->checker : &server->historian;
  g_autofree char *settings = g_strdup_printf(
      "%s -c default_transaction_isolation=%s",
      step->role == STORE_CHECK ? CHECK_SETTINGS : NO_TIMEOUTS,
      LEVELS[step->role == STORE_ACTOR ? server->options.isolation : ISOLATION_READ_COMMITTED]);
  Crowd *crowd = &server->site.crowd;
  for (; crowd->count < step->state.count; crowd->count++)
    crowd->backends[crowd->count] = &server->actors[crowd->count].backend;
  return visitor_arrive(visitor, &server->site, settings, step->problem) ? visitor : NULL;
}

/* The snapshot outlasts the check's own transactions, and keeps no lock between its calls. */
static StoreSuccessor look_back(Server *server, const StoreStep *step, const Orders *orders) {
  static const Orders NOTHING = {0};
  bool reads = true;
  for (size_t i = 0; i < orders->count; i++)
    reads &= orders->items[i].kind <= ORDER_WRITE || orders->items[i].kind == ORDER_OTHER;
  StoreSuccessor successor =
      visitor_step(&server->historian, &server->site, step, reads ? orders : &NOTHING);
  if (successor.answered) dial_tell(server->site.historian, step->problem, "ROLLBACK TO past");
  return successor;
}

static bool can_move(const Visitor *visitor, const Wait *wait) {
  return !backend_is_busy(&visitor->backend) || visitor->timeout || wait->deadlocked ||
         wait->at_gate;
}

static bool make_move(Server *server, Visitor *visitor, const StoreStep *step,
                      StoreSuccessor *successor) {
  Site *site = &server->site;
  if (step->request->op == RIFFLE_OP_CLOSE) {
    *successor = visitor_leave(visitor, site, step);
    return true;
  }
  const Orders *orders = order_book_translate(site->book, step->request->target, step->problem);
  if (!orders || (step->fault && !visitor_may_commit(visitor, orders))) return false;
  if (orders->count > 1 && step->request->argument)
    return problem_set(step->problem, "a call with parameters takes one statement, not %zu",
                       orders->count);
  if (!can_move(visitor, &site->crowd.waits[step->slot])) return false;
  if (step->role == STORE_ACTOR) {
    races_follow(site->races, step->slot);
    if (server->lacks_gates) gates_fit(site->scratch, step->problem);
    server->lacks_gates = false;
  }
  scratch_set_clock(site->scratch, step->now, step->problem);
  *successor = visitor == &server->historian ? look_back(server, step, orders)
                                             : visitor_step(visitor, site, step, orders);
  return true;
}

static void server_step(Store *store, StoreStep *step) {
  Server *server = (Server *)store;
  Visitor *visitor = visitor_for(server, step);
  StoreSuccessor successor = {0};
  if (!visitor || !make_move(server, visitor, step, &successor) || step->problem->message) return;
  bool is_check = step->role == STORE_CHECK;
  server->commits += successor.committed && !is_check;
  const void *sessions[STORE_MAX_SESSIONS];
  memcpy(sessions, step->state.sessions, step->state.count * sizeof *sessions);
  bool idle = visitor == &server->historian || visitor_is_idle(visitor);
  sessions[step->slot] = idle ? NULL : pool_blob(server->site.pool, "", 1);
  successor.state =
      (StoreState){is_check ? step->state.shared : newest(server), sessions, step->state.count};
  step->yield(step, &successor);
}

static StorePhase server_phase(Store *store, G_GNUC_UNUSED StoreState state, size_t slot) {
  const Server *server = (Server *)store;
  const Visitor *visitor = &server->actors[slot];
  const Wait *wait = &server->site.crowd.waits[slot];
  if (!visitor->orders) return STORE_BETWEEN_CALLS;
  if (visitor->backend.flight == FLIGHT_LANDED || wait->deadlocked) return STORE_URGENT;
  return can_move(visitor, wait) ? STORE_READY : STORE_IN_FLIGHT;
}

static bool server_invisible(Store *store, const void *session, const riffle_request *request) {
  g_auto(Problem) later = {0};
  const Orders *orders =
      session ? NULL : order_book_translate(((Server *)store)->site.book, request->target, &later);
  return orders && orders->count == 1 && orders->items->kind > ORDER_WRITE &&
         orders->items->kind != ORDER_OTHER;
}

static void server_blockers(Store *store, StoreState state, size_t slot,
                            G_GNUC_UNUSED const riffle_request *request, bool *blockers) {
  memcpy(blockers, ((Server *)store)->site.crowd.waits[slot].blockers, state.count);
}

static void server_assumptions(Store *store, GPtrArray *sentences) {
  const Site *site = &((Server *)store)->site;
  if (!site->gated) g_ptr_array_add(sentences, "statements are atomic");
  g_ptr_array_add(sentences, "the server plans each statement as it did for these few rows");
  if (races_could_hide(site->races))
    g_ptr_array_add(sentences, "waiters that are woken together, and do not then wait for each "
                               "other, are independent");
  if (order_book_mentions(site->book, MENTIONS_TIMEOUTS))
    g_ptr_array_add(sentences, "a timeout strikes only a statement that waits for a lock");
}

static const char *server_gap(Store *store) {
  const Server *server = (Server *)store;
  if (server->site.gated)
    return "a server can switch actors at only some of the points that granularity = \"row\" asks "
           "for";
  if (server->site.crowd.detector_struck)
    return "the server picked a deadlock's victim before riffle could try the others";
  if (races_are_explored(server->site.races)) return NULL;
  return "when waiters are woken together the server picks the winner, and not every winner was "
         "seen";
}

static void server_free(Store *store) {
  Server *server = (Server *)store;
  for (size_t slot = 0; slot < server->site.crowd.count; slot++)
    visitor_clear(&server->actors[slot]);
  visitor_clear(&server->setup);
  visitor_clear(&server->checker);
  visitor_clear(&server->historian);
  races_free(server->site.races);
  marshal_free(server->site.marshal);
  order_book_free(server->site.book);
  scratch_free(server->site.scratch);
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
  server->site = (Site){.pool = pool,
                        .gated = options->row_granularity,
                        .book = order_book_new(scratch),
                        .marshal = marshal_new(pool, scratch->control),
                        .races = races_new(),
                        .crowd.control = scratch->control};
  server->site.scratch = g_steal_pointer(&scratch);
  return &server->store;
}
