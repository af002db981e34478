/* Giving types to literals and parameters, and converting expressions. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"

#include <string.h>

enum { MAX_PARAMETERS = 20000 };

static Datum exec_cast(const RoutineCall *call) {
  return cast_datum(call->pool, call->args[0], call->types[0], call->type,
                    (CastContext)call->routine->variant, call->error);
}

static const PgRoutine CAST = {.body = exec_cast, .variant = CAST_ASSIGNMENT};
static const PgRoutine EXPLICIT_CAST = {.body = exec_cast, .variant = CAST_EXPLICIT};

const char *pgexpr_type_name(PgScope *scope, const PgType *type) {
  return pgtype_name(scope->statement->pool, type);
}

const PgExpr *pgexpr_parameter(PgScope *scope, int number) {
  PgStatement *statement = scope->statement;
  if (number < 1) return SCOPE_RAISE(scope, "42P02", "there is no parameter $%d", number);
  if (number > MAX_PARAMETERS)
    return SCOPE_REFUSE(scope, "a statement with more than %d parameters", MAX_PARAMETERS);
  size_t had = statement->parameter_count;
  /* The array has room up to the next power of two. */
  if (!had || g_bit_storage((gulong)number) > g_bit_storage(had)) {
    PgParameter *grown = SCOPE_NEW(scope, PgParameter, (size_t)1 << g_bit_storage((gulong)number));
    if (had) memcpy(grown, statement->parameters, had * sizeof *grown);
    statement->parameters = grown;
  }
  statement->parameter_count = MAX(had, (size_t)number);
  const PgType *type = statement->parameters[number - 1].type;
  PgExpr *expr = SCOPE_NEW(scope, PgExpr, 1);
  *expr = (PgExpr){.type = type ? type : pgtype(PG_UNKNOWN),
                   .sql = arena_format(statement->arena, "?%d", number),
                   .parameter = number};
  return flow_from(scope, expr, FLOW_PARAMETER, NULL, (size_t)number - 1);
}

const PgType *const *pgexpr_parameter_types(PgStatement *statement) {
  const PgType **types = ARENA_NEW(statement->arena, const PgType *, statement->parameter_count);
  for (size_t i = 0; i < statement->parameter_count; i++) {
    types[i] = statement->parameters[i].type;
    if (!types[i] || statement->parameters[i].used_untyped)
      return pgerror_raise(statement->error, types[i] ? "42P08" : "42P18",
                           "could not determine data type of parameter $%zu", i + 1);
  }
  return types;
}

static const PgExpr *type_parameter(PgScope *scope, int number, const PgType *type) {
  PgParameter *parameter = &scope->statement->parameters[number - 1];
  type = pgtype_base(scope->statement->pool, type);
  if (parameter->type && parameter->type != type)
    return SCOPE_RAISE(scope, "42P08", "inconsistent types deduced for parameter $%d", number);
  parameter->type = type;
  return pgexpr_parameter(scope, number);
}

/* The time that a word such as "today" stands for, or NULL. */
static const PgExpr *relative_time(PgScope *scope, const char *word) {
  static const char *const DAYS[] = {"yesterday", "today", "tomorrow"};
  if (g_ascii_strcasecmp(word, "now") == 0) return pgexpr_function(scope, "now", NULL, 0);
  for (int i = 0; i < (int)G_N_ELEMENTS(DAYS); i++) {
    if (g_ascii_strcasecmp(word, DAYS[i]) != 0) continue;
    const PgExpr *today =
        pgexpr_coerce(scope, relative_time(scope, "now"), pgtype(PG_DATE), CAST_EXPLICIT);
    return pgexpr_operator(scope, "+", today, pgexpr_integer(scope, i - 1));
  }
  return NULL;
}

static const PgExpr *type_literal(PgScope *scope, Datum text, const PgType *type) {
  PgStatement *statement = scope->statement;
  const PgExpr *relative =
      text && pgtype_is_instant(type) ? relative_time(scope, text->text) : NULL;
  if (relative) return relative;
  /* Only an interval's modifier bears on how its text is read: `interval '5' minute`. */
  type = type->kind == PG_INTERVAL ? pgtype_underlying(type) : pgtype_base(statement->pool, type);
  return pgexpr_constant(
      scope, type, text ? datum_parse(statement->pool, type, text->text, statement->error) : NULL);
}

