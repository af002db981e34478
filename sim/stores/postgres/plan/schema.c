#include "sim/stores/postgres/plan/schema.h"

#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/expr/flow.h"

Scope *schema_scope(Scope *scope, Source *row, const Stored *stored) {
  Scope *apart = scope_bare(scope);
  apart->outer = NULL;
  apart->names = stored->names;
  apart->forbids_subqueries = apart->is_stored = true;
  scope_clause(apart, "a default, a constraint or an index");
  if (!row) return apart;
  const char **columns = SCOPE_NEW(scope, const char *, row->width);
  for (size_t i = 0; i < stored->columns->length; i++)
    columns[i] = riffle_as_string(stored->columns->items[i], NULL);
  const Object *then = catalog_get(stored->names.catalog, row->table->object.oid);
  scope_add(apart, row, then->name, columns)->schema = then->schema;
  return apart;
}

static const PgExpr *translate_stored(Scope *scope, Source *row, const Stored *stored) {
  return pgexpr_translate(&schema_scope(scope, row, stored)->base, stored->node);
}

static const PgExpr *stored_condition(Scope *scope, Source *row, const Stored *stored) {
  return pgexpr_condition(&schema_scope(scope, row, stored)->base, stored->node);
}

const PgExpr *schema_default(Scope *scope, const Column *column) {
  PgScope *base = &scope->base;
  const PgExpr *value = NULL;
  if (column->sequence) {
    const Object *sequence = catalog_get(scope->planner->context->names.catalog, column->sequence);
    const PgExpr *name =
        pgexpr_constant(base, pgtype(PG_REGCLASS), object_full_name(SCOPE_POOL(scope), sequence));
    value = pgexpr_function(base, "nextval", &name, 1);
  } else if (column->fallback && !column->generated) {
    value = translate_stored(scope, NULL, column->fallback);
  } else if (column->type->over && !column->generated) {
    const Table *domain = catalog_get(scope->planner->context->names.catalog, column->type->oid);
    const Stored *fallback = domain->columns[0].fallback;
    value = fallback ? translate_stored(scope, NULL, fallback)
                     : pgexpr_constant(base, pgtype(PG_UNKNOWN), NULL);
  } else {
    return pgexpr_constant(base, column->type, NULL);
  }
  return pgexpr_assign(base, value, column->type, column->name);
}

const PgExpr *schema_index_part(Scope *scope, Source *row, const Index *index, size_t part) {
  const Stored *stored = index->expressions[part];
  return stored ? pgexpr_settle(&scope->base, translate_stored(scope, row, stored))
                : flow_ignore(scope_source_column(scope, row, (size_t)index->columns.slots[part]));
}

static GPtrArray *only(Scope *scope, const PgExpr *expr) {
  GPtrArray *exprs = scope_array(scope);
  g_ptr_array_add(exprs, (void *)expr);
  return exprs;
}

/* The rules need a default only for ON DELETE or ON UPDATE SET DEFAULT. */
static bool needs_default(const Table *table, int slot) {
  for (size_t i = 0; i < table->foreign_key_count; i++) {
    const ForeignKey *key = &table->foreign_keys[i];
    if ((key->on_delete == ACTION_SET_DEFAULT || key->on_update == ACTION_SET_DEFAULT) &&
        slots_hold(&key->columns, slot))
      return true;
  }
  return false;
}

static void plan_columns(Scope *scope, Source *row, TableRules *rules) {
  const Table *table = row->table;
  GPtrArray *generated = scope_array(scope);
  rules->defaults = SCOPE_NEW(scope, PlanQuery *, table->column_count);
  for (size_t i = 0; i < table->column_count; i++) {
    const Column *column = &table->columns[i];
    if (column->generated)
      g_ptr_array_add(generated, (void *)pgexpr_assign(
                                     &scope->base, translate_stored(scope, row, column->fallback),
                                     column->type, column->name));
    else if (needs_default(table, (int)i) || (column->fallback && !column->fallback->opaque))
      rules->defaults[i] = scope_select(scope, only(scope, schema_default(scope, column)), "");
    if (rules->defaults[i]) scope_flow_into(scope, rules->defaults[i]->outputs[0], table, i);
  }
  if (generated->len) rules->generated = scope_select_pinned(scope, generated, scope->leaves, NULL);
}

static bool mentions(const Stored *stored, Oid table, const riffle_value *slot) {
  return stored && grid_get(stored->uses, table, slot);
}

