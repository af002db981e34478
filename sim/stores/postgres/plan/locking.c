#include "sim/stores/postgres/plan/locking.h"

#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/plan/variables.h"

#include <string.h>

/* Locking clauses ---------------------------------------------------------------------------- */

static bool covers(const PgQuery__LockingClause *clause, const char *name) {
  for (size_t i = 0; i < clause->n_locked_rels; i++) {
    if (g_str_equal(clause->locked_rels[i]->range_var->relname, name)) return true;
  }
  return clause->n_locked_rels == 0;
}

GPtrArray *locking_inherited(Scope *scope, const char *name) {
  GPtrArray *inherited = scope_array(scope);
  for (guint i = 0; i < scope->locking->len; i++) {
    if (!covers(scope->locking->pdata[i], name)) continue;
    PgQuery__LockingClause *clause = SCOPE_NEW(scope, PgQuery__LockingClause, 1);
    *clause = *(const PgQuery__LockingClause *)scope->locking->pdata[i];
    clause->n_locked_rels = 0;
    g_ptr_array_add(inherited, clause);
  }
  return inherited;
}

/* The strongest mode and the least patience of the clauses that cover a name. */
static RowMark combine(const Scope *scope, const char *name) {
  RowMark mark = {0};
  for (guint i = 0; i < scope->locking->len; i++) {
    const PgQuery__LockingClause *clause = scope->locking->pdata[i];
    if (!covers(clause, name)) continue;
    unsigned strength = clause->strength - PG_QUERY__LOCK_CLAUSE_STRENGTH__LCS_FORKEYSHARE;
    mark.mode = MAX(mark.mode, (unsigned)LOCK_FOR_KEY_SHARE << strength);
    if (clause->wait_policy == PG_QUERY__LOCK_WAIT_POLICY__LockWaitError)
      mark.flags |= EFFECT_NOWAIT;
    if (clause->wait_policy == PG_QUERY__LOCK_WAIT_POLICY__LockWaitSkip)
      mark.flags |= EFFECT_SKIP_LOCKED;
  }
  return mark;
}

static void mark_relation(Scope *scope, GPtrArray *marks, const PlanRelation *relation) {
  Source *source = relation->source;
  if (!source || !(source->table || (source->query && source->query->locks_later))) return;
  RowMark mark = combine(scope, relation->name);
  if (!mark.mode) return;
  if (relation->nullable)
    pgerror_raise(SCOPE_ERROR(scope), "0A000",
                  "FOR UPDATE cannot be applied to the nullable side of an outer join");
  while (scope->leaves->pdata[mark.leaf] != source) mark.leaf++;
  g_ptr_array_add(marks, arena_copy(source->plan->arena, &mark, sizeof mark));
  if (!source->table) return;
  source->table_lock = LOCK_ROW_SHARE;
  if (!source->plan->write_command) source->plan->write_command = "SELECT FOR UPDATE";
}

static bool check_lockable(Scope *scope, const char *name) {
  for (guint i = 0; i < scope->relations->len; i++) {
    const PlanRelation *relation = scope->relations->pdata[i];
    if (!g_str_equal(relation->name, name)) continue;
    return relation->nested || (relation->source && relation->source->table) ||
           pgerror_raise(SCOPE_ERROR(scope), "0A000", "FOR UPDATE cannot be applied to \"%s\"",
                         name);
  }
  return pgerror_raise(SCOPE_ERROR(scope), "42P01",
                       "relation \"%s\" in FOR UPDATE clause not found in FROM clause", name);
}

GPtrArray *locking_marks(Scope *scope) {
  GPtrArray *marks = scope_array(scope);
  for (guint i = 0; i < scope->locking->len; i++) {
    const PgQuery__LockingClause *clause = scope->locking->pdata[i];
    for (size_t j = 0; j < clause->n_locked_rels; j++)
      check_lockable(scope, clause->locked_rels[j]->range_var->relname);
  }
  for (guint i = 0; i < scope->relations->len; i++)
    mark_relation(scope, marks, scope->relations->pdata[i]);
  return SCOPE_ERROR(scope)->code ? NULL : marks;
}

/* Conditions --------------------------------------------------------------------------------- */

/* Whether the source is the only one of the plan that the expression reads. */
static bool reads_only(const PgExpr *expr, const Source *source) {
  const GPtrArray *sources = source->plan->sources;
  for (guint i = 0; i < sources->len; i++) {
    g_autofree char *prefix = g_strconcat(((const Source *)sources->pdata[i])->name, ".", NULL);
    if ((strstr(expr->sql, prefix) != NULL) != (sources->pdata[i] == source)) return false;
  }
  return true;
}