/* Whether the cast changes nothing in SQLite, so that a column can stay bare for its planner. */
static bool changes_nothing(const PgType *from, const PgType *to) {
  if (to->limit != PGTYPE_NO_LIMIT) return false;
  if (from->kind == to->kind) return to->kind < PG_ARRAY;
  switch (to->kind) {
  case PG_INT4: return from->kind == PG_INT2;
  case PG_INT8: return pgtype_is_integer(from);
  case PG_FLOAT8: return from->kind == PG_FLOAT4;
  case PG_TEXT: return from->kind == PG_VARCHAR;
  case PG_VARCHAR: return from->kind == PG_TEXT;
  case PG_TIMESTAMP: return from->kind == PG_TIMESTAMPTZ;
  case PG_TIMESTAMPTZ: return from->kind == PG_TIMESTAMP;
  default: return false;
  }
}

/* A conversion that only the store can make. It depends on the schema alone, so no hook is told. */
static const PgExpr *convert_in_store(PgScope *scope, const char *name, const PgExpr *expr,
                                      const PgType *type) {
  Overload overload;
  overload_resolve(scope->statement->pool, bridge_routines(scope->statement->bridge), name,
                   &expr->type, 1, &overload);
  return pgexpr_apply(scope, overload.routine, type, &expr, 1);
}

const PgExpr *pgexpr_check_domains(PgScope *scope, const PgExpr *expr) {
  return expr && pgtype_has_domain(expr->type)
             ? convert_in_store(scope, "domain value", expr, expr->type)
             : expr;
}

/* ROW(...) becomes a composite field by field, so that its literals take their types from that. */
static const PgExpr *convert_fields(PgScope *scope, const PgExpr *row, const PgType *type,
                                    CastContext context) {
  size_t count = row->type->labels->length;
  if (count != type->labels->length)
    return SCOPE_RAISE(scope, "42846", "cannot cast type record to %s",
                       pgexpr_type_name(scope, type));
  const PgExpr **fields = SCOPE_NEW(scope, const PgExpr *, count);
  for (size_t i = 0; i < count; i++) {
    if (row->fields[i]->parameter)
      scope->statement->parameters[row->fields[i]->parameter - 1].used_untyped = false;
    fields[i] = pgexpr_coerce(scope, row->fields[i], type->fields[i], context);
  }
  return pgexpr_list(scope, type, fields, count);
}

static bool supports_cast(PgScope *scope, const PgType *from, const PgType *to) {
  return scope->statement->hooks->supports(scope, NULL, (const PgType *[]){from, to}, 2);
}

/* Leaves the domains unchecked. */
static const PgExpr *convert(PgScope *scope, const PgExpr *expr, const PgType *type,
                             CastContext context) {
  if (!expr || expr->type == type) return expr;
  if (pgtype_is_reference(type) && context == CAST_EXPLICIT) expr = pgexpr_settle(scope, expr);
  if (!expr) return NULL;
  if (expr->type->kind == PG_UNKNOWN && (expr->constant || expr->parameter)) {
    expr = expr->constant ? type_literal(scope, expr->datum, type)
                          : type_parameter(scope, expr->parameter, type);
    return convert(scope, expr, type, MAX(context, CAST_ASSIGNMENT));
  }
  if (!supports_cast(scope, expr->type, type)) return NULL;
  if (expr->fields && type->kind == PG_RECORD && type->oid)
    return convert_fields(scope, expr, type, context);
  if ((pgtype_is_opaque(expr->type) || pgtype_is_opaque(type)) &&
      pgtype_underlying(expr->type) != pgtype_underlying(type))
    return SCOPE_REFUSE(scope, "converting %s to %s", pgexpr_type_name(scope, expr->type),
                        pgexpr_type_name(scope, type));
  if (type->kind == PG_RECORD && !type->oid && !cast_exists(expr->type, type, context))
    return SCOPE_REFUSE(scope, "converting %s to a row of other columns",
                        pgexpr_type_name(scope, expr->type));
  if (!cast_exists(expr->type, type, context))
    return SCOPE_RAISE(scope, "42846", "cannot cast type %s to %s",
                       pgexpr_type_name(scope, expr->type), pgexpr_type_name(scope, type));
  if (pgtype_is_reference(type) || (pgtype_is_reference(expr->type) && pgtype_is_integer(type)))
    return convert_in_store(scope, "object reference", expr, type);
  if (!expr->constant && !expr->call && changes_nothing(expr->type, type))
    return pgexpr_sql(scope, type, expr->sql);
  bool cuts = context == CAST_EXPLICIT && type != pgtype_base(scope->statement->pool, type);
  return pgexpr_apply(scope, cuts ? &EXPLICIT_CAST : &CAST, type, &expr, 1);
}

