#include "sim/stores/postgres_server/wait_graph.h"

#include <string.h>

/* Most statements land before the first look. */
enum { FIRST_MICROSECONDS = 500, LONGEST_MICROSECONDS = 20000 };

#define LOCK_OF(row)                                                                               \
  "(" row ".locktype, " row ".database, " row ".relation, " row ".page, " row ".tuple, " row       \
  ".virtualxid, " row ".transactionid, " row ".classid, " row ".objid, " row ".objsubid)::text"

/* A row for each waiter and blocker. %s is a list of processes. */
#define BLOCKERS                                                                                   \
  "SELECT p, b, (SELECT " LOCK_OF(                                                                 \
      "l") " FROM pg_locks l WHERE pid = p AND NOT granted),"                                      \
           " pg_current_snapshot() FROM unnest(ARRAY[%s]) p,"                                      \
           " unnest(pg_blocking_pids(p) || pg_safe_snapshot_blocking_pids(p)) b ORDER BY 1, 2"

/* The same for those who hold the lock, and are not merely ahead in its queue. */
#define HOLDERS                                                                                    \
  "WITH l AS (SELECT *, array_position('{AccessShare, RowShare, RowExclusive,"                     \
  " ShareUpdateExclusive, Share, ShareRowExclusive, Exclusive, AccessExclusive}',"                 \
  " left(mode, -4)) AS strength FROM pg_locks)"                                                    \
  " SELECT w.pid, h.pid FROM l w JOIN l h ON " LOCK_OF("w") " = " LOCK_OF(                         \
      "h") " WHERE NOT w.granted AND h.granted AND h.pid <> w.pid AND h.strength::text = "         \
           "ANY(string_to_array("                                                                  \
           " (ARRAY['8', '78', '5678', '45678', '34678', '345678', '2345678', "                    \
           "'12345678'])[w.strength], NULL))"

static int pid_at(const PGresult *rows, int row, int column) {
  return (int)g_ascii_strtoll(PQgetvalue(rows, row, column), NULL, 10);
}

/* The count, for a stranger. */
static size_t slot_of(const WaitGraph *wait_graph, int pid) {
  size_t slot = 0;
  while (slot < wait_graph->count && PQbackendPID(wait_graph->backends[slot]->link) != pid) slot++;
  return slot;
}

static void read_edges(WaitGraph *wait_graph, const PGresult *rows, Wait *waits) {
  for (int row = 0; row < PQntuples(rows); row++) {
    size_t waiter = slot_of(wait_graph, pid_at(rows, row, 0));
    size_t blocker = slot_of(wait_graph, pid_at(rows, row, 1));
    bool at_gate = pid_at(rows, row, 1) == PQbackendPID(wait_graph->control);
    if (waiter == wait_graph->count || (blocker == wait_graph->count && !at_gate)) continue;
    *(at_gate ? &waits[waiter].at_gate : &waits[waiter].blockers[blocker]) = true;
    if (PQnfields(rows) == 2) continue;
    waits[waiter].lock = g_str_hash(PQgetvalue(rows, row, 2)) | 1;
    waits[waiter].snapshot = g_str_hash(PQgetvalue(rows, row, 3)) | 1;
  }
}

static bool leads_to(const Wait *waits, size_t count, size_t from, size_t goal, bool *seen) {
  for (size_t next = 0; next < count; next++) {
    if (!waits[from].blockers[next] || seen[next]) continue;
    seen[next] = true;
    if (next == goal || leads_to(waits, count, next, goal, seen)) return true;
  }
  return false;
}

static bool mark_cycles(Wait *waits, size_t count) {
  bool any = false;
  for (size_t slot = 0; slot < count; slot++) {
    waits[slot].deadlocked = leads_to(waits, count, slot, slot, (bool[STORE_MAX_SESSIONS]){0});
    any |= waits[slot].deadlocked;
  }
  return any;
}

