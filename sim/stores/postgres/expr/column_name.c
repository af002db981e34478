/* The names that PostgreSQL gives to result columns. */
#include "sim/stores/postgres/expr/private.h"

static const char *last_word(Node *const *nodes, size_t count) {
  while (count--)
    if (NODE_IS(nodes[count], STRING)) return nodes[count]->string->sval;
  return NULL;
}

static const char *keyword_name(PgQuery__SQLValueFunctionOp op) {
  static const char *const NAMES[] = {
      "current_date", "current_time", "current_time",   "current_timestamp", "current_timestamp",
      "localtime",    "localtime",    "localtimestamp", "localtimestamp",    "current_role",
      "current_user", "user",         "session_user",   "current_catalog",   "current_schema"};
  return NAMES[op - PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE];
}

static const char *sublink_name(const PgQuery__SubLink *link) {
  if (link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) return "exists";
  if (link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK) return "array";
  if (link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK) return NULL;
  const PgQuery__SelectStmt *select = link->subselect->select_stmt;
  while (select->larg) select = select->larg;
  if (!select->n_target_list) return "column1";
  const PgQuery__ResTarget *target = select->target_list[0]->res_target;
  return *target->name ? target->name : pgexpr_column_name(target->val);
}

/* A name that survives a cast or a CASE around it, or NULL. */
static const char *strong_name(const Node *node) {
  if (!node) return NULL;
  switch (node->node_case) {
  case PG_QUERY__NODE__NODE_COLUMN_REF:
    return last_word(node->column_ref->fields, node->column_ref->n_fields);
  case PG_QUERY__NODE__NODE_FUNC_CALL:
    return last_word(node->func_call->funcname, node->func_call->n_funcname);
  case PG_QUERY__NODE__NODE_A_INDIRECTION: {
    const char *field =
        last_word(node->a_indirection->indirection, node->a_indirection->n_indirection);
    return field ? field : strong_name(node->a_indirection->arg);
  }
  case PG_QUERY__NODE__NODE_A_EXPR:
    return node->a_expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF ? "nullif" : NULL;
  case PG_QUERY__NODE__NODE_TYPE_CAST: return strong_name(node->type_cast->arg);
  case PG_QUERY__NODE__NODE_COLLATE_CLAUSE: return strong_name(node->collate_clause->arg);
  case PG_QUERY__NODE__NODE_CASE_EXPR: return strong_name(node->case_expr->defresult);
  case PG_QUERY__NODE__NODE_SUB_LINK: return sublink_name(node->sub_link);
  case PG_QUERY__NODE__NODE_A_ARRAY_EXPR: return "array";
  case PG_QUERY__NODE__NODE_ROW_EXPR: return "row";
  case PG_QUERY__NODE__NODE_COALESCE_EXPR: return "coalesce";
  case PG_QUERY__NODE__NODE_MIN_MAX_EXPR:
    return node->min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_LEAST ? "least" : "greatest";
  case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION: return keyword_name(node->sqlvalue_function->op);
  default: return NULL;
  }
}

const char *pgexpr_column_name(const Node *node) {
  const char *name = strong_name(node);
  if (name) return name;
  switch (node->node_case) {
  case PG_QUERY__NODE__NODE_TYPE_CAST:
    return last_word(node->type_cast->type_name->names, node->type_cast->type_name->n_names);
  case PG_QUERY__NODE__NODE_COLLATE_CLAUSE: return pgexpr_column_name(node->collate_clause->arg);
  case PG_QUERY__NODE__NODE_A_INDIRECTION: return pgexpr_column_name(node->a_indirection->arg);
  case PG_QUERY__NODE__NODE_CASE_EXPR: return "case";
  default: return "?column?";
  }
}
