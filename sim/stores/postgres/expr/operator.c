/* Operators, and the constructs that are defined by them: IN, ANY, BETWEEN, NULLIF and so on. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"

#include <string.h>

/* One side of a comparison. A row constructor is compared field by field, so it is kept apart. */
typedef struct Operand {
  const PgExpr **fields;
  size_t count;
} Operand;

/* `left` is NULL for a prefix operator. */
static bool find_operator(PgScope *scope, const char *name, const PgType *left, const PgType *right,
                          Overload *overload) {
  PgStatement *statement = scope->statement;
  OverloadVerdict verdict = OVERLOAD_NO_MATCH;
  const PgType *types[] = {left, right};
  if (!statement->hooks->supports(scope, g_str_has_prefix(name, "IS") ? "=" : name,
                                  left ? types : &right, left ? 2 : 1))
    return false;
  if (pgtype_is_opaque(right) || (left && pgtype_is_opaque(left))) {
    verdict = OVERLOAD_NO_SUCH_NAME;
  } else if (!left || !pgexpr_find_comparison(scope, name, left, right, overload)) {
    verdict = overload_resolve(statement->pool, bridge_routines(statement->bridge), name,
                               left ? types : &right, left ? 2 : 1, overload);
  } else if (overload->routine) {
    verdict = OVERLOAD_FOUND;
  }
  if (verdict == OVERLOAD_FOUND && overload->routine->body) return !statement->error->code;
  g_autofree char *use =
      g_strdup_printf("%s%s%s %s", left ? pgexpr_type_name(scope, left) : "", left ? " " : "",
                      g_str_has_prefix(name, "IS") ? "=" : name, pgexpr_type_name(scope, right));
  if (verdict == OVERLOAD_NO_MATCH)
    return SCOPE_RAISE(scope, "42883", "operator does not exist: %s", use);
  if (verdict >= OVERLOAD_AMBIGUOUS)
    return SCOPE_RAISE(scope, "42725", "operator is not unique: %s", use);
  return SCOPE_REFUSE(scope, "the operator %s", use);
}

bool pgexpr_bind_operator(PgScope *scope, const char *name, const PgExpr **left,
                          const PgExpr **right, Overload *overload) {
  if (!*left || !*right || !find_operator(scope, name, (*left)->type, (*right)->type, overload))
    return false;
  const PgExpr *args[] = {*left, *right};
  if (!pgexpr_bind_arguments(scope, overload, args, 2)) return false;
  *left = args[0];
  *right = args[1];
  return true;
}

const PgExpr *pgexpr_operator(PgScope *scope, const char *name, const PgExpr *left,
                              const PgExpr *right) {
  Overload overload;
  if (!pgexpr_bind_operator(scope, name, &left, &right, &overload)) return NULL;
  if (overload_is_comparison(&overload))
    return pgexpr_compare(scope, overload.routine, left, right);
  return pgexpr_invoke(scope, &overload, PGEXPR_ARGS(left, right));
}

static const PgExpr *prefix_operator(PgScope *scope, const char *name, const PgExpr *operand) {
  Overload overload;
  if (!operand || !find_operator(scope, name, NULL, operand->type, &overload) ||
      !pgexpr_bind_arguments(scope, &overload, &operand, 1))
    return NULL;
  return pgexpr_invoke(scope, &overload, &operand, 1);
}

const PgExpr *pgexpr_quantified(PgScope *scope, const char *name, Quantifier quantifier,
                                const PgExpr *left, const PgExpr *array) {
  if (!left || !array) return NULL;
  if (array->type->kind != PG_ARRAY && array->type->kind != PG_UNKNOWN)
    return SCOPE_RAISE(scope, "42809", "op ANY/ALL (array) requires array on right side");
  Overload overload = {0};
  const PgType *element = array->type->element ? array->type->element : array->type;
  if (!find_operator(scope, name, left->type, element, &overload)) return NULL;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): raising an error gives false
  if (overload.result->kind != PG_BOOL)
    return SCOPE_RAISE(scope, "42809", "op ANY/ALL (array) requires operator to yield boolean");
  left = pgexpr_coerce(scope, left, overload.parameters[0], CAST_IMPLICIT);
  array = pgexpr_coerce(scope, array, pgtype_array(scope->statement->pool, overload.parameters[1]),
                        CAST_IMPLICIT);
  if (!left || !array) return NULL;
  /* As IN, `id = ANY($1)` can be looked up by key. */
  if (quantifier == QUANTIFIER_ANY && strcmp(name, "=") == 0 && !left->constant &&
      !left->parameter && !left->call)
    return pgexpr_format(scope, overload.result, "(%s IN (%s))", pgexpr_key(scope, left),
                         pgexpr_items_query(scope, array));
  return pgexpr_apply_quantified(scope, overload.routine, quantifier, left, array);
}