/* False while there is a cycle, but none that needs a victim. */
static bool find_deadlock(WaitGraph *wait_graph, Wait *waits, Problem *problem) {
  if (!mark_cycles(waits, wait_graph->count)) return true;
  g_autoptr(PGresult) rows = link_query_new(wait_graph->control, problem, HOLDERS);
  g_autofree Wait *held = g_new0(Wait, wait_graph->count);
  read_edges(wait_graph, rows, held);
  bool any = mark_cycles(held, wait_graph->count);
  for (size_t slot = 0; slot < wait_graph->count; slot++)
    waits[slot].deadlocked = held[slot].deadlocked;
  return any;
}

/* Fills in the waits, and says whether they account for all who are busy. */
static bool look(WaitGraph *wait_graph, Wait *waits, Problem *problem) {
  g_autoptr(GString) pids = g_string_new(NULL);
  for (size_t slot = 0; slot < wait_graph->count; slot++) {
    const Backend *backend = wait_graph->backends[slot];
    if (!backend_is_busy(backend)) continue;
    if (backend->cancelled) return false;
    g_string_append_printf(pids, "%s%d", pids->len ? ", " : "", PQbackendPID(backend->link));
  }
  g_autoptr(PGresult) rows = link_query_new(wait_graph->control, problem, BLOCKERS, pids->str);
  read_edges(wait_graph, rows, waits);
  for (size_t slot = 0; slot < wait_graph->count; slot++) {
    if (backend_is_busy(wait_graph->backends[slot]) && !waits[slot].lock) return false;
  }
  return find_deadlock(wait_graph, waits, problem);
}

/* One look is not atomic: a waiter may be woken by another's error while it is taken. */
static bool is_steady(WaitGraph *wait_graph, Wait *waits, size_t busy, Problem *problem) {
  if (!look(wait_graph, waits, problem)) return false;
  g_autofree Wait *again = g_new0(Wait, wait_graph->count);
  if (busy > 1 && !look(wait_graph, again, problem)) return false;
  for (size_t slot = 0; busy > 1 && slot < wait_graph->count; slot++) {
    if (waits[slot].lock != again[slot].lock ||
        memcmp(waits[slot].blockers, again[slot].blockers, wait_graph->count) != 0)
      return false;
  }
  return true;
}

/* How many are still busy once what has arrived is read. */
static size_t receive(WaitGraph *wait_graph) {
  size_t busy = 0;
  for (size_t slot = 0; slot < wait_graph->count; slot++) {
    backend_receive(wait_graph->backends[slot]);
    busy += backend_is_busy(wait_graph->backends[slot]);
    wait_graph->detector_struck |= backend_failed_in(wait_graph->backends[slot], "DeadLockReport");
  }
  return busy;
}

static bool has_newcomer(const WaitGraph *wait_graph) {
  for (size_t slot = 0; slot < wait_graph->count; slot++) {
    if (backend_is_busy(wait_graph->backends[slot]) && !wait_graph->waits[slot].lock) return true;
  }
  return false;
}

bool wait_graph_settle(WaitGraph *wait_graph, Problem *problem) {
  g_autofree Wait *waits = g_new0(Wait, wait_graph->count);
  for (int patience = has_newcomer(wait_graph) ? FIRST_MICROSECONDS : 0; !problem->message;
       patience = CLAMP(patience * 2, FIRST_MICROSECONDS, LONGEST_MICROSECONDS)) {
    bool heard = backends_await(wait_graph->backends, wait_graph->count, patience);
    size_t busy = receive(wait_graph);
    memset(waits, 0, wait_graph->count * sizeof *waits);
    if (busy == 0 || (!heard && is_steady(wait_graph, waits, busy, problem))) break;
    if (heard) patience = 0;
  }
  for (size_t slot = 0; slot < wait_graph->count; slot++) {
    if (waits[slot].lock && wait_graph->waits[slot].lock)
      waits[slot].snapshot = wait_graph->waits[slot].snapshot;
    wait_graph->waits[slot] = waits[slot];
  }
  return !problem->message;
}

bool wait_graph_cancel(WaitGraph *wait_graph, size_t slot, Problem *problem) {
  wait_graph->backends[slot]->cancelled = true;
  return link_execute(wait_graph->control, problem, "SELECT pg_cancel_backend(%d)",
                      PQbackendPID(wait_graph->backends[slot]->link));
}
