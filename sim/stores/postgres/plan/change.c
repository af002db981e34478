#include "sim/stores/postgres/plan/change.h"

#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/plan/from.h"
#include "sim/stores/postgres/plan/locking.h"
#include "sim/stores/postgres/plan/schema.h"
#include "sim/stores/postgres/plan/select.h"
#include "sim/stores/postgres/plan/values.h"
#include "sim/stores/postgres/plan/variables.h"
#include "sim/stores/postgres/plan/variants.h"
#include "sim/stores/postgres/plan/where.h"
#include "sim/stores/postgres/plan/with.h"

#include <string.h>

/* Finds the table, and makes it the first leaf of `scope`. */
static bool add_target(Scope *scope, Change *change, const PgQuery__RangeVar *range,
                       const char *command) {
  riffle_pool *pool = SCOPE_POOL(scope);
  const Object *named = names_find(pool, scope->names, OBJECT_TABLE, name_of_range(range));
  if (named && named->kind == OBJECT_VIEW)
    return pgerror_refuse(SCOPE_ERROR(scope), "writing through the view %s", named->name);
  change->table =
      names_require(pool, scope->names, OBJECT_TABLE, name_of_range(range), SCOPE_ERROR(scope));
  if (change->table && change->table->partition_key && !range->inh && *command != 'I')
    pgerror_refuse(SCOPE_ERROR(scope), "ONLY for a partitioned table");
  WriteCommand write = *command == 'I'   ? WRITE_INSERT
                       : *command == 'U' ? WRITE_UPDATE
                                         : WRITE_DELETE;
  if (!change->table || !table_allows_write(change->table, write, SCOPE_ERROR(scope))) return false;
  change->target = scope_table_source(scope, change->table, LOCK_ROW_EXCLUSIVE);
  scope_add_table(scope, change->target, change->table, range->alias);
  scope->planner->plan->write_command = command;
  scope->planner->plan->changes_rows = true;
  return true;
}

static void *refuse_generated(Scope *scope, const Column *column) {
  return pgerror_raise(SCOPE_ERROR(scope), "428C9",
                       "column \"%s\" is GENERATED ALWAYS, and can only be set to DEFAULT",
                       column->name);
}

/* SET ---------------------------------------------------------------------------------------- */

/* The value for one column. That of `SET (a, b) = (DEFAULT, 1)` must be seen to be a default. */
static const Node *value_of(const PgQuery__ResTarget *item) {
  if (!NODE_IS(item->val, MULTI_ASSIGN_REF)) return item->val;
  const PgQuery__MultiAssignRef *multiple = item->val->multi_assign_ref;
  const Node *row = multiple->source;
  bool fits = NODE_IS(row, ROW_EXPR) && row->row_expr->n_args == (size_t)multiple->ncolumns;
  return fits ? row->row_expr->args[multiple->colno - 1] : item->val;
}

/* `current` is the column's value so far, for an assignment to a part of it. */
static const PgExpr *assigned_value(Scope *scope, const Column *column,
                                    const PgQuery__ResTarget *item, const PgExpr *current) {
  const Node *node = value_of(item);
  if (NODE_IS(node, SET_TO_DEFAULT) && !item->n_indirection) return schema_default(scope, column);
  if (column->generated || column->identity == IDENTITY_ALWAYS)
    return refuse_generated(scope, column);
  PgScope *base = scope_clause(scope, "UPDATE");
  const PgExpr *value = pgexpr_translate(base, node);
  if (item->n_indirection)
    value = pgexpr_assign_part(base, current, item->indirection, item->n_indirection, value);
  return pgexpr_assign(base, value, column->type, column->name);
}

/* The parser repeats the subquery of `SET (a, b) = (SELECT ...)` for each column, and it runs once.
 */
static void share_subqueries(Node *const *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    Node *value = items[i]->res_target->val;
    if (NODE_IS(value, MULTI_ASSIGN_REF) && value->multi_assign_ref->colno > 1)
      value->multi_assign_ref->source = items[i - 1]->res_target->val->multi_assign_ref->source;
  }
}

/* One that is correlated and volatile would still run again for each column. */
static bool runs_once(Scope *scope, const Node *value) {
  const Node *shared = NODE_IS(value, MULTI_ASSIGN_REF) && value->multi_assign_ref->colno > 1
                           ? value->multi_assign_ref->source
                           : NULL;
  const Source *source = NODE_IS(shared, SUB_LINK)
                             ? scope_find_subquery(scope, shared->sub_link->subselect->select_stmt)
                             : NULL;
  return !source || !source->query->frame->is_volatile ||
         source->query->frame->captures->len == 0 ||
         pgerror_refuse(
             SCOPE_ERROR(scope),
             "setting several columns from a correlated subquery that calls a volatile function");
}

