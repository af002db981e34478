/* Partition keys and bounds, and attaching and detaching partitions. */
#include "sim/stores/postgres/catalog/partition.h"

#include "sim/stores/postgres/ddl/private.h"
#include "sim/stores/postgres/exec/stream.h"
#include "sim/stores/postgres/sql/versions.h"
#include "sim/stores/postgres/types/hash.h"

/* Fills in the types of the key's parts. */
static bool key_types(Ddl *ddl, const Table *table, const PgType **types) {
  const Index *parts = &table->partition_key->parts;
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, table);
  for (size_t i = 0; i < parts->columns.count && !ddl_failed(ddl); i++) {
    const PgExpr *part = schema_index_part(trial.scope, trial.row, parts, i);
    types[i] = part ? part->type : NULL;
  }
  return !ddl_failed(ddl);
}

void partition_key_define(Ddl *ddl, Table *table, const PgQuery__PartitionSpec *spec) {
  PartitionKey *key = DDL_NEW(ddl, PartitionKey, 1);
  key->strategy = (PartitionStrategy)partition_spec_strategy(spec);
  if (!key->strategy) DDL_RAISE(ddl, "22023", "unrecognized partitioning strategy");
  if (spec->n_part_params > (key->strategy == PARTITION_LIST ? 1 : MAX_KEY_COLUMNS))
    DDL_RAISE(ddl, key->strategy == PARTITION_LIST ? "42P17" : "54011",
              "cannot partition by so many columns");
  for (size_t i = 0; i < spec->n_part_params && !ddl_failed(ddl); i++) {
    const PgQuery__PartitionElem *element = spec->part_params[i]->partition_elem;
    if (element->n_collation || element->n_opclass)
      DDL_REFUSE(ddl, "a collation or an operator class in a partition key");
    index_add_element(ddl, table, &key->parts,
                      &(PgQuery__IndexElem){.name = element->name, .expr = element->expr});
  }
  table->partition_key = key;
  const PgType *types[MAX_KEY_COLUMNS] = {NULL};
  for (size_t i = 0; i < spec->n_part_params && !ddl_failed(ddl) && key_types(ddl, table, types);
       i++) {
    if (key->strategy == PARTITION_HASH && !hash_supports(types[i]))
      DDL_REFUSE(ddl, "partitioning by a hash of %s", pgtype_name(ddl->pool, types[i]));
  }
}

bool partition_key_allows(Ddl *ddl, const Table *table, const Index *index) {
  if (!table->partition_key || !(index->unique || index_excludes(index))) return true;
  if (index_excludes(index))
    return DDL_RAISE(ddl, "0A000", "exclusion constraints are not supported on partitioned tables");
  const Slots *columns = &table->partition_key->parts.columns;
  for (size_t i = 0; i < columns->count; i++) {
    if (columns->slots[i] == NO_SLOT || !slots_hold(&index->columns, columns->slots[i]))
      return DDL_RAISE(
          ddl, "0A000",
          "unique constraint on partitioned table must include all partitioning columns");
  }
  return true;
}

/* Bounds --------------------------------------------------------------------------------------- */

static Datum evaluate(Ddl *ddl, const Node *node, const PgType *type) {
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, NULL);
  const PgExpr *value = pgexpr_assign(
      &trial.scope->base, pgexpr_translate(scope_clause(trial.scope, "partition bound"), node),
      type, "partition key");
  if (!value || value->constant) return value ? value->datum : NULL;
  GPtrArray *exprs = scope_array(trial.scope);
  g_ptr_array_add(exprs, (void *)value);
  return datum_item(query_evaluate(ddl->exec, scope_select(trial.scope, exprs, ""), NULL, NULL), 0);
}

static int order_values(const void *a, const void *b, void *type) {
  return datum_compare(type, *(const Datum *)a, *(const Datum *)b);
}

static Datum read_values(Ddl *ddl, const PgQuery__PartitionBoundSpec *spec, const PgType *type) {
  g_autoptr(GPtrArray) values = g_ptr_array_new();
  for (size_t i = 0; i < spec->n_listdatums; i++)
    datum_append(values, evaluate(ddl, spec->listdatums[i], type));
  g_ptr_array_sort_with_data(values, order_values, (void *)type);
  return datum_list(ddl->pool, values, &ddl->exec->error);
}

static Datum read_end(Ddl *ddl, Node *const *nodes, size_t count, const PgType *const *types) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  for (size_t i = 0; i < count; i++) {
    const char *word =
        NODE_IS(nodes[i], COLUMN_REF) ? node_text(nodes[i]->column_ref->fields[0]) : NULL;
    BoundKind kind = g_strcmp0(word, "minvalue") == 0   ? BOUND_MINVALUE
                     : g_strcmp0(word, "maxvalue") == 0 ? BOUND_MAXVALUE
                                                        : BOUND_VALUE;
    Datum value = kind == BOUND_VALUE ? evaluate(ddl, nodes[i], types[i]) : NULL;
    if (kind == BOUND_VALUE && !value)
      DDL_RAISE(ddl, "42P17", "cannot specify NULL in range bound");
    datum_append(parts, RIFFLE_LIST_OF(ddl->pool, riffle_integer(ddl->pool, kind), value));
  }
  return datum_list(ddl->pool, parts, &ddl->exec->error);
}

