#include "sim/stores/firestore/holdings.h"

typedef struct Lister {
  riffle_pool *pool;
  GArray *holdings;
} Lister;

static void add_lock(const Lister *lister, bool awaited, const riffle_value *collection,
                     const riffle_value *path, const char *mode) {
  StoreHolding holding = {awaited ? STORE_AWAITED : STORE_LOCK, collection,
                          path ? path_last(lister->pool, path) : NULL,
                          riffle_string(lister->pool, mode)};
  g_array_append_val(lister->holdings, holding);
}

static bool add_read(void *context, const riffle_value *path, G_GNUC_UNUSED const void *found) {
  const Lister *lister = context;
  add_lock(lister, false, path_parent(lister->pool, path), path, "read");
  return true;
}

static bool add_range(void *lister, const riffle_value *key, G_GNUC_UNUSED const void *range) {
  add_lock(lister, false, key->items[0], NULL, "query");
  return true;
}

void holdings_list(riffle_pool *pool, const FirestoreSession *session, GArray *holdings) {
  Lister lister = {pool, holdings};
  if (session->attempt == ATTEMPT_LOCKING) {
    tree_each(session->reads, NULL, add_read, &lister);
    tree_each(session->ranges, NULL, add_range, &lister);
  }
  const FirestoreCall *call = session->waiting;
  for (size_t i = 0; call && i <= session->held && i < call->target_count; i++)
    add_lock(&lister, i == session->held, call->targets[i].collection, call->targets[i].path,
             call->op == RIFFLE_OP_COMMIT ? "write" : "read");
}
