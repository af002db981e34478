/* Making arrays and rows, and reaching into them and into jsonb. */
#include "sim/stores/postgres/expr/private.h"
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/list_text.h"

static Datum make_list(const RoutineCall *call) {
  return riffle_list(call->pool, call->args, call->count);
}

static Datum join_lists(const RoutineCall *call) {
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t i = 0; i < call->count; i++)
    for (size_t j = 0; j < call->args[i]->length; j++) datum_append(items, call->args[i]->items[j]);
  return result_list(call, items);
}

static Datum take_member(const RoutineCall *call) {
  return datum_item(call->args[0], (size_t)call->args[1]->integer);
}

const PgExpr *pgexpr_list(PgScope *scope, const PgType *type, const PgExpr *const *members,
                          size_t count) {
  static const PgRoutine LIST = {.body = make_list, .flags = ROUTINE_LAX};
  static const PgRoutine JOIN = {.body = join_lists};
  if (count <= FORMULA_MAX_ARGS) return pgexpr_apply(scope, &LIST, type, members, count);
  const PgExpr *parts[FORMULA_MAX_ARGS];
  size_t part_size = MAX(count / FORMULA_MAX_ARGS + 1, FORMULA_MAX_ARGS);
  size_t part_count = 0;
  for (size_t start = 0; start < count; start += part_size)
    parts[part_count++] = pgexpr_list(scope, type, members + start, MIN(part_size, count - start));
  return pgexpr_apply(scope, &JOIN, type, parts, part_count);
}

const PgExpr *pgexpr_member(PgScope *scope, const PgExpr *list, size_t index, const PgType *type) {
  static const PgRoutine MEMBER = {.body = take_member};
  return pgexpr_apply(scope, &MEMBER, type,
                      PGEXPR_ARGS(list, pgexpr_integer(scope, (int64_t)index)));
}

const PgExpr *pgexpr_array(PgScope *scope, const PgQuery__AArrayExpr *node, const PgType *type) {
  size_t count = node->n_elements;
  const PgExpr **items = pgexpr_translate_all(scope, node->elements, count);
  if (!items) return NULL;
  for (size_t i = 0; i < count; i++) {
    if (items[i]->type->kind == PG_ARRAY) return array_refuse_dimensions(scope->statement->error);
    if (type) items[i] = pgexpr_coerce(scope, items[i], type->element, CAST_EXPLICIT);
  }
  if (type) return pgexpr_list(scope, type, items, count);
  if (!count) return SCOPE_RAISE(scope, "42P18", "cannot determine type of empty array");
  const PgType *element = pgexpr_unify(scope, "ARRAY", items, count);
  return element ? pgexpr_list(scope, pgtype_array(scope->statement->pool, element), items, count)
                 : NULL;
}

const PgExpr *pgexpr_row(PgScope *scope, const char *const *names, const PgExpr *const *fields,
                         size_t count) {
  riffle_pool *pool = scope->statement->pool;
  const PgExpr **settled = SCOPE_NEW(scope, const PgExpr *, count);
  const PgType **types = SCOPE_NEW(scope, const PgType *, count);
  const riffle_value **labels = SCOPE_NEW(scope, const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    settled[i] = pgexpr_settle_untyped(scope, fields[i]);
    if (!settled[i]) return NULL;
    types[i] = pgtype_base(pool, settled[i]->type);
    labels[i] = names ? riffle_string(pool, names[i]) : riffle_format(pool, "f%zu", i + 1);
  }
  return pgexpr_list(scope, pgtype_record(pool, riffle_list(pool, labels, count), types), settled,
                     count);
}

static bool is_star(const Node *node) {
  return NODE_IS(node, COLUMN_REF) &&
         NODE_IS(node->column_ref->fields[node->column_ref->n_fields - 1], A_STAR);
}

const PgExpr **pgexpr_row_fields(PgScope *scope, const PgQuery__RowExpr *node, size_t *count) {
  const PgExpr **args = pgexpr_translate_all(scope, node->args, node->n_args);
  if (!args) return NULL;
  g_autoptr(GPtrArray) fields = g_ptr_array_sized_new(1);
  for (size_t i = 0; i < node->n_args; i++) {
    const PgType *type = args[i]->type;
    bool spreads = is_star(node->args[i]) && type->kind == PG_RECORD;
    if (!spreads) g_ptr_array_add(fields, (void *)args[i]);
    for (size_t j = 0; spreads && j < type->labels->length; j++)
      g_ptr_array_add(fields, (void *)pgexpr_member(scope, args[i], j, type->fields[j]));
  }
  *count = fields->len;
  return arena_copy(scope->statement->arena, fields->pdata, fields->len * sizeof *fields->pdata);
}