static bool is_fixed(Scope *scope, const Node *node) {
  if (NODE_IS(node, TYPE_CAST)) return is_fixed(scope, node->type_cast->arg);
  if (variables_name(scope, node)) return !scope_has_column(scope, node->column_ref);
  return NODE_IS(node, A_CONST) || NODE_IS(node, PARAM_REF);
}

/* What the scope's terms say about every row that gets through. */
typedef struct Facts {
  GPtrArray *conditions; /* expressions that call nothing volatile */
  GHashTable *fixed;     /* the SQL of a column to the constant or parameter that it equals */
} Facts;

/* What `column` equals, given that it equals the column `known`. NULL if that is not fixed. */
static const PgExpr *passed_on(const Facts *facts, const PgExpr *known, const PgExpr *column) {
  /* Between other types, equality is not always transitive. */
  bool alike = known->type->kind == column->type->kind ||
               (pgtype_is_integer(known->type) && pgtype_is_integer(column->type));
  return alike ? g_hash_table_lookup(facts->fixed, known->sql) : NULL;
}

/* From `a = b AND b = 1`, makes `a = 1`. False if the term gives nothing new. */
static bool derive(const PlanTerm *term, Facts *facts) {
  PgScope *base = &term->scope->base;
  const PgQuery__AExpr *test = node_equality(term->node);
  for (int side = 0; test && side < 2; side++) {
    const Node *near = side ? test->lexpr : test->rexpr;
    const Node *far = side ? test->rexpr : test->lexpr;
    if (!NODE_IS(near, COLUMN_REF) || !(is_fixed(term->scope, far) || NODE_IS(far, COLUMN_REF)))
      continue;
    const PgExpr *column = pgexpr_translate(base, near);
    const PgExpr *value = pgexpr_translate(base, far);
    if (value && !is_fixed(term->scope, far)) value = passed_on(facts, value, column);
    if (!value || g_hash_table_contains(facts->fixed, column->sql)) continue;
    if (value->type->kind == PG_UNKNOWN && pgtype_is_integer(column->type))
      value = pgexpr_coerce(base, value, column->type, CAST_IMPLICIT);
    g_hash_table_insert(facts->fixed, (void *)column->sql, (void *)value);
    g_ptr_array_add(facts->conditions, (void *)pgexpr_operator(base, "=", column, value));
    return true;
  }
  return false;
}

static bool gather_facts(Scope *scope, Facts *facts) {
  const GPtrArray *terms = scope->terms;
  if (facts->conditions) return true;
  facts->conditions = scope_array(scope);
  for (guint i = 0; i < terms->len; i++) {
    size_t volatile_calls = scope->planner->volatile_calls;
    const PgExpr *condition = term_condition(terms->pdata[i]);
    if (scope->planner->volatile_calls == volatile_calls)
      g_ptr_array_add(facts->conditions, (void *)condition);
  }
  for (guint i = 0; i < terms->len;) i = derive(terms->pdata[i], facts) ? 0 : i + 1;
  return !SCOPE_ERROR(scope)->code;
}

static bool takes_filters(const PlanQuery *query) {
  return query->marks && !query->limits && !query->locks_later;
}

static void add_filter(Scope *scope, Source *source, const PgExpr *term, bool nullable) {
  if (nullable || scope->frame->captures->len)
    pgerror_refuse(SCOPE_ERROR(scope), "in a correlated query or over an outer join, a WHERE on a "
                                       "subquery that locks rows and has no LIMIT");
  PlanQuery *query = source->query;
  GPtrArray *leaves = scope_array(scope);
  g_ptr_array_add(leaves, source);
  if (!query->filters) query->filters = scope_array(scope);
  g_ptr_array_add(query->filters, scope_select_pinned(scope, scope_array(scope), leaves, term));
}

/* For `id = 1 AND id IN (SELECT ... FOR UPDATE)`. */
static void push_into_in(Scope *scope, const PlanTerm *term, Facts *facts) {
  const PgQuery__SubLink *link = NODE_IS(term->node, SUB_LINK) ? term->node->sub_link : NULL;
  if (!link || link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK || link->n_oper_name ||
      !NODE_IS(link->testexpr, COLUMN_REF))
    return;
  Source *source = scope_find_subquery(scope, link->subselect->select_stmt);
  if (!takes_filters(source->query) || source->query->frame->captures->len ||
      !gather_facts(scope, facts))
    return;
  const PgExpr *column = scope_source_column(scope, source, 0);
  const PgExpr *value =
      passed_on(facts, pgexpr_translate(&term->scope->base, link->testexpr), column);
  if (value) add_filter(scope, source, pgexpr_operator(&scope->base, "=", column, value), false);
}

