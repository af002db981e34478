#include "sim/stores/postgres/plan/variants.h"

#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/plan/open_order.h"

const char *variant_sentence(VariantKind kind) {
  static const char *const SENTENCES[] = {
      [VARIANT_RERUN] = "PostgreSQL may run the subquery again for each outer row, and its LIMIT "
                        "then limits nothing; move it into a WITH",
      [VARIANT_INNER] = "PostgreSQL may read the subquery only as far as the outer rows need it; "
                        "take its locks in a statement of their own",
      [VARIANT_OUTER] = "PostgreSQL may use each row of the subquery before it locks the next; "
                        "take its locks in a statement of their own",
      [VARIANT_INDEX_ORDER] = "PostgreSQL may sort by an index and stop at the LIMIT, so that "
                              "later rows are not locked; sort in a subquery",
      [VARIANT_SCAN] = "PostgreSQL may join in the order of the table and not in that of the list; "
                       "sort by a unique key",
      [VARIANT_GROUPS_BACKWARD] =
          "no ORDER BY, so PostgreSQL may take the groups in another order; sort by their keys"};
  return SENTENCES[kind];
}

static void add_variant(Scope *scope, PlanQuery *query, PlanVariant variant) {
  if (!query->order.variants) query->order.variants = scope_array(scope);
  g_ptr_array_add(query->order.variants,
                  arena_copy(scope->planner->plan->arena, &variant, sizeof variant));
}

/* Subqueries --------------------------------------------------------------------------------- */

/* The query that locks the rows of this one as they are read: itself, its only input, or NULL. */
static const PlanQuery *locker_of(const PlanQuery *query) {
  if (!query || query->locks_later) return NULL;
  if (query->marks) return query;
  const RowOrder *order = &query->order;
  const bool passes_on =
      order->inputs && order->inputs->len == 1 && !order->sorted && !order->hashed;
  return passes_on ? locker_of(((const Source *)order->inputs->pdata[0])->query) : NULL;
}

/*
 * Whether the statement only writes the rows that the subquery has locked for it, as a queue does.
 * No other connection can then tell when each is written.
 */
static bool locks_for_writer(const Scope *scope, const PlanQuery *locker, guint joined) {
  const Source *target = scope->leaves->pdata[0];
  if (target->table_lock != LOCK_ROW_EXCLUSIVE || scope->terms->len != 1 || joined != 2 ||
      locker->marks->len != 1)
    return false;
  const RowMark *mark = locker->marks->pdata[0];
  return ((const Source *)locker->leaves->pdata[mark->leaf])->table == target->table &&
         mark->mode == LOCK_FOR_UPDATE;
}

/* `joined` counts the inputs of the join, with this one. */
static void add_loops(Scope *scope, PlanQuery *query, Source *source, const char *sql,
                      guint joined) {
  const PlanQuery *inner = source->query;
  if (inner->marks && inner->limits && !inner->is_cte)
    add_variant(scope, query, (PlanVariant){VARIANT_RERUN, sql, source});
  if (locks_for_writer(scope, locker_of(inner), joined)) return;
  add_variant(scope, query, (PlanVariant){VARIANT_INNER, sql, source});
  /* Under IN the rows would have to be made distinct first, which reads them all. */
  if (!source->written) add_variant(scope, query, (PlanVariant){VARIANT_OUTER, sql, source});
}

static bool may_move(const Source *source) {
  return source && locker_of(source->query) && source->query->frame->captures->len == 0;
}

/* The term's `x IN (subquery)`, as a test that reads the subquery for each row. */
static const char *as_exists(Scope *scope, const PlanTerm *term, const Source *source) {
  const PgQuery__SubLink *link = term->node->sub_link;
  PgScope *base = &term->scope->base;
  const PgQuery__RowExpr *row = NODE_IS(link->testexpr, ROW_EXPR) ? link->testexpr->row_expr : NULL;
  g_autoptr(GString) sql = g_string_new(NULL);
  g_string_printf(sql, "EXISTS (SELECT 1 FROM %s WHERE 1", source->name);
  for (size_t i = 0; i < source->width; i++) {
    const PgExpr *tested = pgexpr_translate(base, row ? row->args[i] : link->testexpr);
    const PgExpr *equal = pgexpr_operator(base, "=", tested, scope_source_column(scope, source, i));
    if (!equal) return NULL;
    g_string_append_printf(sql, " AND ifnull(%s, 0)", equal->sql);
  }
  return SCOPE_FORMAT(scope, "%s)", sql->str);
}

static void plan_term(Scope *scope, PlanQuery *query, const PlanTerm *term) {
  const PgQuery__SubLink *link = NODE_IS(term->node, SUB_LINK) ? term->node->sub_link : NULL;
  if (!link || link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK) return;
  if (link->n_oper_name && !g_str_equal(node_text(link->oper_name[link->n_oper_name - 1]), "="))
    return;
  Source *source = scope_find_subquery(scope, link->subselect->select_stmt);
  const PgExpr *once = may_move(source) ? term_condition(term) : NULL;
  const char *each_time = once ? as_exists(scope, term, source) : NULL;
  if (!each_time) return;
  g_autoptr(GString) sql = g_string_new(query->sql);
  if (g_string_replace(sql, once->sql, each_time, 0))
    add_loops(scope, query, source, SCOPE_FORMAT(scope, "%s", sql->str), scope->leaves->len + 1);
  else
    pgerror_refuse(SCOPE_ERROR(scope), "a locking subquery under this form of IN");
}

