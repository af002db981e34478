/* The expressions and queries that the schema keeps. */
#include "sim/stores/postgres/ddl/private.h"

#include "sim/stores/postgres/exec/stream.h"

/* Storing ------------------------------------------------------------------------------------ */

static void add_use(Ddl *ddl, Stored *stored, Oid oid, const riffle_value *item) {
  stored->uses = grid_put(ddl->pool, stored->uses, oid, item, MEMBER);
}

/* The literal that a node is, with or without a cast to `type` (any, for NULL) around it. */
static PgQuery__String *literal_in(const Node *node, const char *type) {
  if (NODE_IS(node, TYPE_CAST)) {
    const PgQuery__TypeName *name = node->type_cast->type_name;
    if (!type || g_str_equal(name_of_parts(name->names, name->n_names).name, type))
      node = node->type_cast->arg;
  }
  return node_literal(node);
}

/* PostgreSQL looks up the sequence of `nextval('name')` once, and not at each call. */
static void bind_sequences(Ddl *ddl, Stored *stored) {
  static const char *const FUNCTIONS[] = {"nextval", "currval", "setval", NULL};
  g_autoptr(GPtrArray) calls = nodes_within_new(stored->node, NODE_KIND(FUNC_CALL));
  for (guint i = 0; i < calls->len; i++) {
    const PgQuery__FuncCall *call = ((const Node *)calls->pdata[i])->func_call;
    PgQuery__String *literal = call->n_args ? literal_in(call->args[0], "regclass") : NULL;
    if (!literal ||
        !g_strv_contains(FUNCTIONS, name_of_parts(call->funcname, call->n_funcname).name))
      continue;
    const Object *sequence = relation_find(ddl, name_of_text(ddl->pool, literal->sval), false);
    if (!sequence) return;
    literal->sval = (char *)object_lasting_name(ddl->pool, sequence)->text;
    add_use(ddl, stored, sequence->oid, riffle_null());
  }
}

Stored *stored_copy(Ddl *ddl, const Stored *stored) {
  Stored *copy = arena_copy(pool_arena(ddl->pool), stored, sizeof *stored);
  copy->node = node_copy(pool_arena(ddl->pool), stored->node);
  return copy;
}

Stored *stored_new(Ddl *ddl, const Table *table, const Node *node) {
  size_t count = table ? table->column_count : 0;
  const riffle_value **names = g_newa0(const riffle_value *, count + 1);
  for (size_t i = 0; i < count; i++) {
    if (table->columns[i].name) names[i] = riffle_string(ddl->pool, table->columns[i].name);
  }
  Stored *stored = stored_copy(
      ddl, &(Stored){node, ddl->exec->names, riffle_list(ddl->pool, names, count), NULL, NULL});
  bind_sequences(ddl, stored);
  return stored;
}

typedef struct Merge {
  Ddl *ddl;
  Stored *stored;
} Merge;

static bool merge_use(void *context, Oid oid, const riffle_value *item,
                      G_GNUC_UNUSED const void *entry) {
  const Merge *merge = context;
  add_use(merge->ddl, merge->stored, oid, item);
  return true;
}

void stored_add_uses(Ddl *ddl, Stored *stored, const Tree *uses) {
  grid_each(uses, merge_use, &(Merge){ddl, stored});
}

bool stored_uses_column(Ddl *ddl, const Stored *stored, const Table *table, int slot) {
  return stored && grid_get(stored->uses, table->object.oid, riffle_integer(ddl->pool, slot));
}

/* Trials ------------------------------------------------------------------------------------- */

void trial_open(Trial *trial, Ddl *ddl, const Table *table) {
  *trial = (Trial){ddl, exec_plan_context(ddl->exec), NULL, NULL};
  trial->scope = planner_start(&trial->context, 0);
  if (!table) return;
  trial->row = scope_table_source(trial->scope, table, 0);
  g_ptr_array_add(trial->scope->leaves, trial->row);
}

void trial_close(Trial *trial) {
  if (trial->scope) pg_executor_discard(trial->ddl->exec->executor, trial->scope->planner->plan);
}

const PgExpr *trial_translate(Trial *trial, const Stored *stored, const char *clause) {
  Scope *scope = schema_scope(trial->scope, trial->row, stored);
  const PgExpr *expr = pgexpr_translate(scope_clause(scope, clause), stored->node);
  if (scope->planner->statement.parameter_count)
    return DDL_RAISE(trial->ddl, "42P02", "there is no parameter in %s", clause);
  return expr;
}

void trial_fill(Trial *trial, Draft *draft, int slot, const PgExpr *value) {
  Ddl *ddl = trial->ddl;
  Scope *scope = trial->scope;
  GPtrArray *exprs = scope_array(scope);
  g_ptr_array_add(exprs, (void *)value);
  PlanQuery *query = scope_select_pinned(scope, exprs, scope->leaves, NULL);
  pg_executor_attach(ddl->exec->executor, scope->planner->plan);
  g_autoptr(GPtrArray) rows = draft_first_cells_new(ddl, draft);
  for (guint i = 0; i < rows->len && !ddl_failed(ddl); i++) {
    Row row = {.cells = rows->pdata[i]};
    Datum result = query_evaluate(ddl->exec, query, NULL, (const void *[]){&row});
    draft_set_cell(ddl, draft, i, slot, riffle_item(result, 0));
  }
}