const PgExpr *pgexpr_row_constructor(PgScope *scope, const PgQuery__RowExpr *node) {
  size_t count = 0;
  const PgExpr **fields = pgexpr_row_fields(scope, node, &count);
  const PgExpr *row = fields ? pgexpr_row(scope, NULL, fields, count) : NULL;
  if (!row) return NULL;
  PgExpr *written = arena_copy(scope->statement->arena, row, sizeof *row);
  written->fields = fields;
  return written;
}

const PgExpr *pgexpr_range_constructor(PgScope *scope, const PgQuery__FuncCall *node) {
  if (node->n_args < 2 || node->n_args > 3) return NULL;
  QualifiedName name = name_of_parts(node->funcname, node->n_funcname);
  const PgType *type = g_str_has_suffix(name.name, "range")
                           ? pgtype_find_opaque(scope->statement->pool, name.name)
                           : NULL;
  if (!type) type = scope->statement->hooks->type(scope, name.schema, name.name);
  if (!type || type->kind != PG_RANGE || type->over) return NULL;
  const PgExpr *args[] = {
      pgexpr_constant(scope, type, NULL), NULL, NULL,
      pgexpr_constant(scope, pgtype(PG_TEXT), riffle_string(scope->statement->pool, "[)"))};
  for (size_t i = 0; i < node->n_args; i++) {
    const PgType *wanted = i < 2 ? type->subtype : pgtype(PG_TEXT);
    const PgExpr *arg = pgexpr_translate(scope, node->args[i]);
    if (arg && !cast_exists(arg->type, wanted, CAST_IMPLICIT))
      return SCOPE_RAISE(scope, "42883", "function %s does not take an argument of type %s",
                         name.name, pgexpr_type_name(scope, arg->type));
    args[i + 1] = pgexpr_coerce(scope, arg, wanted, CAST_IMPLICIT);
  }
  return pgexpr_function(scope, "range of", args, G_N_ELEMENTS(args));
}

static const PgExpr *select_field(PgScope *scope, const PgExpr *row, const char *name) {
  if (row->type->kind != PG_RECORD)
    return SCOPE_RAISE(scope, "42809",
                       "column notation .%s applied to type %s, which is not a composite type",
                       name, pgexpr_type_name(scope, row->type));
  int64_t index = pgtype_label_index(row->type, riffle_string(scope->statement->pool, name));
  if (index < 0)
    return SCOPE_RAISE(scope, "42703", "could not identify column \"%s\" in record data type",
                       name);
  return pgexpr_member(scope, row, (size_t)index, row->type->fields[index]);
}

static const PgExpr *array_index(PgScope *scope, const Node *node, int32_t absent) {
  if (!node) return pgexpr_integer(scope, absent);
  const PgExpr *index = pgexpr_translate(scope, node);
  if (index && !cast_exists(index->type, pgtype(PG_INT4), CAST_ASSIGNMENT))
    return SCOPE_RAISE(scope, "42804", "array subscript must have type integer");
  return pgexpr_coerce(scope, index, pgtype(PG_INT4), CAST_ASSIGNMENT);
}

/* One step of a path into jsonb, as text. */
static const PgExpr *json_step(PgScope *scope, const PgQuery__AIndices *indices) {
  if (indices->is_slice)
    return SCOPE_RAISE(scope, "42804", "jsonb subscript does not support slices");
  const PgExpr *step = pgexpr_translate(scope, indices->uidx);
  if (step && !cast_exists(step->type, pgtype(PG_INT4), CAST_IMPLICIT) &&
      !cast_exists(step->type, pgtype(PG_TEXT), CAST_IMPLICIT))
    return SCOPE_RAISE(scope, "42804", "subscript type %s is not supported",
                       pgexpr_type_name(scope, step->type));
  return pgexpr_coerce(scope, step, pgtype(PG_TEXT), CAST_EXPLICIT);
}

static const PgExpr *not_subscriptable(PgScope *scope, const PgExpr *expr) {
  return SCOPE_RAISE(scope, "42804",
                     "cannot subscript type %s because it does not support subscripting",
                     pgexpr_type_name(scope, expr->type));
}

static const PgExpr *subscript(PgScope *scope, const PgExpr *expr,
                               const PgQuery__AIndices *indices) {
  if (expr->type->kind == PG_JSONB)
    return pgexpr_function(scope, "jsonb_extract_path",
                           PGEXPR_ARGS(expr, json_step(scope, indices)));
  if (expr->type->kind != PG_ARRAY) return not_subscriptable(scope, expr);
  const PgExpr *first = array_index(scope, indices->lidx, 1);
  const PgExpr *last = array_index(scope, indices->uidx, INT32_MAX);
  /* Only a literal shows that a vector counts from 0: generate_subscripts agrees with the rest. */
  if (expr->type == &PGTYPE_VECTOR && NODE_IS(indices->uidx, A_CONST))
    last = pgexpr_operator(scope, "+", last, pgexpr_integer(scope, 1));
  if (indices->is_slice)
    return pgexpr_function(scope, "array slice", PGEXPR_ARGS(expr, first, last));
  return pgexpr_function(scope, "array item", PGEXPR_ARGS(expr, last));
}