const PgExpr *pgexpr_coerce(PgScope *scope, const PgExpr *expr, const PgType *type,
                            CastContext context) {
  if (!expr || expr->type == type) return expr;
  /* From one size of integer to the other, a placeholder fits as a real id does. */
  if (expr->use && flow_follows(type))
    return flow_passing(scope, convert(scope, flow_passing(scope, expr, NULL), type, context),
                        expr->use);
  return pgexpr_check_domains(scope, convert(scope, expr, type, context));
}

const PgExpr *pgexpr_assign(PgScope *scope, const PgExpr *expr, const PgType *type,
                            const char *column) {
  if (expr && supports_cast(scope, expr->type, type) &&
      !(expr->fields && type->kind == PG_RECORD) && !cast_exists(expr->type, type, CAST_ASSIGNMENT))
    return SCOPE_RAISE(scope, "42804", "column \"%s\" is of type %s but expression is of type %s",
                       column, pgexpr_type_name(scope, type), pgexpr_type_name(scope, expr->type));
  return pgexpr_coerce(scope, expr, type, CAST_ASSIGNMENT);
}

const PgExpr *pgexpr_require(PgScope *scope, const PgExpr *expr, PgKind kind,
                             const char *construct) {
  if (expr && !cast_exists(expr->type, pgtype(kind), CAST_ASSIGNMENT))
    return SCOPE_RAISE(scope, "42804", "argument of %s must be type %s, not type %s", construct,
                       pgexpr_type_name(scope, pgtype(kind)), pgexpr_type_name(scope, expr->type));
  return pgexpr_coerce(scope, expr, pgtype(kind), CAST_ASSIGNMENT);
}

const PgExpr *pgexpr_settle(PgScope *scope, const PgExpr *expr) {
  if (!expr || expr->type->kind != PG_UNKNOWN) return expr;
  return pgexpr_coerce(scope, expr, pgtype(PG_TEXT), CAST_IMPLICIT);
}

const PgExpr *pgexpr_settle_untyped(PgScope *scope, const PgExpr *expr) {
  if (!expr || expr->type->kind != PG_UNKNOWN || !expr->parameter)
    return pgexpr_settle(scope, expr);
  scope->statement->parameters[expr->parameter - 1].used_untyped = true;
  return pgexpr_sql(scope, pgtype(PG_TEXT), expr->sql);
}

/* The type that the first `*count` expressions agree on. It stops at one of another category. */
static const PgType *leading_type(PgScope *scope, const PgExpr *const *exprs, size_t *count) {
  const PgType *type = exprs[0]->type;
  for (size_t i = 1; i < *count; i++) {
    if (exprs[i]->type == type) continue;
    const PgType *common = cast_common_type(type, exprs[i]->type);
    if (!common) *count = i;
    type = pgtype_base(scope->statement->pool, common ? common : type);
  }
  return type->kind == PG_UNKNOWN ? pgtype(PG_TEXT) : type;
}

const PgType *pgexpr_common_type(PgScope *scope, const PgExpr *const *exprs, size_t count) {
  const PgType *type = leading_type(scope, exprs, &(size_t){count});
  for (size_t i = 0; i < count; i++)
    if (!cast_exists(exprs[i]->type, type, CAST_IMPLICIT)) return NULL;
  return type;
}

const PgType *pgexpr_unify(PgScope *scope, const char *construct, const PgExpr **exprs,
                           size_t count) {
  if (scope->statement->error->code) return NULL;
  size_t agreed = count;
  const PgType *type = leading_type(scope, exprs, &agreed);
  if (agreed < count)
    return SCOPE_RAISE(scope, "42804", "%s types %s and %s cannot be matched", construct,
                       pgexpr_type_name(scope, type), pgexpr_type_name(scope, exprs[agreed]->type));
  for (size_t i = 0; i < count; i++) {
    if (type->kind != PG_RECORD && !cast_exists(exprs[i]->type, type, CAST_IMPLICIT))
      return SCOPE_RAISE(scope, "42846", "%s could not convert type %s to %s", construct,
                         pgexpr_type_name(scope, exprs[i]->type), pgexpr_type_name(scope, type));
    exprs[i] = pgexpr_coerce(scope, exprs[i], type, CAST_IMPLICIT);
  }
  return scope->statement->error->code ? NULL : type;
}