static void read_bound(Ddl *ddl, const PartitionKey *key, const PgQuery__PartitionBoundSpec *spec,
                       const PgType *const *types, PartitionBound *bound) {
  size_t count = key->parts.columns.count;
  bool fits = spec->is_default
                  ? key->strategy != PARTITION_HASH
                  : *spec->strategy == (char)key->strategy &&
                        (key->strategy != PARTITION_RANGE ||
                         (spec->n_lowerdatums == count && spec->n_upperdatums == count)) &&
                        (key->strategy != PARTITION_HASH || spec->remainder < spec->modulus);
  if (!fits) DDL_RAISE(ddl, "42P16", "invalid bound specification for this partitioned table");
  bound->is_default = spec->is_default;
  if (!fits || spec->is_default) return;
  if (key->strategy == PARTITION_LIST) {
    bound->values = read_values(ddl, spec, types[0]);
  } else if (key->strategy == PARTITION_HASH) {
    bound->modulus = (uint64_t)spec->modulus;
    bound->remainder = (uint64_t)spec->remainder;
  } else {
    bound->lower = read_end(ddl, spec->lowerdatums, count, types);
    bound->upper = read_end(ddl, spec->upperdatums, count, types);
    if (!ddl_failed(ddl) && partition_compare_ends(types, bound->lower, bound->upper) >= 0)
      DDL_RAISE(ddl, "42P17", "empty range bound specified for partition");
  }
}

/* Has the rows below a table written again, which holds them to their bounds. */
static void check_rows(Ddl *ddl, const Table *table) {
  g_autoptr(GPtrArray) tables = partition_tree_new(ddl_catalog(ddl), table);
  for (guint i = 0; i < tables->len; i++) {
    Oid oid = ((const Object *)tables->pdata[i])->oid;
    if (tree_get(ddl->exec->step->database.tables, oid)) draft_cells(ddl, draft_open(ddl, oid));
  }
}

static void check_siblings(Ddl *ddl, const Table *parent, const Table *partition,
                           const PartitionBound *bound, const PgType *const *types) {
  g_autoptr(GPtrArray) siblings = partitions_new(ddl_catalog(ddl), parent);
  for (guint i = 0; i < siblings->len; i++) {
    const Table *sibling = siblings->pdata[i];
    const PartitionBound *other = sibling->partition_bound;
    if (other->is_default || bound->is_default ? other->is_default == bound->is_default
                                               : partition_bounds_overlap(bound, other, types))
      DDL_RAISE(ddl, "42P17", "partition \"%s\" would overlap partition \"%s\"",
                partition->object.name, sibling->object.name);
    if (other->is_default) check_rows(ddl, sibling);
  }
}

/* Attaching ------------------------------------------------------------------------------------ */

static void check_columns(Ddl *ddl, const Table *table, const Table *other, bool is_parent) {
  for (size_t i = 0; i < table->column_count; i++) {
    const Column *column = &table->columns[i];
    int slot = column->name ? table_find_column(other, column->name) : NO_SLOT;
    if (column->name && (slot == NO_SLOT || other->columns[slot].type != column->type ||
                         (is_parent && column->not_null && !other->columns[slot].not_null)))
      DDL_RAISE(ddl, "42804", "a partition and its parent disagree about the column \"%s\"",
                column->name);
  }
}

void partition_attach(Ddl *ddl, const Table *parent, Table *partition,
                      const PgQuery__PartitionBoundSpec *spec) {
  if (!object_is_supported(&parent->object, &ddl->exec->error) ||
      !object_is_supported(&partition->object, &ddl->exec->error))
    return;
  if (!parent->partition_key)
    DDL_RAISE(ddl, "42P17", "\"%s\" is not partitioned", parent->object.name);
  if (partition->partition_bound)
    DDL_RAISE(ddl, "42809", "\"%s\" is already a partition", partition->object.name);
  if (partition_is_within(ddl_catalog(ddl), parent, partition))
    DDL_RAISE(ddl, "42P07", "circular inheritance not allowed");
  check_columns(ddl, parent, partition, true);
  check_columns(ddl, partition, parent, false);
  const PgType *types[MAX_KEY_COLUMNS];
  PartitionBound *bound = DDL_NEW(ddl, PartitionBound, 1);
  bound->parent = parent->object.oid;
  if (!ddl_failed(ddl) && key_types(ddl, parent, types))
    read_bound(ddl, parent->partition_key, spec, types, bound);
  if (!ddl_failed(ddl)) check_siblings(ddl, parent, partition, bound, types);
  if (ddl_failed(ddl)) return;
  partition->partition_bound = bound;
  ddl_link(ddl, parent->object.oid, &partition->object);
  check_rows(ddl, partition);
  partition_adopt(ddl, parent, partition);
}

void partition_alter(Ddl *ddl, const Table *parent, const PgQuery__AlterTableCmd *command) {
  const PgQuery__PartitionCmd *change = command->def->partition_cmd;
  const Object *found = object_find(ddl, OBJECT_TABLE, name_of_range(change->name), false);
  if (!found) return;
  Table *partition = draft_open(ddl, found->oid)->table;
  if (change->bound) {
    partition_attach(ddl, parent, partition, change->bound);
  } else if (partition_parent(ddl_catalog(ddl), partition) == parent) {
    partition->partition_bound = NULL;
    partition_disown(parent, partition);
  } else {
    DDL_RAISE(ddl, "42P01", "relation \"%s\" is not a partition of relation \"%s\"", found->name,
              parent->object.name);
  }
}

void partition_attach_index(Ddl *ddl, const Object *index, const PgQuery__PartitionCmd *change) {
  const Object *part = object_find(ddl, OBJECT_INDEX, name_of_range(change->name), false);
  if (!part) return;
  Table *partition = draft_open(ddl, part->owner)->table;
  if (!partition->partition_bound || partition->partition_bound->parent != index->owner)
    DDL_RAISE(ddl, "55000", "cannot attach index \"%s\" as a partition of index \"%s\"", part->name,
              index->name);
  partition->indexes[table_find_index(partition, part->oid)].inherited = index->oid;
}
