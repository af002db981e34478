#include "sim/stores/postgres/plan/variables.h"

#include <stdlib.h>

enum { MAX_NAME_PARTS = 3 };

Variable *variables_find(const Variables *variables, const char *const *names, size_t count,
                         size_t *used) {
  *used = 1;
  size_t number = *names[0] == '$' ? strtoul(names[0] + 1, NULL, 10) : 0;
  if (number >= 1 && number <= variables->numbered) return &variables->items[number - 1];
  for (size_t i = variables->count; i-- > 0;) {
    const Variable *named = &variables->items[i];
    if (!named->name || named->is_table) continue;
    Variable *variable = &variables->items[named->position];
    bool has_fields = variable->is_record || variable->type->kind == PG_RECORD;
    if (g_str_equal(named->name, names[0]) && (count == 1 || has_fields)) return variable;
    if (count > 1 && g_strcmp0(named->label, names[0]) == 0 && g_str_equal(named->name, names[1])) {
      *used = 2;
      return variable;
    }
  }
  return NULL;
}

static const Variables *variables_in(const Scope *scope) {
  return scope->is_stored ? NULL : scope->planner->context->variables;
}

static const PgExpr *use(Scope *scope, const Variable *variable) {
  if (!variable->type)
    return pgerror_raise(SCOPE_ERROR(scope), "55000", "record \"%s\" is not assigned yet",
                         variable->name);
  scope->planner->variable_types[variable->position] = variable->type;
  return pgexpr_sql(&scope->base, variable->type,
                    SCOPE_FORMAT(scope, "?%zu", variable->position + 1));
}

/* The variable that a reference begins with. `*field` is the name that follows, "*", or NULL. */
static const Variable *find_referenced(const Scope *scope, const PgQuery__ColumnRef *reference,
                                       const char **field) {
  const Variables *variables = variables_in(scope);
  const char *names[MAX_NAME_PARTS] = {"*"};
  size_t count = reference->n_fields;
  if (!variables || count > MAX_NAME_PARTS) return NULL;
  for (size_t i = 0; i < count; i++)
    names[i] = NODE_IS(reference->fields[i], A_STAR) ? "*" : node_text(reference->fields[i]);
  size_t used = 0;
  const Variable *variable = variables_find(variables, names, count, &used);
  *field = used < count ? names[used] : NULL;
  return count - used <= 1 ? variable : NULL;
}

static int64_t field_index(const Scope *scope, const Variable *variable, const char *field) {
  const PgType *type = variable->type;
  return type && type->kind == PG_RECORD
             ? pgtype_label_index(type, riffle_string(SCOPE_POOL(scope), field))
             : -1;
}

const PgExpr *variables_column(PgScope *base, const PgQuery__ColumnRef *reference) {
  Scope *scope = (Scope *)base;
  const char *field = NULL;
  const Variable *variable = find_referenced(scope, reference, &field);
  if (!variable) return scope_column(base, reference);
  bool is_whole = !field || g_str_equal(field, "*");
  int64_t index = is_whole ? 0 : field_index(scope, variable, field);
  NameConflict conflict = variables_in(scope)->conflict;
  if ((conflict != CONFLICT_USE_VARIABLE || index < 0) && scope_has_column(scope, reference)) {
    if (conflict == CONFLICT_USE_COLUMN || index < 0) return scope_column(base, reference);
    return pgerror_raise(SCOPE_ERROR(scope), "42702", "column reference \"%s%s%s\" is ambiguous",
                         variable->name, field ? "." : "", field ? field : "");
  }
  const PgExpr *whole = use(scope, variable);
  if (!whole || is_whole) return whole;
  if (index < 0)
    return pgerror_raise(SCOPE_ERROR(scope), "42703", "record \"%s\" has no field \"%s\"",
                         variable->name, field);
  return pgexpr_member(base, whole, (size_t)index, whole->type->fields[index]);
}

const PgExpr *variables_parameter(PgScope *base, int number) {
  Scope *scope = (Scope *)base;
  const Variables *variables = scope->planner->context->variables;
  if (!variables) return pgexpr_parameter(base, number);
  if (number < 1 || (size_t)number > variables->numbered)
    return pgerror_raise(SCOPE_ERROR(scope), "42P02", "there is no parameter $%d", number);
  return use(scope, &variables->items[number - 1]);
}

const GPtrArray *variables_star(Scope *scope, const PgQuery__ColumnRef *star) {
  const char *rest = NULL;
  const Variable *variable = find_referenced(scope, star, &rest);
  const PgExpr *whole = variable ? use(scope, variable) : NULL;
  if (!whole || whole->type->kind != PG_RECORD) return NULL;
  GPtrArray *fields = scope_array(scope);
  for (size_t i = 0; i < whole->type->labels->length; i++) {
    Field *field = SCOPE_NEW(scope, Field, 1);
    *field = (Field){whole->type->labels->items[i]->text,
                     pgexpr_member(&scope->base, whole, i, whole->type->fields[i]), NULL, NO_SLOT};
    g_ptr_array_add(fields, field);
  }
  return SCOPE_ERROR(scope)->code ? NULL : fields;
}

const PgExpr *variables_table(Scope *scope, const char *name) {
  const Variables *variables = variables_in(scope);
  for (size_t i = 0; variables && i < variables->count; i++) {
    const Variable *variable = &variables->items[i];
    if (variable->is_table && g_str_equal(variable->name, name)) return use(scope, variable);
  }
  return NULL;
}

bool variables_name(const Scope *scope, const Node *node) {
  return NODE_IS(node, COLUMN_REF) &&
         find_referenced(scope, node->column_ref, &(const char *){NULL});
}

bool variables_spare_column(Scope *scope, const char *name) {
  const Variables *variables = variables_in(scope);
  bool clashes = variables && variables->conflict == CONFLICT_ERROR &&
                 variables_find(variables, &name, 1, &(size_t){0});
  return !clashes ||
         pgerror_raise(SCOPE_ERROR(scope), "42702", "column reference \"%s\" is ambiguous", name);
}
