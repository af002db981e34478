#include "sim/stores/postgres/engine/lookup.h"

#include "sim/base/pool.h"
#include "sim/base/value_order.h"

/* Interned, to name an index. */
typedef struct Subject {
  const Table *table;
  size_t position;
  uint32_t kind;
  uint32_t uncommitted;
} Subject;

typedef struct Lookup {
  riffle_pool *pool;
  Subject subject;
  const Tree *rows;
  GHashTable *buckets; /* key to a GTree from id to Row */
} Lookup;

struct RowIndexes {
  riffle_pool *pool;
  GHashTable *indexes; /* Subject to Lookup */
  GPtrArray *peeked;
};

static void lookup_free(void *lookup) {
  g_hash_table_unref(((Lookup *)lookup)->buckets);
  g_free(lookup);
}

RowIndexes *lookups_new(riffle_pool *pool) {
  RowIndexes *lookups = g_new(RowIndexes, 1);
  *lookups =
      (RowIndexes){pool, g_hash_table_new_full(NULL, NULL, NULL, lookup_free), g_ptr_array_new()};
  return lookups;
}

void lookups_free(RowIndexes *lookups) {
  g_hash_table_unref(lookups->indexes);
  g_ptr_array_unref(lookups->peeked);
  g_free(lookups);
}

void lookups_forget(RowIndexes *lookups) {
  g_hash_table_remove_all(lookups->indexes);
}

static const riffle_value *key_of(const Lookup *lookup, const Row *row) {
  size_t position = lookup->subject.position;
  if (!row) return NULL;
  if (lookup->subject.kind != PROBE_COLUMN) return datum_item(row->keys, position);
  Datum cell = datum_item(row->cells, position);
  return cell ? datum_key(lookup->pool, lookup->subject.table->columns[position].type, cell) : NULL;
}

static int order_ids(const void *a, const void *b) {
  return value_order(a, b);
}

static void follow_change(void *context, const riffle_value *id, const void *before,
                          const void *after) {
  Lookup *lookup = context;
  const riffle_value *old_key = key_of(lookup, before);
  const riffle_value *new_key = key_of(lookup, after);
  if (old_key) g_tree_remove(g_hash_table_lookup(lookup->buckets, old_key), id);
  if (!new_key) return;
  GTree *bucket = g_hash_table_lookup(lookup->buckets, new_key);
  if (!bucket) {
    bucket = g_tree_new(order_ids);
    g_hash_table_insert(lookup->buckets, (void *)new_key, bucket);
  }
  g_tree_insert(bucket, (void *)id, (void *)after);
}

static Lookup *lookup_at(RowIndexes *lookups, Subject subject, const Tree *rows) {
  const void *name = pool_blob(lookups->pool, &subject, sizeof subject);
  Lookup *lookup = g_hash_table_lookup(lookups->indexes, name);
  if (!lookup) {
    lookup = g_new(Lookup, 1);
    *lookup = (Lookup){lookups->pool, subject, NULL,
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref)};
    g_hash_table_insert(lookups->indexes, (void *)name, lookup);
  }
  tree_diff(lookup->rows, rows, follow_change, lookup);
  lookup->rows = rows;
  return lookup;
}

typedef struct Gathering {
  const Tree *removed;
  GPtrArray *found;
} Gathering;

static bool gather(void *context, const riffle_value *id, const void *row) {
  Gathering *gathering = context;
  if (row && !tree_get(gathering->removed, id)) g_ptr_array_add(gathering->found, (void *)row);
  return true;
}

static void gather_matches(RowIndexes *lookups, Subject subject, const Tree *rows,
                           const riffle_value *key, Gathering *gathering) {
  if (!rows) return;
  if (subject.kind == PROBE_ALL) {
    tree_each(rows, NULL, gather, gathering);
  } else if (subject.kind != PROBE_COLUMN &&
             &subject.table->indexes[subject.position] == table_identity(subject.table)) {
    gather(gathering, key, tree_get(rows, key));
  } else {
    GTree *bucket = g_hash_table_lookup(lookup_at(lookups, subject, rows)->buckets, key);
    for (GTreeNode *at = bucket ? g_tree_node_first(bucket) : NULL; at; at = g_tree_node_next(at))
      gather(gathering, g_tree_node_key(at), g_tree_node_value(at));
  }
}

static int order_rows(const void *a, const void *b) {
  return value_order((*(const Row *const *)a)->id, (*(const Row *const *)b)->id);
}

void lookups_find(RowIndexes *lookups, const Table *table, const Rows *rows, Probe probe,
                  GPtrArray *found) {
  g_ptr_array_set_size(found, 0);
  Subject subject = {table, probe.position, probe.kind, false};
  gather_matches(lookups, subject, rows->committed, probe.key, &(Gathering){rows->removed, found});
  guint committed = found->len;
  subject.uncommitted = true;
  gather_matches(lookups, subject, rows->added, probe.key, &(Gathering){NULL, found});
  if (committed > 0 && found->len > committed) g_ptr_array_sort(found, order_rows);
}

const GPtrArray *lookups_peek(RowIndexes *lookups, const Table *table, const Rows *rows,
                              Probe probe) {
  lookups_find(lookups, table, rows, probe, lookups->peeked);
  return lookups->peeked;
}

const void *lookups_match(RowIndexes *lookups, const Table *table, const Rows *rows, size_t slot,
                          const riffle_value *key) {
  const struct {
    const Table *table;
    Rows rows;
    size_t slot;
    const riffle_value *key;
  } question = {table, *rows, slot, key};
  void **answer = blob_memo(pool_blob(lookups->pool, &question, sizeof question));
  if (*answer) return *answer;
  const GPtrArray *found = lookups_peek(lookups, table, rows, (Probe){PROBE_COLUMN, slot, key});
  *answer = (void *)pool_blob(lookups->pool, found->pdata, found->len * sizeof *found->pdata);
  return *answer;
}