/* The expressions for change->slots, which it fills in by slot, as PostgreSQL evaluates them. */
static GPtrArray *plan_assignments(Scope *scope, Change *change, Node *const *items, size_t count) {
  const Table *table = change->table;
  const PgExpr **values = SCOPE_NEW(scope, const PgExpr *, table->column_count);
  share_subqueries(items, count);
  for (size_t i = 0; i < count; i++) {
    const PgQuery__ResTarget *item = items[i]->res_target;
    int slot = table_require_column(table, item->name, SCOPE_ERROR(scope));
    if (slot == NO_SLOT) return NULL;
    if (values[slot] && !item->n_indirection)
      return pgerror_raise(SCOPE_ERROR(scope), "42601",
                           "multiple assignments to same column \"%s\"", item->name);
    if (!values[slot])
      values[slot] = flow_ignore(scope_source_column(scope, scope->leaves->pdata[0], (size_t)slot));
    values[slot] = assigned_value(scope, &table->columns[slot], item, values[slot]);
    if (!values[slot] || !runs_once(scope, item->val)) return NULL;
  }
  GPtrArray *exprs = scope_array(scope);
  change->slots = SCOPE_NEW(scope, int, count);
  for (size_t slot = 0; slot < table->column_count; slot++) {
    if (!values[slot]) continue;
    change->slots[change->slot_count++] = (int)slot;
    g_ptr_array_add(exprs, (void *)values[slot]);
  }
  return exprs;
}

bool change_sets_key(const Change *change) {
  const Table *table = change->table;
  for (size_t i = 0; i < change->slot_count; i++) {
    if (table_is_key_column(table, change->slots[i])) return true;
  }
  return false;
}

/* UPDATE and DELETE -------------------------------------------------------------------------- */

/* What those two statements have in common. */
typedef struct Search {
  const char *command;
  const PgQuery__WithClause *with;
  const PgQuery__RangeVar *relation;
  Node *const *from;
  size_t from_count;
  const Node *where;
  Node *const *assignments;
  size_t assignment_count;
  Node *const *returning;
  size_t returning_count;
} Search;

static bool plan_search(Scope *scope, Change *change, const Search *search) {
  if (NODE_IS(search->where, CURRENT_OF_EXPR))
    return pgerror_refuse(SCOPE_ERROR(scope), "WHERE CURRENT OF");
  if (!with_plan(scope, search->with) ||
      !add_target(scope, change, search->relation, search->command))
    return false;
  g_autoptr(GString) from = g_string_new(" FROM ");
  g_string_append(from, ((const Source *)scope->leaves->pdata[0])->name);
  if (!from_plan(scope, search->from, search->from_count, from)) return false;
  scope->rechecks = true;
  const char *where = where_plan(scope, search->where);
  GPtrArray *values =
      where ? plan_assignments(scope, change, search->assignments, search->assignment_count) : NULL;
  if (!values) return false;
  change->rows = scope_select(
      scope, values, SCOPE_FORMAT(scope, "%s1%s%s", scope_handles(scope), from->str, where));
  change->rows->leaves = change->rows->order.inputs = scope->leaves;
  variants_plan_subqueries(scope, change->rows);
  variants_plan_scans(scope, change->rows);
  change->rows->partners = locking_partners(scope);
  if (search->returning_count)
    change->returning = select_returning(scope, search->returning, search->returning_count);
  if (!change_sets_key(change)) change->flags = locking_single_row_flags(scope);
  return !SCOPE_ERROR(scope)->code;
}

/* INSERT ------------------------------------------------------------------------------------- */

typedef struct Insert {
  const PgQuery__InsertStmt *node;
  const Table *table;
  int *slots; /* that the values go to, in their order */
  size_t slot_count;
} Insert;

static bool list_slots(Scope *scope, Insert *insert) {
  const Table *table = insert->table;
  bool *named = SCOPE_NEW(scope, bool, table->column_count);
  insert->slots = SCOPE_NEW(scope, int, table->column_count);
  for (size_t i = 0; i < insert->node->n_cols; i++) {
    const PgQuery__ResTarget *item = insert->node->cols[i]->res_target;
    int slot = table_require_column(table, item->name, SCOPE_ERROR(scope));
    if (slot == NO_SLOT) return false;
    if (item->n_indirection)
      return pgerror_refuse(SCOPE_ERROR(scope), "inserting into a part of a column");
    if (named[slot])
      return pgerror_raise(SCOPE_ERROR(scope), "42701", "column \"%s\" specified more than once",
                           item->name);
    named[slot] = true;
    insert->slots[insert->slot_count++] = slot;
  }
  for (size_t i = 0; insert->node->n_cols == 0 && i < table->column_count; i++) {
    if (table->columns[i].name) insert->slots[insert->slot_count++] = (int)i;
  }
  return true;
}