const PgType *type_resolve(Ddl *ddl, const PgQuery__TypeName *name) {
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, NULL);
  return pgexpr_type(&trial.scope->base, name);
}

Plan *table_plan_new(Ddl *ddl, const Table *table, PgError *error) {
  PlanContext context = exec_plan_context(ddl->exec);
  context.error = error;
  const TableRules *rules = schema_rules_new(&context, table);
  return rules ? rules->plan : NULL;
}

/* Checking ----------------------------------------------------------------------------------- */

/* By name, since a translation that is refused stops short of some. */
static void note_columns(Ddl *ddl, Stored *stored, const Table *table, Purpose purpose) {
  g_autoptr(GPtrArray) references = nodes_within_new(stored->node, NODE_KIND(COLUMN_REF));
  if (references->len && purpose == PURPOSE_DEFAULT)
    DDL_RAISE(ddl, "0A000", "cannot use column reference in DEFAULT expression");
  for (guint i = 0; i < references->len; i++) {
    const PgQuery__ColumnRef *reference = ((const Node *)references->pdata[i])->column_ref;
    const char *name = node_text(reference->fields[reference->n_fields - 1]);
    for (size_t slot = 0; name && slot < stored->columns->length; slot++) {
      if (g_strcmp0(riffle_as_string(stored->columns->items[slot], NULL), name) != 0) continue;
      add_use(ddl, stored, table->object.oid, riffle_integer(ddl->pool, (int64_t)slot));
      if (purpose == PURPOSE_GENERATION && table->columns[slot].generated)
        DDL_RAISE(ddl, "42P17",
                  "cannot use generated column \"%s\" in column generation expression", name);
    }
  }
}

/* `DEFAULT 'now'` is the moment at which the table was made. */
static void freeze_literal(Trial *trial, Stored *stored, const PgExpr *value) {
  PgQuery__String *literal = literal_in(stored->node, NULL);
  Plan *plan = trial->scope->planner->plan;
  if (!literal || !value || !plan->reads_clock) return;
  PgExec *exec = trial->ddl->exec;
  GPtrArray *exprs = scope_array(trial->scope);
  g_ptr_array_add(
      exprs, (void *)pgexpr_coerce(&trial->scope->base, value, pgtype(PG_TEXT), CAST_EXPLICIT));
  Datum text =
      riffle_item(query_evaluate(exec, scope_select(trial->scope, exprs, ""), NULL, NULL), 0);
  literal->sval = (char *)riffle_as_string(text, "");
}

void stored_defer_refusal(Ddl *ddl, Stored *stored) {
  stored->opaque = ddl_take_refusal(ddl);
}

bool stored_check(Ddl *ddl, Stored *stored, const Table *table, Purpose purpose,
                  const Column *column) {
  static const char *const CLAUSES[] = {[PURPOSE_DEFAULT] = "DEFAULT expressions",
                                        [PURPOSE_GENERATION] = "column generation expressions",
                                        [PURPOSE_CHECK] = "check constraints",
                                        [PURPOSE_INDEX] = "index expressions",
                                        [PURPOSE_PREDICATE] = "index predicates"};
  note_columns(ddl, stored, table, purpose);
  if (ddl_failed(ddl)) return false;
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, purpose == PURPOSE_DEFAULT ? NULL : table);
  PgScope *base = &trial.scope->base;
  const PgExpr *expr = trial_translate(&trial, stored, CLAUSES[purpose]);
  if (column) expr = pgexpr_assign(base, expr, column->type, column->name);
  if (purpose == PURPOSE_DEFAULT) freeze_literal(&trial, stored, expr);
  if (expr && (purpose == PURPOSE_CHECK || purpose == PURPOSE_PREDICATE)) {
    if (!cast_exists(expr->type, pgtype(PG_BOOL), CAST_ASSIGNMENT))
      DDL_RAISE(ddl, "42804", "%s must be type boolean, not type %s", CLAUSES[purpose],
                pgtype_name(ddl->pool, expr->type));
    pgexpr_coerce(base, expr, pgtype(PG_BOOL), CAST_ASSIGNMENT);
  }
  const Plan *plan = trial.scope->planner->plan;
  if (purpose != PURPOSE_DEFAULT && purpose != PURPOSE_CHECK &&
      (plan->reads_clock || trial.scope->frame->is_volatile))
    DDL_RAISE(ddl, "42P17", "functions in %s must be marked IMMUTABLE", CLAUSES[purpose]);
  stored_add_uses(ddl, stored, plan->uses);
  stored_defer_refusal(ddl, stored);
  return !ddl_failed(ddl);
}

const Stored *stored_expression(Ddl *ddl, const Table *table, const Node *node, Purpose purpose,
                                const Column *column) {
  Stored *stored = stored_new(ddl, purpose == PURPOSE_DEFAULT ? NULL : table, node);
  return stored_check(ddl, stored, table, purpose, column) ? stored : NULL;
}