void variants_plan_subqueries(Scope *scope, PlanQuery *query) {
  const GPtrArray *leaves = scope->leaves;
  for (guint i = 0; leaves->len > 1 && i < leaves->len; i++) {
    if (may_move(leaves->pdata[i]))
      add_loops(scope, query, leaves->pdata[i], query->sql, leaves->len);
  }
  for (guint i = 0; leaves->len && i < scope->terms->len && !SCOPE_ERROR(scope)->code; i++)
    plan_term(scope, query, scope->terms->pdata[i]);
}

/* Orders ------------------------------------------------------------------------------------- */

bool variant_is_an_order(VariantKind kind) {
  return kind == VARIANT_SCAN || kind == VARIANT_GROUPS_BACKWARD;
}

/* SQLite answers `(a, b) IN (subquery)` a key at a time, as it does a join. */
static bool tests_row_in_list(Scope *scope, const PlanTerm *term) {
  const PgQuery__SubLink *link = NODE_IS(term->node, SUB_LINK) ? term->node->sub_link : NULL;
  return link && link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK &&
         NODE_IS(link->testexpr, ROW_EXPR) &&
         !open_order_has_effects(scope_find_subquery(scope, link->subselect->select_stmt)->query);
}

void variants_plan_groups(Scope *scope, PlanQuery *query, const char *descending) {
  if (query->order.sorted || !open_order_acts_on_each_row(query)) return;
  const char *sql = SCOPE_FORMAT(scope, "%s ORDER BY %s", query->sql, descending);
  add_variant(scope, query, (PlanVariant){VARIANT_GROUPS_BACKWARD, sql, NULL});
}

void variants_plan_scans(Scope *scope, PlanQuery *query) {
  if (query->order.variants || !(query->order.folds || open_order_acts_on_each_row(query))) return;
  const GPtrArray *leaves = scope->leaves;
  bool has_list = false;
  for (guint i = 0; i < scope->terms->len; i++)
    has_list |= tests_row_in_list(scope, scope->terms->pdata[i]);
  for (guint i = 0; i < leaves->len; i++) {
    const PlanQuery *input = ((const Source *)leaves->pdata[i])->query;
    if (input && !input->change && open_order_has_effects(input)) return;
    has_list |= input != NULL;
  }
  for (guint i = 0; has_list && i < leaves->len; i++) {
    Source *leaf = leaves->pdata[i];
    if (leaf->table) add_variant(scope, query, (PlanVariant){VARIANT_SCAN, query->sql, leaf});
  }
}

/* Indexes ------------------------------------------------------------------------------------ */

static bool is_indexed(Scope *scope, const Source *source, const PgExpr *key) {
  const Table *table = source->table;
  for (const Index *index = table->indexes; index < table->indexes + table->index_count; index++) {
    for (size_t i = 0; i < index->columns.count; i++) {
      const int slot = index->columns.slots[i];
      if (slot == NO_SLOT ||
          g_str_equal(flow_ignore(scope_source_column(scope, source, (size_t)slot))->sql, key->sql))
        return true;
    }
  }
  return false;
}

void variants_plan_index_order(Scope *scope, PlanQuery *query, const char *sort,
                               const PgExpr *first_key) {
  g_assert(g_str_has_suffix(query->sql, sort));
  const Source *source = scope->leaves->len == 1 ? scope->leaves->pdata[0] : NULL;
  if (!source || !source->table || !is_indexed(scope, source, first_key)) return;
  g_autoptr(GString) sql =
      g_string_new_len(query->sql, (gssize)(strlen(query->sql) - strlen(sort)));
  /* The LIMIT keeps SQLite from moving the WHERE below the sort. */
  const char *sorted = SCOPE_FORMAT(scope, " FROM (SELECT * FROM %s%s LIMIT -1) %s WHERE ",
                                    source->name, sort, source->name);
  if (g_string_replace(sql, SCOPE_FORMAT(scope, " FROM %s WHERE ", source->name), sorted, 1))
    add_variant(scope, query,
                (PlanVariant){VARIANT_INDEX_ORDER, SCOPE_FORMAT(scope, "%s", sql->str), NULL});
}

void variants_plan_early_stop(Scope *scope, const PlanQuery *query, const PgExpr *first_key) {
  if (scope->leaves->len != 1 || !query->marks || query->locks_later) return;
  Source *source = scope->leaves->pdata[0];
  const RowMark *mark = query->marks->pdata[0];
  source->may_stop_early = source->table && !source->table->partition_key &&
                           mark->flags & EFFECT_SKIP_LOCKED && is_indexed(scope, source, first_key);
}
