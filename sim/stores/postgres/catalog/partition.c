#include "sim/stores/postgres/catalog/partition.h"

#include "sim/stores/postgres/types/hash.h"

const Table *partition_parent(const Catalog *catalog, const Table *table) {
  return table->partition_bound ? catalog_get(catalog, table->partition_bound->parent) : NULL;
}

GPtrArray *partitions_new(const Catalog *catalog, const Table *table) {
  GPtrArray *partitions = g_ptr_array_new();
  g_autoptr(GPtrArray) linked =
      table->partition_key ? catalog_dependents_new(catalog, table->object.oid, OBJECT_TABLE)
                           : NULL;
  for (guint i = 0; linked && i < linked->len; i++) {
    const Table *other = linked->pdata[i];
    if (other->partition_bound && other->partition_bound->parent == table->object.oid)
      g_ptr_array_add(partitions, (void *)other);
  }
  return partitions;
}

GPtrArray *partition_tree_new(const Catalog *catalog, const Table *table) {
  GPtrArray *tables = g_ptr_array_new();
  g_ptr_array_add(tables, (void *)table);
  for (guint i = 0; i < tables->len; i++)
    g_ptr_array_extend_and_steal(tables, partitions_new(catalog, tables->pdata[i]));
  return tables;
}

bool partition_is_within(const Catalog *catalog, const Table *table, const Table *ancestor) {
  while (table && table->object.oid != ancestor->object.oid)
    table = partition_parent(catalog, table);
  return table;
}

int partition_find_index(const Catalog *catalog, const Table *partition, Oid ancestor_index) {
  int position = table_find_index(partition, ancestor_index);
  const Table *parent = position == NO_SLOT ? partition_parent(catalog, partition) : NULL;
  int above = parent ? partition_find_index(catalog, parent, ancestor_index) : NO_SLOT;
  for (size_t i = 0; above != NO_SLOT && i < partition->index_count; i++) {
    if (partition->indexes[i].inherited == parent->indexes[above].constraint.oid) return (int)i;
  }
  return position;
}

/* Bounds --------------------------------------------------------------------------------------- */

static BoundKind kind_at(Datum end, size_t part) {
  return (BoundKind)end->items[part]->items[0]->integer;
}

static Datum value_at(Datum end, size_t part) {
  return datum_item(end->items[part], 1);
}

int partition_compare_ends(const PgType *const *types, Datum a, Datum b) {
  for (size_t i = 0; i < a->length; i++) {
    if (kind_at(a, i) != BOUND_VALUE || kind_at(b, i) != BOUND_VALUE)
      return DATUM_ORDER(kind_at(a, i), kind_at(b, i));
    int order = datum_compare(types[i], value_at(a, i), value_at(b, i));
    if (order) return order;
  }
  return 0;
}

static bool is_reached(const PgType *const *types, Datum end, Datum key) {
  for (size_t i = 0; i < end->length; i++) {
    int order = kind_at(end, i) == BOUND_VALUE
                    ? datum_compare(types[i], value_at(end, i), key->items[i])
                    : kind_at(end, i);
    if (order) return order < 0;
  }
  return true;
}

static bool lists(const PartitionBound *bound, const PgType *type, Datum value) {
  for (size_t i = 0; i < bound->values->length; i++) {
    if (datum_compare(type, datum_item(bound->values, i), value) == 0) return true;
  }
  return false;
}

/* The constants are PostgreSQL's. */
static uint64_t hash_of_key(const PgType *const *types, Datum key) {
  uint64_t hash = 0;
  for (size_t i = 0; i < key->length; i++) {
    if (datum_item(key, i))
      hash ^= hash_datum(types[i], key->items[i], UINT64_C(0x7A5B22367996DCFD)) +
              UINT64_C(0x49a0f4dd15e5a8e3) + (hash << 54) + (hash >> 7);
  }
  return hash;
}

bool partition_bound_holds(const PartitionBound *bound, const PgType *const *types, Datum key) {
  g_assert(!bound->is_default);
  if (bound->modulus) return hash_of_key(types, key) % bound->modulus == bound->remainder;
  if (bound->values) return lists(bound, types[0], datum_item(key, 0));
  for (size_t i = 0; i < key->length; i++) {
    if (!datum_item(key, i)) return false;
  }
  return is_reached(types, bound->lower, key) && !is_reached(types, bound->upper, key);
}

bool partition_bounds_overlap(const PartitionBound *a, const PartitionBound *b,
                              const PgType *const *types) {
  if (a->modulus) {
    uint64_t least = MIN(a->modulus, b->modulus);
    return MAX(a->modulus, b->modulus) % least != 0 || a->remainder % least == b->remainder % least;
  }
  if (a->lower)
    return partition_compare_ends(types, a->lower, b->upper) < 0 &&
           partition_compare_ends(types, b->lower, a->upper) < 0;
  for (size_t i = 0; i < a->values->length; i++) {
    if (lists(b, types[0], datum_item(a->values, i))) return true;
  }
  return false;
}

static int order_partitions(const void *left, const void *right, void *context) {
  const PartitionBound *a = (*(const Table *const *)left)->partition_bound;
  const PartitionBound *b = (*(const Table *const *)right)->partition_bound;
  const PgType *const *types = context;
  if (a->is_default || b->is_default) return a->is_default - b->is_default;
  if (a->modulus)
    return a->modulus == b->modulus ? DATUM_ORDER(a->remainder, b->remainder)
                                    : DATUM_ORDER(a->modulus, b->modulus);
  return a->lower ? partition_compare_ends(types, a->lower, b->lower)
                  : datum_compare(types[0], datum_item(a->values, 0), datum_item(b->values, 0));
}

void partitions_sort(GPtrArray *partitions, const PgType *const *types) {
  g_ptr_array_sort_with_data(partitions, order_partitions, (void *)types);
}