/* A whole row from the values that were given, among which NULL stands for DEFAULT. */
static GPtrArray *complete_row(Scope *scope, const Insert *insert, const GPtrArray *values,
                               const PgExpr **defaults) {
  const Table *table = insert->table;
  PgQuery__OverridingKind override = insert->node->override;
  if (values->len > insert->slot_count || values->len < insert->node->n_cols)
    return pgerror_raise(SCOPE_ERROR(scope), "42601", "INSERT has %u expressions for %zu columns",
                         values->len, insert->slot_count);
  GPtrArray *row = scope_array(scope);
  g_ptr_array_set_size(row, (int)table->column_count);
  for (guint i = 0; i < values->len; i++) {
    const Column *column = &table->columns[insert->slots[i]];
    if (!values->pdata[i] ||
        (column->identity && override == PG_QUERY__OVERRIDING_KIND__OVERRIDING_USER_VALUE))
      continue;
    if (column->generated || (column->identity == IDENTITY_ALWAYS &&
                              override != PG_QUERY__OVERRIDING_KIND__OVERRIDING_SYSTEM_VALUE))
      return refuse_generated(scope, column);
    row->pdata[insert->slots[i]] =
        (void *)pgexpr_assign(&scope->base, values->pdata[i], column->type, column->name);
  }
  for (size_t i = 0; i < table->column_count; i++) {
    if (row->pdata[i]) continue;
    if (!defaults[i]) defaults[i] = schema_default(scope, &table->columns[i]);
    row->pdata[i] = (void *)defaults[i];
  }
  return SCOPE_ERROR(scope)->code ? NULL : row;
}

/* Appends NULL for DEFAULT, and each field for `row.*`. */
static void add_given(Scope *scope, GPtrArray *given, const Node *item) {
  const PgExpr *value =
      NODE_IS(item, SET_TO_DEFAULT) ? NULL : pgexpr_translate(scope_clause(scope, "VALUES"), item);
  bool spreads = value && value->type->kind == PG_RECORD && NODE_IS(item, COLUMN_REF) &&
                 NODE_IS(item->column_ref->fields[item->column_ref->n_fields - 1], A_STAR);
  if (!spreads) g_ptr_array_add(given, (void *)value);
  for (size_t i = 0; spreads && i < value->type->labels->length; i++)
    g_ptr_array_add(given, (void *)pgexpr_member(&scope->base, value, i, value->type->fields[i]));
}

static PlanQuery *plan_given_rows(Scope *scope, const Insert *insert,
                                  const PgQuery__SelectStmt *values, const PgExpr **defaults) {
  GPtrArray *rows = scope_array(scope);
  g_autoptr(GPtrArray) given = g_ptr_array_new();
  for (size_t i = 0; i < values->n_values_lists; i++) {
    const PgQuery__List *list = values->values_lists[i]->list;
    if (list->n_items != values->values_lists[0]->list->n_items)
      return pgerror_raise(SCOPE_ERROR(scope), "42601", "VALUES lists must all be the same length");
    g_ptr_array_set_size(given, 0);
    for (size_t j = 0; j < list->n_items; j++) add_given(scope, given, list->items[j]);
    GPtrArray *row = complete_row(scope, insert, given, defaults);
    if (!row) return NULL;
    g_ptr_array_add(rows, row);
  }
  return values_query(scope, rows);
}

static PlanQuery *plan_new_rows(Scope *scope, const Insert *insert) {
  const PgExpr **defaults = SCOPE_NEW(scope, const PgExpr *, insert->table->column_count);
  const Node *body = insert->node->select_stmt;
  const PgQuery__SelectStmt *select = body ? body->select_stmt : NULL;
  if (select && select->n_values_lists && !select->n_sort_clause && !select->limit_count &&
      !select->limit_offset && !select->with_clause && !select->n_locking_clause)
    return plan_given_rows(scope, insert, select, defaults);
  GPtrArray *values = scope_array(scope);
  const char *rest = "";
  if (select) {
    PlanQuery *query = select_plan(scope, select, SELECT_UNTYPED);
    if (!query) return NULL;
    const Source *source = scope_query_source(scope, query);
    values = select_columns(scope, source);
    rest = SCOPE_FORMAT(scope, "1 FROM %s", source->name);
  }
  GPtrArray *row = complete_row(scope, insert, values, defaults);
  return row ? scope_select(scope, row, rest) : NULL;
}

