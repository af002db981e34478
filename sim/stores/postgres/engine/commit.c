#include "sim/stores/postgres/engine/commit.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/engine/scan_order.h"
#include "sim/stores/postgres/engine/serializable.h"
#include "sim/stores/postgres/engine/shortcuts.h"

typedef struct Commit {
  PgStep *step;
  Writes writes;
  bool watched;           /* by a snapshot, which needs the successors */
  const Tree *successors; /* a grid, by the ids that the rows had just before */
  Snapshot *snapshot;
  const Tree *locks;
} Commit;

static const RowSuccessor *successor_of(riffle_pool *pool, RowSuccessor successor) {
  return pool_blob(pool, &successor, sizeof successor);
}

static bool land_removal(void *context, Oid table, const riffle_value *id, const void *entry) {
  Commit *commit = context;
  PgStep *step = commit->step;
  if (id == riffle_null())
    step_note(step, table, NULL, ACCESS_WRITE);
  else
    rows_note_change(step, table, grid_get(step->database.tables, table, id));
  if (!grid_get(commit->writes.added, table, id))
    step->database.tables = grid_put(step->pool, step->database.tables, table, id, NULL);
  if (commit->watched)
    commit->successors =
        grid_put(step->pool, commit->successors, table, id,
                 successor_of(step->pool, (RowSuccessor){NULL, true, entry == ROW_MOVED}));
  return true;
}

static bool land_addition(void *context, Oid table, const riffle_value *id, const void *entry) {
  Commit *commit = context;
  PgStep *step = commit->step;
  const riffle_value *origin = ((const Row *)entry)->origin;
  const Row *row = row_placed(step->pool, entry, NULL, tree_get(step->database.tables, table));
  step->database.tables = grid_put(step->pool, step->database.tables, table, row->id, row);

  rows_note_change(step, table, row);
  /* A key share moves to the row's new id, and so changes what its holder will release. */
  if (origin != riffle_null() && origin != row->id)
    step_touch(step, (Resource){table, origin, ASPECT_KEY_LOCK}, ACCESS_WRITE | ACCESS_ACQUIRES);
  /* A waiter follows the row, where a statement sent later would go by the key. */
  if (origin != id && (id_is_key(origin) || grid_get(commit->writes.removed, table, id)))
    shortcuts_note_moved_key(step);
  if (commit->watched && origin != riffle_null()) {
    bool exclusive = locks_held(&step->self, table, origin) & LOCK_FOR_UPDATE;
    commit->successors =
        grid_put(step->pool, commit->successors, table, origin,
                 successor_of(step->pool, (RowSuccessor){row->id, exclusive, false}));
  }
  return true;
}

/* For a row of the snapshot that had been changed before. */
static bool follow_successor(void *context, Oid table, const riffle_value *id, const void *entry) {
  Commit *commit = context;
  riffle_pool *pool = commit->step->pool;
  const RowSuccessor *earlier = entry;
  const RowSuccessor *later = earlier->id ? grid_get(commit->successors, table, earlier->id) : NULL;
  if (later)
    commit->snapshot->successors = grid_put(
        pool, commit->snapshot->successors, table, id,
        successor_of(
            pool, (RowSuccessor){later->id, earlier->exclusive || later->exclusive, later->moved}));
  return true;
}

static bool record_successor(void *context, Oid table, const riffle_value *id,
                             const void *successor) {
  Commit *commit = context;
  riffle_pool *pool = commit->step->pool;
  Snapshot *snapshot = commit->snapshot;
  if (id == riffle_null()) {
    /* TRUNCATE empties the table even for older snapshots. */
    snapshot->tables = tree_put(pool, snapshot->tables, table, NULL);
    snapshot->successors = tree_put(pool, snapshot->successors, table, NULL);
  } else if (grid_get(snapshot->tables, table, id) && !grid_get(snapshot->successors, table, id)) {
    snapshot->successors = grid_put(pool, snapshot->successors, table, id, successor);
  }
  return true;
}

static void inform_snapshot(Commit *commit, Snapshot *snapshot) {
  commit->snapshot = snapshot;
  grid_each(snapshot->successors, follow_successor, commit);
  grid_each(commit->successors, record_successor, commit);
}

static const OuterCommand *inform_commands(Commit *commit, const OuterCommand *command) {
  if (!command) return NULL;
  OuterCommand informed = *command;
  informed.older = inform_commands(commit, command->older);
  inform_snapshot(commit, &informed.snapshot);
  return pool_blob(commit->step->pool, &informed, sizeof informed);
}

/* A key share outlasts an update, which gives a row without a key another id. */
static bool move_lock(void *context, Oid table, const riffle_value *id, const void *entry) {
  Commit *commit = context;
  const RowSuccessor *successor = entry;
  const void *modes = successor->id ? grid_get(commit->locks, table, id) : NULL;
  if (!modes || successor->id == id) return true;
  riffle_pool *pool = commit->step->pool;
  commit->locks =
      grid_put(pool, grid_put(pool, commit->locks, table, id, NULL), table, successor->id, modes);
  return true;
}

static void move_locks(Commit *commit, TransactionWork *work, const Savepoint **savepoints) {
  commit->locks = work->locks;
  grid_each(commit->successors, move_lock, commit);
  if (commit->locks == work->locks) return;
  work->locks = commit->locks;
  if (!*savepoints) return;
  Savepoint savepoint = **savepoints;
  move_locks(commit, &savepoint.work, &savepoint.older);
  *savepoints = pool_blob(commit->step->pool, &savepoint, sizeof savepoint);
}

static bool is_watching(const PgStep *step, size_t slot) {
  const Session *session = step->sessions[slot];
  return slot != step->slot && session &&
         (session->call.stage != STAGE_NONE || session->transaction.snapshot.tables ||
          tree_size(session->transaction.work.locks) > 1 || is_serializable(session));
}

void commit_publish(PgStep *step) {
  g_assert(!step->self.call.wait.container);
  g_assert(!step->self.transaction.work.deferred);
  Commit commit = {.step = step, .writes = step->self.transaction.work.writes};
  for (size_t i = 0; i < step->count; i++) commit.watched |= is_watching(step, i);
  scan_order_forget(step, commit.writes.removed);
  grid_each(commit.writes.removed, land_removal, &commit);
  grid_each(commit.writes.added, land_addition, &commit);
  for (size_t i = 0; commit.watched && i < step->count; i++) {
    if (!is_watching(step, i)) continue;
    Session other = *step->sessions[i];
    Lock *wait = &other.call.wait;
    inform_snapshot(&commit, &other.transaction.snapshot);
    inform_snapshot(&commit, &other.call.snapshot);
    other.call.outer = inform_commands(&commit, other.call.outer);
    move_locks(&commit, &other.transaction.work, &other.transaction.savepoints);
    serializable_summarize(step, &other);
    if (wait->container && wait->mode != LOCK_CLAIM &&
        grid_get(commit.successors, wait->container, wait->item))
      wait->mode = wait->place = 0;
    step_set_session(step, i, &other);
  }
  serializable_doom_pivots(step);
}