const PgExpr *pgexpr_indirection(PgScope *scope, const PgQuery__AIndirection *node) {
  if (node->n_indirection > FORMULA_MAX_ARGS)
    return SCOPE_REFUSE(scope, "a chain of more than %d subscripts", FORMULA_MAX_ARGS);
  const PgExpr *expr = pgexpr_translate(scope, node->arg);
  bool in_array = false;
  for (size_t i = 0; expr && i < node->n_indirection; i++) {
    const Node *step = node->indirection[i];
    if (NODE_IS(step, A_STAR)) return SCOPE_REFUSE(scope, "(expression).* outside a select list");
    if (in_array && NODE_IS(step, A_INDICES))
      return array_refuse_dimensions(scope->statement->error);
    in_array = expr->type->kind == PG_ARRAY;
    expr = NODE_IS(step, STRING) ? select_field(scope, expr, step->string->sval)
                                 : subscript(scope, expr, step->a_indices);
  }
  return expr;
}

static Datum replace_member(const RoutineCall *call) {
  g_autoptr(GPtrArray) fields = g_ptr_array_new();
  for (size_t i = 0; i < call->type->labels->length; i++)
    datum_append(fields, (int64_t)i == call->args[1]->integer ? call->args[2]
                                                              : datum_item(call->args[0], i));
  return result_list(call, fields);
}

static const PgExpr *assign_field(PgScope *scope, const PgExpr *row, Node *const *subscripts,
                                  size_t count, const PgExpr *value) {
  static const PgRoutine REPLACE = {.body = replace_member, .flags = ROUTINE_LAX};
  const char *name = node_text(subscripts[0]);
  if (row->type->kind != PG_RECORD)
    return SCOPE_RAISE(scope, "42804",
                       "cannot assign to field \"%s\" because type %s is not a composite type",
                       name, pgexpr_type_name(scope, row->type));
  const PgExpr *field = select_field(scope, row, name);
  if (!field) return NULL;
  if (count > 1) value = pgexpr_assign_part(scope, field, subscripts + 1, count - 1, value);
  int64_t index = pgtype_label_index(row->type, riffle_string(scope->statement->pool, name));
  return pgexpr_apply(scope, &REPLACE, pgtype_underlying(row->type),
                      PGEXPR_ARGS(row, pgexpr_integer(scope, index),
                                  pgexpr_assign(scope, value, field->type, name)));
}

const PgExpr *pgexpr_assign_part(PgScope *scope, const PgExpr *container, Node *const *subscripts,
                                 size_t count, const PgExpr *value) {
  if (!container) return NULL;
  const PgType *type = container->type;
  if (NODE_IS(subscripts[0], STRING))
    return assign_field(scope, container, subscripts, count, value);
  if (type->kind == PG_ARRAY && count > 1 && NODE_IS(subscripts[0], A_INDICES) &&
      NODE_IS(subscripts[1], STRING)) {
    const PgExpr *item = subscript(scope, container, subscripts[0]->a_indices);
    value = pgexpr_assign_part(scope, item, subscripts + 1, count - 1, value);
    count = 1;
  }
  for (size_t i = 0; i < count; i++)
    if (!NODE_IS(subscripts[i], A_INDICES))
      return SCOPE_RAISE(scope, "42804", "cannot assign to a field of type %s",
                         pgexpr_type_name(scope, type));
  if (type->kind == PG_JSONB) {
    const PgExpr **steps = SCOPE_NEW(scope, const PgExpr *, count);
    for (size_t i = 0; i < count; i++) steps[i] = json_step(scope, subscripts[i]->a_indices);
    const PgExpr *path =
        pgexpr_list(scope, pgtype_array(scope->statement->pool, pgtype(PG_TEXT)), steps, count);
    return pgexpr_function(
        scope, "jsonb with item",
        PGEXPR_ARGS(container, path, pgexpr_require(scope, value, PG_JSONB, "SET")));
  }
  if (type->kind != PG_ARRAY) return not_subscriptable(scope, container);
  if (count > 1 || subscripts[0]->a_indices->is_slice)
    return SCOPE_REFUSE(scope, "assigning to a slice, or with several subscripts,");
  const PgExpr *index = array_index(scope, subscripts[0]->a_indices->uidx, 0);
  value = pgexpr_assign(scope, value, type->element, "element");
  return pgexpr_function(scope, "array with item", PGEXPR_ARGS(container, index, value));
}
