#include "sim/stores/postgres_server/waits.h"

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
static size_t slot_of(const Crowd *crowd, int pid) {
  size_t slot = 0;
  while (slot < crowd->count && PQbackendPID(crowd->backends[slot]->link) != pid) slot++;
  return slot;
}

static void read_edges(Crowd *crowd, const PGresult *rows, Wait *waits) {
  for (int row = 0; row < PQntuples(rows); row++) {
    size_t waiter = slot_of(crowd, pid_at(rows, row, 0));
    size_t blocker = slot_of(crowd, pid_at(rows, row, 1));
    bool at_gate = pid_at(rows, row, 1) == PQbackendPID(crowd->control);
    if (waiter == crowd->count || (blocker == crowd->count && !at_gate)) continue;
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
static bool find_deadlock(Crowd *crowd, Wait *waits, Problem *problem) {
  if (!mark_cycles(waits, crowd->count)) return true;
  g_autoptr(PGresult) rows = dial_ask_new(crowd->control, problem, HOLDERS);
  g_autofree Wait *held = g_new0(Wait, crowd->count);
  read_edges(crowd, rows, held);
  bool any = mark_cycles(held, crowd->count);
  for (size_t slot = 0; slot < crowd->count; slot++) waits[slot].deadlocked = held[slot].deadlocked;
  return any;
}

/* Fills in the waits, and says whether they account for all who are busy. */
static bool look(Crowd *crowd, Wait *waits, Problem *problem) {
  g_autoptr(GString) pids = g_string_new(NULL);
  for (size_t slot = 0; slot < crowd->count; slot++) {
    const Backend *backend = crowd->backends[slot];
    if (!backend_is_busy(backend)) continue;
    if (backend->cancelled) return false;
    g_string_append_printf(pids, "%s%d", pids->len ? ", " : "", PQbackendPID(backend->link));
  }
  g_autoptr(PGresult) rows = dial_ask_new(crowd->control, problem, BLOCKERS, pids->str);
  read_edges(crowd, rows, waits);
  for (size_t slot = 0; slot < crowd->count; slot++) {
    if (backend_is_busy(crowd->backends[slot]) && !waits[slot].lock) return false;
  }
  return find_deadlock(crowd, waits, problem);
}

/* One look is not atomic: a waiter may be woken by another's error while it is taken. */
static bool is_steady(Crowd *crowd, Wait *waits, size_t busy, Problem *problem) {
  if (!look(crowd, waits, problem)) return false;
  g_autofree Wait *again = g_new0(Wait, crowd->count);
  if (busy > 1 && !look(crowd, again, problem)) return false;
  for (size_t slot = 0; busy > 1 && slot < crowd->count; slot++) {
    if (waits[slot].lock != again[slot].lock ||
        memcmp(waits[slot].blockers, again[slot].blockers, crowd->count) != 0)
      return false;
  }
  return true;
}

/* How many are still busy once what has arrived is read. */
static size_t receive(Crowd *crowd) {
  size_t busy = 0;
  for (size_t slot = 0; slot < crowd->count; slot++) {
    backend_receive(crowd->backends[slot]);
    busy += backend_is_busy(crowd->backends[slot]);
    crowd->detector_struck |= backend_failed_in(crowd->backends[slot], "DeadLockReport");
  }
  return busy;
}

static bool has_newcomer(const Crowd *crowd) {
  for (size_t slot = 0; slot < crowd->count; slot++) {
    if (backend_is_busy(crowd->backends[slot]) && !crowd->waits[slot].lock) return true;
  }
  return false;
}

bool crowd_settle(Crowd *crowd, Problem *problem) {
  g_autofree Wait *waits = g_new0(Wait, crowd->count);
  for (int patience = has_newcomer(crowd) ? FIRST_MICROSECONDS : 0; !problem->message;
       patience = CLAMP(patience * 2, FIRST_MICROSECONDS, LONGEST_MICROSECONDS)) {
    bool heard = backends_await(crowd->backends, crowd->count, patience);
    size_t busy = receive(crowd);
    memset(waits, 0, crowd->count * sizeof *waits);
    if (busy == 0 || (!heard && is_steady(crowd, waits, busy, problem))) break;
    if (heard) patience = 0;
  }
  for (size_t slot = 0; slot < crowd->count; slot++) {
    if (waits[slot].lock && crowd->waits[slot].lock)
      waits[slot].snapshot = crowd->waits[slot].snapshot;
    crowd->waits[slot] = waits[slot];
  }
  return !problem->message;
}

bool crowd_cancel(Crowd *crowd, size_t slot, Problem *problem) {
  crowd->backends[slot]->cancelled = true;
  return dial_tell(crowd->control, problem, "SELECT pg_cancel_backend(%d)",
                   PQbackendPID(crowd->backends[slot]->link));
}
