/* The walk over an expression's tree, and its simplest nodes. */
#include "sim/stores/postgres/expr/private.h"

#include "sim/stores/postgres/sql/versions.h"
#include "sim/stores/postgres/types/bytes.h"
#include "sim/stores/postgres/types/numeric.h"

#include <string.h>

enum { MAX_DEPTH = 250 };

const char *pgexpr_builtin_name(PgScope *scope, Node *const *names, size_t count) {
  const char *name = names[count - 1]->string->sval;
  const char *schema = count > 1 ? names[count - 2]->string->sval : "pg_catalog";
  if (strcmp(schema, "pg_catalog") == 0 || strcmp(schema, "public") == 0) return name;
  return SCOPE_REFUSE(scope, "%s.%s", schema, name);
}

/* Digits alone are the smallest of integer, bigint and numeric that holds them. */
static const PgExpr *number_literal(PgScope *scope, const char *text) {
  Datum number = numeric_parse(scope->statement->pool, text, scope->statement->error);
  if (!number) return NULL;
  if (number->type != RIFFLE_INTEGER || strpbrk(text, ".eE"))
    return pgexpr_constant(scope, pgtype(PG_NUMERIC), number);
  bool is_small = number->integer == (int32_t)number->integer;
  return pgexpr_constant(scope, pgtype(is_small ? PG_INT4 : PG_INT8), number);
}

static const PgExpr *literal(PgScope *scope, const PgQuery__AConst *node) {
  switch (node->val_case) {
  case PG_QUERY__A__CONST__VAL_IVAL: return pgexpr_integer(scope, node->ival->ival);
  case PG_QUERY__A__CONST__VAL_FVAL: return number_literal(scope, node->fval->fval);
  case PG_QUERY__A__CONST__VAL_BOOLVAL: return pgexpr_boolean(scope, node->boolval->boolval);
  case PG_QUERY__A__CONST__VAL_BSVAL:
    return pgexpr_constant(scope, pgtype(PG_BIT),
                           datum_parse(scope->statement->pool, pgtype(PG_BIT), node->bsval->bsval,
                                       scope->statement->error));
  case PG_QUERY__A__CONST__VAL_SVAL: {
    Datum text = riffle_string(scope->statement->pool, node->sval->sval);
    bytes_check_text(text->text, text->length, scope->statement->error);
    return pgexpr_constant(scope, pgtype(PG_UNKNOWN), text);
  }
  default: return pgexpr_constant(scope, pgtype(PG_UNKNOWN), NULL);
  }
}

static const PgExpr *type_cast(PgScope *scope, const PgQuery__TypeCast *node) {
  const PgType *type = pgexpr_type(scope, node->type_name);
  if (!type) return NULL;
  const PgExpr *expr = type->kind == PG_ARRAY && NODE_IS(node->arg, A_ARRAY_EXPR)
                           ? pgexpr_array(scope, node->arg->a_array_expr, pgtype_underlying(type))
                           : pgexpr_translate(scope, node->arg);
  return pgexpr_coerce(scope, expr, type, CAST_EXPLICIT);
}

static const PgExpr *collate(PgScope *scope, const PgQuery__CollateClause *node) {
  static const char *const BY_CODE_POINT[] = {"C", "POSIX", "default", "ucs_basic", NULL};
  const char *name = node->collname[node->n_collname - 1]->string->sval;
  if (!g_strv_contains(BY_CODE_POINT, name))
    return SCOPE_REFUSE(scope, "the collation \"%s\"", name);
  const PgExpr *expr = pgexpr_translate(scope, node->arg);
  if (!expr) return NULL;
  const PgType *type = expr->type->element ? expr->type->element : expr->type;
  if (type->kind == PG_UNKNOWN || pgtype_is_string(type)) return expr;
  return SCOPE_RAISE(scope, "42804", "collations are not supported by type %s",
                     pgexpr_type_name(scope, expr->type));
}

/* A set-returning function runs for every row, so it cannot stand where evaluation is conditional.
 */
static const PgExpr *conditional(PgScope *scope, const Node *node) {
  int set_calls = scope->set_calls;
  bool is_case = NODE_IS(node, CASE_EXPR);
  const PgExpr *expr =
      is_case ? pgexpr_case(scope, node->case_expr) : pgexpr_coalesce(scope, node->coalesce_expr);
  if (scope->set_calls == set_calls) return expr;
  return SCOPE_RAISE(scope, "0A000", "set-returning functions are not allowed in %s",
                     is_case ? "CASE" : "COALESCE");
}