/* ON CONFLICT -------------------------------------------------------------------------------- */

static bool holds_text(const GPtrArray *texts, const char *text) {
  return g_ptr_array_find_with_equal_func((GPtrArray *)texts, text, g_str_equal, NULL);
}

static bool holds_all(const GPtrArray *texts, const GPtrArray *wanted) {
  for (guint i = 0; i < wanted->len; i++) {
    if (!holds_text(texts, wanted->pdata[i])) return false;
  }
  return true;
}

static void add_text(GPtrArray *texts, const PgExpr *expr) {
  if (expr) g_ptr_array_add(texts, (void *)flow_ignore(expr)->sql);
}

static bool is_plain(Scope *scope, const PgQuery__IndexElem *element) {
  if (element->ordering != PG_QUERY__SORT_BY_DIR__SORTBY_DEFAULT ||
      element->nulls_ordering != PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT)
    return pgerror_raise(SCOPE_ERROR(scope), "42P10", "an order is not allowed in ON CONFLICT");
  return !(element->n_collation || element->n_opclass) ||
         pgerror_refuse(SCOPE_ERROR(scope), "a collation or an operator class in ON CONFLICT");
}

/* Equal expressions have equal SQL, which is how they are compared here. */
static bool is_inferred(Scope *scope, const Index *index, const PgQuery__InferClause *infer) {
  if (*infer->conname)
    return index->is_constraint && g_str_equal(index->constraint.name, infer->conname);
  Source *target = scope->leaves->pdata[0];
  GPtrArray *written = scope_array(scope);
  GPtrArray *indexed = scope_array(scope);
  for (size_t i = 0; i < infer->n_index_elems; i++) {
    const PgQuery__IndexElem *element = infer->index_elems[i]->index_elem;
    if (!is_plain(scope, element) || !variables_spare_column(scope, element->name)) return false;
    int slot = element->expr
                   ? NO_SLOT
                   : table_require_column(target->table, element->name, SCOPE_ERROR(scope));
    if (slot != NO_SLOT) add_text(written, scope_source_column(scope, target, (size_t)slot));
    if (element->expr)
      add_text(written, pgexpr_translate(scope_clause(scope, "index expressions"), element->expr));
  }
  for (size_t i = 0; i < index->columns.count; i++)
    add_text(indexed, schema_index_part(scope, target, index, i));
  if (!holds_all(written, indexed) || !holds_all(indexed, written)) return false;
  return !index->predicate ||
         pgexpr_implies(
             pgexpr_predicate(scope_clause(scope, "index predicates"), infer->where_clause),
             pgexpr_predicate(&schema_scope(scope, target, index->predicate)->base,
                              index->predicate->node));
}

static bool has_parameter(const Node *node) {
  g_autoptr(GPtrArray) found = node ? nodes_within_new(node, NODE_KIND(PARAM_REF)) : NULL;
  return found && found->len;
}

static bool plan_arbiters(Scope *scope, Change *change, const PgQuery__InferClause *infer) {
  const Table *table = change->table;
  bool any = change->takes_any_arbiter = !infer;
  change->arbiters = SCOPE_NEW(scope, bool, table->index_count);
  for (size_t i = 0; i < table->index_count; i++) {
    const Index *index = &table->indexes[i];
    change->arbiters[i] =
        (index->unique || (index_excludes(index) && (!infer || *infer->conname))) &&
        (!infer || is_inferred(scope, index, infer));
    any |= change->arbiters[i];
    for (size_t j = 0; infer && change->arbiters[i] && j < index->columns.count; j++) {
      if (index->columns.slots[j] != NO_SLOT)
        scope_note_read(scope, change->target, index->columns.slots[j]);
    }
  }
  /* A server infers it only as long as it plans the statement afresh for each call. */
  if (!any && has_parameter(infer->where_clause))
    pgerror_refuse(SCOPE_ERROR(scope), "choosing a partial index for ON CONFLICT by a parameter");
  if (!any)
    pgerror_raise(SCOPE_ERROR(scope), "42P10",
                  "there is no unique or exclusion constraint matching the ON CONFLICT "
                  "specification");
  return !SCOPE_ERROR(scope)->code;
}

