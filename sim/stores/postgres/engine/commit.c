#include "sim/stores/postgres/engine/commit.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/engine/serializable.h"

typedef struct Commit {
  World *world;
  Writes writes;
  bool watched;      /* by a snapshot, which needs the fates */
  const Tree *fates; /* a grid, by the ids that the rows had just before */
  Snapshot *snapshot;
  const Tree *locks;
} Commit;

static const Fate *fate_of(riffle_pool *pool, const riffle_value *id, bool exclusive) {
  return pool_blob(pool, &(Fate){id, exclusive}, sizeof(Fate));
}

static bool land_removal(void *context, Oid table, const riffle_value *id,
                         G_GNUC_UNUSED const void *entry) {
  Commit *commit = context;
  World *world = commit->world;
  world_note(world, table, id == riffle_null() ? NULL : id, ACCESS_WRITE);
  if (world->step->footprint)
    rows_note_change(world, table, grid_get(world->database.tables, table, id));
  if (!grid_get(commit->writes.added, table, id))
    world->database.tables = grid_put(world->pool, world->database.tables, table, id, NULL);
  if (commit->watched)
    commit->fates =
        grid_put(world->pool, commit->fates, table, id, fate_of(world->pool, NULL, true));
  return true;
}

static bool land_addition(void *context, Oid table, const riffle_value *id, const void *entry) {
  Commit *commit = context;
  World *world = commit->world;
  const riffle_value *origin = ((const Row *)entry)->origin;
  const Row *row = row_placed(world->pool, entry, NULL, tree_get(world->database.tables, table));
  world->database.tables = grid_put(world->pool, world->database.tables, table, row->id, row);
  world_note(world, table, row->id, ACCESS_WRITE);
  rows_note_change(world, table, row);
  /* A waiter follows the row, where a statement sent later would go by the key. */
  if (origin != id && (id_is_key(origin) || grid_get(commit->writes.removed, table, id)))
    world_withdraw_skips(world);
  if (commit->watched && origin != riffle_null()) {
    bool exclusive = locks_held(&world->self, table, origin) & LOCK_FOR_UPDATE;
    commit->fates = grid_put(world->pool, commit->fates, table, origin,
                             fate_of(world->pool, row->id, exclusive));
  }
  return true;
}

/* For a row of the snapshot that had been changed before. */
static bool follow_fate(void *context, Oid table, const riffle_value *id, const void *entry) {
  Commit *commit = context;
  riffle_pool *pool = commit->world->pool;
  const Fate *earlier = entry;
  const Fate *later = earlier->id ? grid_get(commit->fates, table, earlier->id) : NULL;
  if (later)
    commit->snapshot->fates =
        grid_put(pool, commit->snapshot->fates, table, id,
                 fate_of(pool, later->id, earlier->exclusive || later->exclusive));
  return true;
}

static bool record_fate(void *context, Oid table, const riffle_value *id, const void *fate) {
  Commit *commit = context;
  riffle_pool *pool = commit->world->pool;
  Snapshot *snapshot = commit->snapshot;
  if (id == riffle_null()) {
    /* TRUNCATE empties the table even for older snapshots. */
    snapshot->tables = tree_put(pool, snapshot->tables, table, NULL);
    snapshot->fates = tree_put(pool, snapshot->fates, table, NULL);
  } else if (grid_get(snapshot->tables, table, id) && !grid_get(snapshot->fates, table, id)) {
    snapshot->fates = grid_put(pool, snapshot->fates, table, id, fate);
  }
  return true;
}

static void inform_snapshot(Commit *commit, Snapshot *snapshot) {
  commit->snapshot = snapshot;
  grid_each(snapshot->fates, follow_fate, commit);
  grid_each(commit->fates, record_fate, commit);
}

/* A key share outlasts an update, which gives a row without a key another id. */
static bool move_lock(void *context, Oid table, const riffle_value *id, const void *entry) {
  Commit *commit = context;
  const Fate *fate = entry;
  const void *modes = fate->id ? grid_get(commit->locks, table, id) : NULL;
  if (!modes || fate->id == id) return true;
  riffle_pool *pool = commit->world->pool;
  commit->locks =
      grid_put(pool, grid_put(pool, commit->locks, table, id, NULL), table, fate->id, modes);
  return true;
}

static void move_locks(Commit *commit, Work *work, const Savepoint **savepoints) {
  commit->locks = work->locks;
  grid_each(commit->fates, move_lock, commit);
  if (commit->locks == work->locks) return;
  work->locks = commit->locks;
  if (!*savepoints) return;
  Savepoint savepoint = **savepoints;
  move_locks(commit, &savepoint.work, &savepoint.older);
  *savepoints = pool_blob(commit->world->pool, &savepoint, sizeof savepoint);
}

static bool is_watching(const World *world, size_t slot) {
  const Session *session = world->sessions[slot];
  return slot != world->slot && session &&
         (session->call.stage != STAGE_NONE || session->transaction.snapshot.tables ||
          tree_size(session->transaction.work.locks) > 1 || is_serializable(session));
}

void commit_publish(World *world) {
  Commit commit = {.world = world, .writes = world->self.transaction.work.writes};
  for (size_t i = 0; i < world->count; i++) commit.watched |= is_watching(world, i);
  grid_each(commit.writes.removed, land_removal, &commit);
  grid_each(commit.writes.added, land_addition, &commit);
  for (size_t i = 0; commit.watched && i < world->count; i++) {
    if (!is_watching(world, i)) continue;
    Session other = *world->sessions[i];
    Lock *wait = &other.call.wait;
    inform_snapshot(&commit, &other.transaction.snapshot);
    inform_snapshot(&commit, &other.call.snapshot);
    move_locks(&commit, &other.transaction.work, &other.transaction.savepoints);
    serializable_summarize(world, &other);
    if (wait->container && wait->mode != LOCK_CLAIM &&
        grid_get(commit.fates, wait->container, wait->item))
      wait->mode = wait->place = 0;
    world_set_session(world, i, &other);
  }
}
