/* Name resolution, and what the parts of the planner share. Each fails as expr.h describes. */
#ifndef SIM_STORES_POSTGRES_PLAN_SCOPE_H
#define SIM_STORES_POSTGRES_PLAN_SCOPE_H

#include "sim/stores/postgres/plan/plan.h"

typedef struct Planner {
  PgStatement statement;
  const PlanContext *context;
  Plan *plan;
  int depth;                          /* of the query in hand */
  size_t volatile_calls;              /* so far */
  const PgType **variable_types;      /* the plan's parameter_types, in a function */
  const PgQuery__FuncCall *procedure; /* what CALL calls */
} Planner;

/* A column that a name can reach. */
typedef struct Field {
  const char *name;
  const PgExpr *expr;
  Source *source; /* NULL for one that JOIN USING has merged */
  int slot;
} Field;

/* An entry of FROM that a name can reach. */
typedef struct PlanRelation {
  const char *name;
  const char *schema; /* for a table or view without an alias */
  GPtrArray *fields;
  Source *source;     /* NULL for a join */
  bool scalar;        /* a function whose name means its one column */
  bool nullable;      /* on that side of an outer join */
  bool nested;        /* a view or a subquery, into which a locking clause reaches */
  const PgExpr *xmax; /* in the RETURNING of an INSERT */
} PlanRelation;

typedef struct Cte {
  const PgQuery__CommonTableExpr *node;
  struct Scope *scope; /* of its WITH */
  PlanQuery *query;
  bool started;      /* to be translated */
  bool in_recursion; /* its recursive term is being translated */
  bool recurs;
} Cte;

/* One of the conditions that AND joins, and a scope in which its names mean what they should. */
typedef struct PlanTerm {
  struct Scope *scope;
  const Node *node;
} PlanTerm;

typedef struct Scope {
  PgScope base;
  Planner *planner;
  struct Scope *outer;
  Frame *frame;
  Names names;
  GPtrArray *ctes, *relations;
  GPtrArray *fields;     /* those that need no qualifier, in the order of `*` */
  GPtrArray *leaves;     /* Sources, from left to right */
  GPtrArray *subqueries; /* the Sources of those in its expressions */
  GPtrArray *locking;    /* the locking clauses that apply at this level */
  GPtrArray *terms;      /* the Terms of WHERE, and of the ON of inner joins */
  bool rechecks;         /* its rows are locked, and so may be re-checked */
  /* Those before these are out of sight, as in the ON of a join. */
  size_t first_relation, first_field;
  bool forbids_subqueries;
  bool is_stored; /* the text is the schema's, and cannot see the variables of a function */
  Role user;      /* the current one, or the owner of the view that this is in */
} Scope;

/* Starts a plan, and returns its outermost scope. */
Scope *planner_start(const PlanContext *context, size_t parameter_count);
/* The plan or, after an error, NULL. */
Plan *planner_finish(Scope *scope);

#define SCOPE_NEW(scope, type, count) ARENA_NEW((scope)->planner->plan->arena, type, count)
#define SCOPE_FORMAT(scope, ...) arena_format((scope)->planner->plan->arena, __VA_ARGS__)
#define SCOPE_ERROR(scope) ((scope)->planner->context->error)
#define SCOPE_POOL(scope) ((scope)->planner->context->pool)

/* An array that the plan owns. */
GPtrArray *scope_array(const Scope *scope);
/* For a query inside `outer`, with a frame of its own. */
Scope *scope_inner(Scope *outer);
/* With the frame, the CTEs and the outer queries of `scope`, but none of its FROM. */
Scope *scope_bare(Scope *scope);
/* Says which clause comes next, for messages; it may hold no aggregate, window or set. */
PgScope *scope_clause(Scope *scope, const char *clause);

/* Adds the Terms of a condition, as the scope sees it now. */
void scope_add_terms(Scope *scope, const Node *condition);
const PgExpr *term_condition(const PlanTerm *term);

PlanQuery *scope_query(Scope *scope, QueryKind kind);
/*
 * `SELECT exprs, rest`, so `rest` is empty or begins with a column. Those of unknown type become
 * text. NULL if any expression is.
 */
PlanQuery *scope_select(Scope *scope, const GPtrArray *exprs, const char *rest);
/* The same over these Sources, which must be pinned when it runs. `condition` may be NULL. */
PlanQuery *scope_select_pinned(Scope *scope, const GPtrArray *exprs, GPtrArray *leaves,
                               const PgExpr *condition);
/* The handle of each leaf, as columns that are each followed by a comma. */
const char *scope_handles(const Scope *scope);

Source *scope_source(Scope *scope, size_t width, const PgType *const *types);
Source *scope_table_source(Scope *scope, const Table *table, unsigned table_lock);
Source *scope_query_source(Scope *scope, PlanQuery *query);
/* The Source of a subquery in one of the scope's expressions, or NULL if it has not been met. */
Source *scope_find_subquery(const Scope *scope, const PgQuery__SelectStmt *select);
/* How a Source is written in a FROM of this scope. */
const char *scope_source_sql(Scope *scope, const Source *source);
const PgExpr *scope_source_column(Scope *scope, const Source *source, size_t index);

/* Brings a Source into sight and makes it a leaf. A column whose name is NULL is left out. */
PlanRelation *scope_add(Scope *scope, Source *source, const char *name, const char *const *columns);
/* The same for a table, under its alias if it has one. */
PlanRelation *scope_add_table(Scope *scope, Source *source, const Table *as_named,
                              const PgQuery__Alias *alias);
/* Gives the first of `fields` these names. */
bool scope_rename(Scope *scope, GPtrArray *fields, Node *const *names, size_t count);
/* Records that a value, whose use may be NULL, is stored in a column. */
void scope_flow_into(Scope *scope, FlowUse *value, const Table *table, size_t slot);
/* Records that the plan depends on an object, or on one slot of it. */
void scope_note_use(Scope *scope, Oid oid, int slot);
/* The same for a column of a table's Source, which takes the privilege to select it. */
void scope_note_read(Scope *scope, Source *source, int slot);

/* A column of `owner`, as `scope` must write it. */
const PgExpr *scope_use(Scope *scope, Scope *owner, const Field *field);
/* The field of this level that a bare name means, or NULL. It is an error if there are two. */
const Field *scope_find_field(Scope *scope, const char *name);
/* The same for the last name of a column reference. NULL for any other node. */
const Field *scope_field_of(Scope *scope, const Node *node);
/* The fields that `*` or `t.*` stands for, and the scope that they belong to. */
const GPtrArray *scope_star(Scope *scope, const PgQuery__ColumnRef *star, Scope **owner);
/* Whether the reference names a column or a row of a relation that is in sight. */
bool scope_has_column(Scope *scope, const PgQuery__ColumnRef *reference);
const PgExpr *scope_column(PgScope *base, const PgQuery__ColumnRef *reference);

#endif
