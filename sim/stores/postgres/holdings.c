#include "sim/stores/postgres/holdings.h"

#include "sim/base/value_text.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/contents.h"
#include "sim/stores/postgres/engine/locks.h"

typedef struct Lister {
  riffle_pool *pool;
  StoreState state;
  const Database *database;
  const Session *session;
  GArray *holdings;
} Lister;

static const Table *table_of(const Lister *lister, Oid oid) {
  return catalog_get(lister->database->catalog, oid);
}

static const char *strongest_mode(const riffle_value *container, unsigned modes) {
  static const char *const NAMES[] = {
      "ACCESS SHARE",  "ROW SHARE",           "ROW EXCLUSIVE",     "SHARE UPDATE EXCLUSIVE",
      "SHARE",         "SHARE ROW EXCLUSIVE", "EXCLUSIVE",         "ACCESS EXCLUSIVE",
      "FOR KEY SHARE", "FOR SHARE",           "FOR NO KEY UPDATE", "FOR UPDATE",
      "unique key",    "FOR UPDATE"};
  if (container == ADVISORY_LOCKS) return modes & LOCK_EXCLUSIVE ? "exclusive" : "shared";
  if (modes != LOCK_CLAIM) modes &= ~(unsigned)LOCK_CLAIM;
  return NAMES[g_bit_nth_msf(modes, -1)];
}

static const Row *draft_of(const Session *session, Oid table, const riffle_value *id) {
  return session ? grid_get(session->transaction.work.writes.added, table, id) : NULL;
}

/* A lock on a unique key that is no row's id goes by the name of its constraint. */
static const riffle_value *row_label(const Lister *lister, const Table *table,
                                     const riffle_value *id) {
  const Row *row = grid_get(lister->database->tables, table->object.oid, id);
  for (size_t i = 0; !row && i < lister->state.count; i++)
    row = draft_of(lister->state.sessions[i], table->object.oid, id);
  if (row) return contents_row_label(lister->pool, table, row);
  int index = table_find_index(table, id->items[0]);
  return index < 0 ? NULL : riffle_string(lister->pool, table->indexes[index].constraint.name);
}

static const riffle_value *advisory_label(riffle_pool *pool, const riffle_value *key) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < key->length; i++)
    value_append_text(g_string_append(text, i ? ", " : ""), key->items[i]);
  return riffle_string(pool, text->str);
}

static void add_lock(const Lister *lister, Lock lock, bool awaited) {
  riffle_pool *pool = lister->pool;
  StoreHolding holding = {awaited ? STORE_AWAITED : STORE_LOCK,
                          .value = riffle_string(pool, strongest_mode(lock.container, lock.mode))};
  if (lock.container == ADVISORY_LOCKS) {
    holding.container = riffle_string(pool, "advisory locks");
    holding.item = advisory_label(pool, lock.item);
  } else if (lock.container == TABLE_LOCKS) {
    holding.container = contents_table_label(pool, table_of(lister, lock.item));
  } else {
    holding.container = contents_table_label(pool, table_of(lister, lock.container));
    const Table *table = table_of(lister, lock.container);
    int index = table_find_index(table, lock.item->items[0]);
    holding.item = row_label(lister, table, lock.item);
    if (index != NO_SLOT && index_excludes(&table->indexes[index]))
      holding.value = riffle_string(pool, "exclusion constraint");
  }
  g_array_append_val(lister->holdings, holding);
}

static bool add_held(void *context, const riffle_value *container, const riffle_value *item,
                     G_GNUC_UNUSED const void *entry) {
  const Lister *lister = context;
  unsigned modes = locks_held(lister->session, container, item);
  bool routine = container == TABLE_LOCKS
                     ? modes < LOCK_SHARE_UPDATE_EXCLUSIVE
                     : modes == LOCK_CLAIM && !draft_of(lister->session, container, item);
  if (!routine) add_lock(lister, (Lock){container, item, modes, 0}, false);
  return true;
}

static bool add_advisory(void *lister, const riffle_value *key, const void *counts) {
  return add_held(lister, ADVISORY_LOCKS, key, counts);
}

static bool add_draft(void *context, Oid oid, const riffle_value *id,
                      G_GNUC_UNUSED const void *entry) {
  const Lister *lister = context;
  const Table *table = table_of(lister, oid);
  const Row *row = draft_of(lister->session, oid, id);
  if (id == riffle_null()) return true;
  StoreHolding holding = {STORE_DRAFT, contents_table_label(lister->pool, table),
                          row_label(lister, table, id),
                          row ? contents_row_fields(lister->pool, table, row) : NULL};
  g_array_append_val(lister->holdings, holding);
  return true;
}

void holdings_of_session(riffle_pool *pool, StoreState state, size_t slot, GArray *holdings) {
  const Session *session = state.sessions[slot];
  const TransactionWork *work = &session->transaction.work;
  Lister lister = {pool, state, state.shared, session, holdings};
  grid_each(work->locks, add_held, &lister);
  tree_each(session->advisory, NULL, add_advisory, &lister);
  grid_each(work->writes.added, add_draft, &lister);
  grid_each(work->writes.removed, add_draft, &lister);
  if (session->call.wait.mode) add_lock(&lister, session->call.wait, true);
}