static bool plan_upsert(Scope *target, Change *change, const PgQuery__InsertStmt *insert) {
  const PgQuery__OnConflictClause *clause = insert->on_conflict_clause;
  if (!clause->infer)
    return pgerror_raise(
        SCOPE_ERROR(target), "42601",
        "ON CONFLICT DO UPDATE requires inference specification or constraint name");
  Scope *scope = scope_bare(target);
  scope_add_table(scope, target->leaves->pdata[0], change->table, insert->relation->alias);
  scope_add_table(scope, scope_table_source(scope, change->table, 0), change->table,
                  &(PgQuery__Alias){.aliasname = "excluded"});
  GPtrArray *values = plan_assignments(scope, change, clause->target_list, clause->n_target_list);
  const PgExpr *condition =
      values && clause->where_clause
          ? pgexpr_condition(scope_clause(scope, "WHERE"), clause->where_clause)
          : NULL;
  if (SCOPE_ERROR(scope)->code) return false;
  change->upsert = scope_select_pinned(scope, values, scope->leaves, condition);
  return true;
}

/* `RETURNING xmax = 0` is how applications tell an inserted row from an updated one. */
static void add_xmax(Scope *scope) {
  const PgType **types = SCOPE_NEW(scope, const PgType *, 1);
  types[0] = pgtype(PG_INT8);
  Source *source = scope_source(scope, 1, types);
  g_ptr_array_add(scope->leaves, source);
  /* A partitioned table has no system columns to give. */
  if (!((const Source *)scope->leaves->pdata[0])->table->partition_key)
    ((PlanRelation *)scope->relations->pdata[0])->xmax = scope_source_column(scope, source, 0);
}

static bool plan_insert(Scope *scope, Change *change, const PgQuery__InsertStmt *node) {
  if (!with_plan(scope, node->with_clause) || !add_target(scope, change, node->relation, "INSERT"))
    return false;
  Insert insert = {node, change->table, NULL, 0};
  if (!list_slots(scope, &insert)) return false;
  change->given = insert.slots;
  change->given_count = node->select_stmt ? insert.slot_count : 0;
  change->rows = plan_new_rows(scope_bare(scope), &insert);
  const PgQuery__OnConflictClause *conflict = node->on_conflict_clause;
  if (!change->rows || (conflict && !plan_arbiters(scope, change, conflict->infer))) return false;
  if (conflict && conflict->action == PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_UPDATE &&
      !plan_upsert(scope, change, node))
    return false;
  if (node->n_returning_list == 0) return true;
  add_xmax(scope);
  change->returning = select_returning(scope, node->returning_list, node->n_returning_list);
  return change->returning;
}

static bool plan_by_kind(Scope *scope, PlanQuery *query, const Node *statement) {
  if (NODE_IS(statement, INSERT_STMT))
    return plan_insert(scope, query->change, statement->insert_stmt);
  if (NODE_IS(statement, UPDATE_STMT)) {
    const PgQuery__UpdateStmt *node = statement->update_stmt;
    query->kind = QUERY_UPDATE;
    return plan_search(scope, query->change,
                       &(Search){"UPDATE", node->with_clause, node->relation, node->from_clause,
                                 node->n_from_clause, node->where_clause, node->target_list,
                                 node->n_target_list, node->returning_list,
                                 node->n_returning_list});
  }
  const PgQuery__DeleteStmt *node = statement->delete_stmt;
  query->kind = QUERY_DELETE;
  return plan_search(scope, query->change,
                     &(Search){"DELETE", node->with_clause, node->relation, node->using_clause,
                               node->n_using_clause, node->where_clause, NULL, 0,
                               node->returning_list, node->n_returning_list});
}

/* Links what a query gives to the columns that get it. */
static void flow_into_table(Scope *scope, const Change *change, const PlanQuery *values,
                            bool is_whole_row) {
  const size_t count = is_whole_row ? change->table->column_count : change->slot_count;
  for (size_t i = 0; values && i < count; i++)
    scope_flow_into(scope, values->outputs[i], change->table,
                    is_whole_row ? i : (size_t)change->slots[i]);
}

PlanQuery *change_plan(Scope *outer, const Node *statement) {
  Scope *scope = scope_inner(outer);
  PlanQuery *query = scope_query(scope, QUERY_INSERT);
  query->change = SCOPE_NEW(scope, Change, 1);
  scope->planner->depth++;
  bool planned = plan_by_kind(scope, query, statement);
  scope->planner->depth--;
  const PlanQuery *returning = query->change->returning;
  if (returning) {
    query->count = query->width = returning->count;
    query->names = returning->names;
    query->types = returning->types;
    query->outputs = returning->outputs;
  }
  if (planned) {
    flow_into_table(scope, query->change, query->change->rows, query->kind == QUERY_INSERT);
    flow_into_table(scope, query->change, query->change->upsert, false);
  }
  return planned ? query : NULL;
}