static Operand operand_of(PgScope *scope, Node *const *node, bool by_field) {
  Node *const *nodes = by_field ? (*node)->row_expr->args : node;
  size_t count = by_field ? (*node)->row_expr->n_args : 1;
  return (Operand){pgexpr_translate_all(scope, nodes, count), count};
}

static const PgExpr *order_rows(PgScope *scope, const char *name, Operand left, Operand right) {
  size_t count = left.count;
  const PgExpr **fields = SCOPE_NEW(scope, const PgExpr *, 2 * count);
  for (size_t i = 0; i < count; i++) {
    Overload overload;
    fields[i] = left.fields[i];
    fields[count + i] = right.fields[i];
    if (!pgexpr_bind_operator(scope, name, &fields[i], &fields[count + i], &overload)) return NULL;
    if (!overload_is_comparison(&overload))
      return SCOPE_REFUSE(scope, "the operator %s on rows", name);
  }
  return pgexpr_format(scope, pgtype(PG_BOOL), "((%s) %s (%s))",
                       pgexpr_join_keys(scope, fields, count), name,
                       pgexpr_join(scope, fields + count, count, ", "));
}

static const PgExpr *operate(PgScope *scope, const char *name, Operand left, Operand right) {
  if (!left.fields || !right.fields) return NULL;
  if (left.count != right.count)
    return SCOPE_RAISE(scope, "42601", "unequal number of entries in row expressions");
  if (left.count == 0) return SCOPE_RAISE(scope, "0A000", "cannot compare rows of zero length");
  if (left.count == 1) return pgexpr_operator(scope, name, *left.fields, *right.fields);
  bool all = strcmp(name, "=") == 0 || strcmp(name, "IS") == 0;
  if (!all && strcmp(name, "<>") != 0 && strcmp(name, "IS NOT") != 0)
    return order_rows(scope, name, left, right);
  const PgExpr **terms = SCOPE_NEW(scope, const PgExpr *, left.count);
  for (size_t i = 0; i < left.count; i++)
    terms[i] = pgexpr_operator(scope, name, left.fields[i], right.fields[i]);
  return pgexpr_junction(scope, all ? JUNCTION_AND : JUNCTION_OR, terms, left.count);
}

static const PgExpr *operate_on_nodes(PgScope *scope, const char *name, Node *const *left,
                                      Node *const *right) {
  bool by_field = NODE_IS(*left, ROW_EXPR) && NODE_IS(*right, ROW_EXPR);
  Operand first = operand_of(scope, left, by_field);
  return operate(scope, name, first, operand_of(scope, right, by_field));
}

static bool is_null_literal(const Node *node) {
  return NODE_IS(node, A_CONST) && node->a_const->isnull;
}

static const PgExpr *distinction(PgScope *scope, const PgQuery__AExpr *node, bool distinct) {
  if (!is_null_literal(node->lexpr) && !is_null_literal(node->rexpr))
    return operate_on_nodes(scope, distinct ? "IS NOT" : "IS", &node->lexpr, &node->rexpr);
  /* This form needs no equality operator. */
  const PgExpr *other = pgexpr_settle_untyped(
      scope, pgexpr_translate(scope, is_null_literal(node->lexpr) ? node->rexpr : node->lexpr));
  if (!other) return NULL;
  return pgexpr_format(scope, pgtype(PG_BOOL), "(%s IS %s)", other->sql,
                       distinct ? "NOT NULL" : "NULL");
}