static void mark_indexed(Scope *scope, const Table *table, const Index *index, bool *indexed) {
  for (size_t i = 0; i < table->column_count; i++) {
    const riffle_value *slot = riffle_integer(SCOPE_POOL(scope), (int64_t)i);
    indexed[i] |= slots_hold(&index->columns, (int)i) || slots_hold(&index->included, (int)i) ||
                  mentions(index->predicate, table->object.oid, slot);
    for (size_t part = 0; part < index->columns.count; part++)
      indexed[i] |= mentions(index->expressions[part], table->object.oid, slot);
  }
}

static PlanQuery *plan_index(Scope *scope, Source *row, const Index *index) {
  if (index->opaque || (!index->predicate && !slots_hold(&index->columns, NO_SLOT))) return NULL;
  GPtrArray *parts = scope_array(scope);
  for (size_t i = 0; i < index->columns.count; i++)
    g_ptr_array_add(parts, (void *)schema_index_part(scope, row, index, i));
  const PgExpr *predicate =
      index->predicate ? stored_condition(scope, row, index->predicate) : NULL;
  return scope_select_pinned(scope, parts, scope->leaves, predicate);
}

static int order_referrers(const void *a, const void *b) {
  int64_t first = (*(const Referrer *const *)a)->key->constraint.oid->integer;
  int64_t second = (*(const Referrer *const *)b)->key->constraint.oid->integer;
  return (first > second) - (first < second);
}

static GPtrArray *find_referrers(Scope *scope, const Table *parent) {
  GPtrArray *referrers = scope_array(scope);
  g_autoptr(GPtrArray) tables =
      catalog_dependents_new(scope->names.catalog, parent->object.oid, OBJECT_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    for (size_t j = 0; j < table->foreign_key_count; j++) {
      /* A partition's rows are found through the table whose key it has a copy of. */
      if (table->foreign_keys[j].parent != parent->object.oid || table->foreign_keys[j].inherited)
        continue;
      Referrer *referrer = SCOPE_NEW(scope, Referrer, 1);
      *referrer = (Referrer){table, &table->foreign_keys[j]};
      g_ptr_array_add(referrers, referrer);
    }
  }
  g_ptr_array_sort(referrers, order_referrers);
  return referrers;
}

static void plan_partitions(Scope *scope, Source *row, TableRules *rules) {
  const Index *key = &row->table->partition_key->parts;
  GPtrArray *parts = scope_array(scope);
  for (size_t i = 0; i < key->columns.count; i++)
    g_ptr_array_add(parts, (void *)schema_index_part(scope, row, key, i));
  rules->partition_key = scope_select_pinned(scope, parts, scope->leaves, NULL);
  rules->partitions = scope_array(scope);
  g_ptr_array_extend_and_steal(rules->partitions, partitions_new(scope->names.catalog, row->table));
  if (rules->partition_key) partitions_sort(rules->partitions, rules->partition_key->types);
}

TableRules *schema_rules_new(const PlanContext *context, const Table *table) {
  Scope *scope = planner_start(context, 0);
  Source *row = scope_table_source(scope, table, 0);
  g_ptr_array_add(scope->leaves, row);
  TableRules *rules = SCOPE_NEW(scope, TableRules, 1);
  *rules = (TableRules){.plan = scope->planner->plan,
                        .checks = SCOPE_NEW(scope, PlanQuery *, table->check_count),
                        .index_keys = SCOPE_NEW(scope, PlanQuery *, table->index_count),
                        .indexed = SCOPE_NEW(scope, bool, table->column_count),
                        .referrers = find_referrers(scope, table)};
  plan_columns(scope, row, rules);
  if (table->partition_key) plan_partitions(scope, row, rules);
  for (size_t i = 0; i < table->check_count; i++) {
    const PgExpr *holds =
        pgexpr_coerce(&scope->base, translate_stored(scope, row, table->checks[i].condition),
                      pgtype(PG_BOOL), CAST_ASSIGNMENT);
    rules->checks[i] = scope_select_pinned(scope, only(scope, holds), scope->leaves, NULL);
  }
  for (size_t i = 0; i < table->index_count; i++) {
    rules->index_keys[i] = plan_index(scope, row, &table->indexes[i]);
    mark_indexed(scope, table, &table->indexes[i], rules->indexed);
  }
  return planner_finish(scope) ? rules : NULL;
}