bool locking_push_down(Scope *scope) {
  g_autoptr(GHashTable) fixed = g_hash_table_new(g_str_hash, g_str_equal);
  Facts facts = {NULL, fixed};
  for (guint i = 0; i < scope->relations->len; i++) {
    const PlanRelation *relation = scope->relations->pdata[i];
    if (!relation->nested || !takes_filters(relation->source->query)) continue;
    if (!gather_facts(scope, &facts)) return false;
    for (guint j = 0; j < facts.conditions->len; j++) {
      if (reads_only(facts.conditions->pdata[j], relation->source))
        add_filter(scope, relation->source, facts.conditions->pdata[j], relation->nullable);
    }
  }
  for (guint i = 0; i < scope->terms->len && !SCOPE_ERROR(scope)->code; i++)
    push_into_in(scope, scope->terms->pdata[i], &facts);
  return !SCOPE_ERROR(scope)->code;
}

bool locking_is_correlated(const PlanQuery *query, const Frame *frame) {
  for (guint i = 0; i < query->frame->captures->len; i++) {
    if (((const Capture *)query->frame->captures->pdata[i])->owner == frame) return true;
  }
  return false;
}

/* Whether PostgreSQL turns the term into a join, and if so of which kind. */
static bool find_partner(Scope *scope, const Node *term, Partner *partner) {
  bool negated =
      NODE_IS(term, BOOL_EXPR) && term->bool_expr->boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR;
  if (negated) term = term->bool_expr->args[0];
  if (!NODE_IS(term, SUB_LINK)) return false;
  const PgQuery__SelectStmt *select = term->sub_link->subselect->select_stmt;
  partner->source = scope_find_subquery(scope, select);
  const PlanQuery *query = partner->source->query;
  if (term->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK) {
    partner->kind = PARTNER_IN;
    return !negated && query->frame->captures->len == 0;
  }
  partner->kind = negated ? PARTNER_NOT_EXISTS : PARTNER_EXISTS;
  return term->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK &&
         query->leaves && !query->marks && !query->frame->is_volatile && !select->with_clause &&
         !select->limit_offset && !select->larg && locking_is_correlated(query, scope->frame);
}

GPtrArray *locking_partners(Scope *scope) {
  GPtrArray *partners = scope_array(scope);
  for (guint i = 0; i < scope->terms->len; i++) {
    const PlanTerm *term = scope->terms->pdata[i];
    Partner partner;
    if (!find_partner(scope, term->node, &partner)) continue;
    partner.term =
        scope_select_pinned(scope, scope_array(scope), scope->leaves, term_condition(term));
    g_ptr_array_add(partners, arena_copy(scope->planner->plan->arena, &partner, sizeof partner));
  }
  return partners;
}

/* Statements on one row ---------------------------------------------------------------------- */

/* The slot that a term compares with a constant or a parameter, or NO_SLOT. */
static int fixed_slot(const PlanTerm *term) {
  const PgQuery__AExpr *test = node_equality(term->node);
  if (!test || !is_fixed(term->scope, test->rexpr)) return NO_SLOT;
  const Field *field = scope_field_of(term->scope, test->lexpr);
  /* Other types can be compared in ways that tell fewer values apart than the key does. */
  const PgType *type = field ? field->expr->type : NULL;
  bool exact = type && (pgtype_is_integer(type) || type->kind == PG_TEXT ||
                        type->kind == PG_VARCHAR || type->kind == PG_UUID);
  return exact ? field->slot : NO_SLOT;
}

unsigned locking_single_row_flags(Scope *scope) {
  const Plan *plan = scope->planner->plan;
  const Table *table = plan->sources->len == 1 ? ((Source *)plan->sources->pdata[0])->table : NULL;
  /* A waiter can tell that its row has moved to another partition. */
  const Index *key =
      table && !table->partition_key && !table->partition_bound && scope->planner->depth == 1
          ? table_identity(table)
          : NULL;
  /* A function or a trigger may act, or read the snapshot, before and after the wait. */
  if (scope->planner->context->variables || plan->calls_functions ||
      (table && (table->trigger_count || table->has_row_security)))
    return 0;
  if (!key || scope->planner->volatile_calls || scope->terms->len != key->columns.count) return 0;
  Slots seen = {0};
  for (size_t i = 0; i < key->columns.count; i++) {
    int slot = fixed_slot(scope->terms->pdata[i]);
    if (!slots_hold(&key->columns, slot) || slots_hold(&seen, slot)) return 0;
    seen.slots[seen.count++] = slot;
  }
  return EFFECT_MAY_COME_LATER | (plan->reads_clock ? EFFECT_READS_CLOCK : 0);
}