/* `values` is the tested value and then the list. NULL, with no error, if they share no type. */
static const PgExpr *listed_in_one_type(PgScope *scope, const char *name, const PgExpr **values,
                                        size_t count) {
  const PgType *type = count > 2 ? pgexpr_common_type(scope, values, count) : NULL;
  Overload overload;
  if (!type || type->kind >= PG_ARRAY ||
      !find_operator(scope, name, values[0]->type, type, &overload))
    return NULL;
  bool constant = true;
  for (size_t i = 0; i < count; i++) {
    if (i) values[i] = pgexpr_coerce(scope, values[i], type, CAST_IMPLICIT);
    values[i] = pgexpr_coerce(scope, values[i], overload.parameters[0], CAST_IMPLICIT);
    if (!values[i]) return NULL;
    constant &= values[i]->constant;
    if (i) flow_among(scope, values[0], values[i]);
  }
  if (constant) return NULL;
  return pgexpr_format(scope, overload.result, "(%s %s (%s))", pgexpr_key(scope, values[0]),
                       *name == '=' ? "IN" : "NOT IN",
                       pgexpr_join(scope, values + 1, count - 1, ", "));
}

/* A long list of rows as a table, which SQLite searches. NULL, with no error, if it cannot be. */
static const PgExpr *listed_rows(PgScope *scope, const char *name, const Operand *rows,
                                 size_t count) {
  enum { SHORTEST = 32 };
  size_t width = rows[0].count;
  if (count < SHORTEST || width < 2) return NULL;
  const PgExpr **tested = SCOPE_NEW(scope, const PgExpr *, width);
  g_autoptr(GString) sql = g_string_new(NULL);
  for (size_t i = 1; i < count; i++) {
    if (rows[i].count != width) return NULL;
    for (size_t j = 0; j < width; j++) {
      const PgExpr *left = rows[0].fields[j];
      const PgExpr *right = rows[i].fields[j];
      Overload overload;
      if (!pgexpr_bind_operator(scope, name, &left, &right, &overload) ||
          !(right->constant || right->parameter) ||
          (tested[j] && strcmp(tested[j]->sql, left->sql) != 0))
        return NULL;
      tested[j] = left;
      g_string_append_printf(sql, "%s%s", j ? ", " : i > 1 ? "), (" : "", right->sql);
    }
  }
  return pgexpr_format(scope, pgtype(PG_BOOL), "((%s) %s (SELECT * FROM (VALUES (%s))))",
                       pgexpr_join_keys(scope, tested, width), *name == '=' ? "IN" : "NOT IN",
                       sql->str);
}

static const PgExpr *listed(PgScope *scope, const char *name, const PgQuery__AExpr *node) {
  const PgQuery__List *list = node->rexpr->list;
  size_t count = list->n_items;
  bool by_field = NODE_IS(node->lexpr, ROW_EXPR);
  for (size_t i = 0; i < count; i++) by_field &= NODE_IS(list->items[i], ROW_EXPR);
  Operand *operands = SCOPE_NEW(scope, Operand, count + 1);
  const PgExpr **values = SCOPE_NEW(scope, const PgExpr *, count + 1);
  for (size_t i = 0; i <= count; i++) {
    operands[i] = operand_of(scope, i ? &list->items[i - 1] : &node->lexpr, by_field);
    if (!operands[i].fields) return NULL;
    if (by_field) continue;
    values[i] = *operands[i].fields;
    operands[i].fields = &values[i];
  }
  const PgExpr *whole = by_field ? listed_rows(scope, name, operands, count + 1)
                                 : listed_in_one_type(scope, name, values, count + 1);
  if (whole || scope->statement->error->code) return whole;
  const PgExpr **terms = SCOPE_NEW(scope, const PgExpr *, count);
  for (size_t i = 0; i < count; i++) terms[i] = operate(scope, name, operands[0], operands[i + 1]);
  return pgexpr_junction(scope, *name == '=' ? JUNCTION_OR : JUNCTION_AND, terms, count);
}