static const PgExpr *dispatch(PgScope *scope, const Node *node) {
  switch (node->node_case) {
  case PG_QUERY__NODE__NODE_A_CONST: return literal(scope, node->a_const);
  case PG_QUERY__NODE__NODE_PARAM_REF:
    return scope->statement->hooks->parameter(scope, node->param_ref->number);
  case PG_QUERY__NODE__NODE_COLUMN_REF:
    return scope->statement->hooks->column(scope, node->column_ref);
  case PG_QUERY__NODE__NODE_TYPE_CAST: return type_cast(scope, node->type_cast);
  case PG_QUERY__NODE__NODE_COLLATE_CLAUSE: return collate(scope, node->collate_clause);
  case PG_QUERY__NODE__NODE_A_EXPR: return pgexpr_operation(scope, node->a_expr);
  case PG_QUERY__NODE__NODE_BOOL_EXPR: return pgexpr_logic(scope, node->bool_expr);
  case PG_QUERY__NODE__NODE_NULL_TEST: return pgexpr_null_test(scope, node->null_test);
  case PG_QUERY__NODE__NODE_BOOLEAN_TEST: return pgexpr_boolean_test(scope, node->boolean_test);
  case PG_QUERY__NODE__NODE_CASE_EXPR:
  case PG_QUERY__NODE__NODE_COALESCE_EXPR: return conditional(scope, node);
  case PG_QUERY__NODE__NODE_MIN_MAX_EXPR: return pgexpr_extreme(scope, node->min_max_expr);
  case PG_QUERY__NODE__NODE_FUNC_CALL: return pgexpr_call(scope, node->func_call);
  case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION:
    return pgexpr_keyword_function(scope, node->sqlvalue_function);
  case PG_QUERY__NODE__NODE_SUB_LINK: return pgexpr_sublink(scope, node->sub_link);
  case PG_QUERY__NODE__NODE_MULTI_ASSIGN_REF:
    return pgexpr_multiple_assignment(scope, node->multi_assign_ref);
  case PG_QUERY__NODE__NODE_A_ARRAY_EXPR: return pgexpr_array(scope, node->a_array_expr, NULL);
  case PG_QUERY__NODE__NODE_ROW_EXPR: return pgexpr_row_constructor(scope, node->row_expr);
  case PG_QUERY__NODE__NODE_A_INDIRECTION: return pgexpr_indirection(scope, node->a_indirection);
  case PG_QUERY__NODE__NODE_SET_TO_DEFAULT:
    return SCOPE_RAISE(scope, "42601", "DEFAULT is not allowed in this context");
  case PG_QUERY__NODE__NODE_NAMED_ARG_EXPR:
    return SCOPE_REFUSE(scope, "the named argument %s", node->named_arg_expr->name);
  case PG_QUERY__NODE__NODE_GROUPING_FUNC: return SCOPE_REFUSE(scope, "GROUPING");
  default:
    if (node_newer_feature(node)) return SCOPE_REFUSE(scope, "%s", node_newer_feature(node));
    return SCOPE_REFUSE(
        scope, "an expression of kind %s",
        protobuf_c_message_descriptor_get_field(node->base.descriptor, node->node_case)->name);
  }
}

static bool is_grouped(const PgScope *scope, const PgExpr *expr) {
  for (size_t i = 0; i < scope->group_count; i++)
    if (strcmp(scope->groups[i]->sql, expr->sql) == 0) return true;
  return false;
}

const PgExpr *pgexpr_translate(PgScope *scope, const Node *node) {
  PgStatement *statement = scope->statement;
  if (statement->depth >= MAX_DEPTH)
    SCOPE_REFUSE(scope, "an expression nested more than %d deep", MAX_DEPTH);
  if (statement->error->code) return NULL;
  const char *ungrouped = scope->ungrouped;
  statement->depth++;
  const PgExpr *expr = dispatch(scope, node);
  statement->depth--;
  if (statement->error->code) return NULL;
  if (is_grouped(scope, expr)) scope->ungrouped = ungrouped;
  return expr;
}

const PgExpr *pgexpr_translate_branch(PgScope *scope, const Node *node, bool unreached) {
  scope->statement->unreached += unreached;
  const PgExpr *expr = pgexpr_translate(scope, node);
  scope->statement->unreached -= unreached;
  return expr;
}

const PgExpr **pgexpr_translate_all(PgScope *scope, Node *const *nodes, size_t count) {
  const PgExpr **exprs = SCOPE_NEW(scope, const PgExpr *, count);
  for (size_t i = 0; i < count; i++) exprs[i] = pgexpr_translate(scope, nodes[i]);
  return scope->statement->error->code ? NULL : exprs;
}