static const PgExpr *within(PgScope *scope, Operand value, Operand low, Operand high) {
  const PgExpr *above = operate(scope, ">=", value, low);
  /* The first comparison may have given a parameter its type. */
  if (above && value.count == 1 && value.fields[0]->parameter)
    value.fields[0] = pgexpr_parameter(scope, value.fields[0]->parameter);
  return pgexpr_junction(scope, JUNCTION_AND,
                         PGEXPR_ARGS(above, operate(scope, "<=", value, high)));
}

static const PgExpr *between(PgScope *scope, const PgQuery__AExpr *node, bool symmetric) {
  Node *const *bounds = node->rexpr->list->items;
  bool by_field = NODE_IS(node->lexpr, ROW_EXPR) && NODE_IS(bounds[0], ROW_EXPR) &&
                  NODE_IS(bounds[1], ROW_EXPR);
  Operand value = operand_of(scope, &node->lexpr, by_field);
  Operand one = operand_of(scope, &bounds[0], by_field);
  Operand other = operand_of(scope, &bounds[1], by_field);
  const PgExpr *rising = within(scope, value, one, other);
  if (!symmetric) return rising;
  return pgexpr_junction(scope, JUNCTION_OR, PGEXPR_ARGS(rising, within(scope, value, other, one)));
}

static Datum exec_nullif(const RoutineCall *call) {
  bool equal = datum_compare(call->types[1], call->args[1],
                             cast_datum(call->pool, call->args[0], call->types[0], call->types[1],
                                        CAST_IMPLICIT, call->error)) == 0;
  return equal ? NULL : call->args[0];
}

static const PgExpr *null_if(PgScope *scope, const PgQuery__AExpr *node) {
  static const PgRoutine NULLIF = {.body = exec_nullif, .flags = ROUTINE_LAX};
  const PgExpr *given = pgexpr_translate(scope, node->lexpr);
  const PgExpr *left = given;
  const PgExpr *right = pgexpr_translate(scope, node->rexpr);
  Overload overload;
  if (!pgexpr_bind_operator(scope, "=", &left, &right, &overload)) return NULL;
  /* PostgreSQL has operators across these types, which leave the left operand as it is. */
  if ((pgtype_is_integer(given->type) && pgtype_is_integer(left->type)) ||
      pgtype_is_instant(given->type) || given->type->kind == PG_FLOAT4)
    left = given;
  return pgexpr_apply(scope, &NULLIF, left->type, PGEXPR_ARGS(left, right));
}

static const PgExpr *quantified(PgScope *scope, const char *name, Quantifier quantifier,
                                const PgQuery__AExpr *node) {
  const PgExpr *left = pgexpr_translate(scope, node->lexpr);
  return pgexpr_quantified(scope, name, quantifier, left, pgexpr_translate(scope, node->rexpr));
}

const PgExpr *pgexpr_operation(PgScope *scope, const PgQuery__AExpr *node) {
  const char *name = pgexpr_builtin_name(scope, node->name, node->n_name);
  if (!name) return NULL;
  switch (node->kind) {
  case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ANY: return quantified(scope, name, QUANTIFIER_ANY, node);
  case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ALL: return quantified(scope, name, QUANTIFIER_ALL, node);
  case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT: return distinction(scope, node, true);
  case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT: return distinction(scope, node, false);
  case PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF: return null_if(scope, node);
  case PG_QUERY__A__EXPR__KIND__AEXPR_IN: return listed(scope, name, node);
  case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN: return between(scope, node, false);
  case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN_SYM: return between(scope, node, true);
  case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN:
    return pgexpr_not(scope, between(scope, node, false));
  case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN_SYM:
    return pgexpr_not(scope, between(scope, node, true));
  default:
    if (!node->lexpr) return prefix_operator(scope, name, pgexpr_translate(scope, node->rexpr));
    if (NODE_IS(node->lexpr, ROW_EXPR) && NODE_IS(node->rexpr, SUB_LINK))
      return pgexpr_compare_with_row_query(scope, name, node->lexpr->row_expr,
                                           node->rexpr->sub_link);
    return operate_on_nodes(scope, name, &node->lexpr, &node->rexpr);
  }
}

const PgExpr *pgexpr_compare_fields(PgScope *scope, const char *name, const PgExpr **left,
                                    const PgExpr **right, size_t count) {
  return operate(scope, name, (Operand){left, count}, (Operand){right, count});
}
