/* Type names, with their modifiers. */
#include "sim/stores/postgres/expr/private.h"
#include "sim/stores/postgres/types/interval.h"

#include <string.h>

enum { MAX_NUMERIC_PRECISION = 1000, MAX_STRING_LIMIT = 10485760 };

/* The grammar gives `interval day to minute` a mask of fields, of which the smallest counts. */
static TimeUnit smallest_field(int32_t mask) {
  static const struct {
    int bit;
    TimeUnit unit;
  } FIELDS[] = {
      {12, UNIT_SECOND}, {11, UNIT_MINUTE}, {10, UNIT_HOUR}, {3, UNIT_DAY}, {1, UNIT_MONTH}};
  for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
    if (mask & 1 << FIELDS[i].bit) return FIELDS[i].unit;
  return UNIT_YEAR;
}

static const PgType *modified(PgScope *scope, const PgType *type, const PgQuery__TypeName *name) {
  riffle_pool *pool = scope->statement->pool;
  PgKind kind = type->over ? PG_UNKNOWN : type->kind;
  int32_t numbers[] = {0, kind == PG_INTERVAL ? SECOND_DECIMALS : 0};
  size_t most = kind == PG_NUMERIC || kind == PG_INTERVAL ? 2 : 1;
  for (size_t i = 0; i < name->n_typmods; i++) {
    const Node *node = name->typmods[i];
    if (i >= most || !NODE_IS(node, A_CONST) ||
        node->a_const->val_case != PG_QUERY__A__CONST__VAL_IVAL)
      return SCOPE_RAISE(scope, "22023", "invalid type modifier");
    numbers[i] = node->a_const->ival->ival;
  }
  bool valid = numbers[0] >= 0;
  switch (kind) {
  case PG_NUMERIC:
    valid = numbers[0] >= 1 && numbers[0] <= MAX_NUMERIC_PRECISION &&
            numbers[1] >= -MAX_NUMERIC_PRECISION && numbers[1] <= MAX_NUMERIC_PRECISION;
    break;
  case PG_BIT:
  case PG_VARBIT:
  case PG_VARCHAR:
  case PG_BPCHAR: valid = numbers[0] >= 1 && numbers[0] <= MAX_STRING_LIMIT; break;
  case PG_TIME:
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ: numbers[0] = MIN(numbers[0], SECOND_DECIMALS); break;
  case PG_INTERVAL:
    return pgtype_limited(pool, kind, CLAMP(numbers[1], 0, SECOND_DECIMALS),
                          (int32_t)smallest_field(numbers[0]));
  default:
    return SCOPE_RAISE(scope, "42601", "type modifier is not allowed for type \"%s\"",
                       pgexpr_type_name(scope, type));
  }
  if (!valid)
    return SCOPE_RAISE(scope, "22023", "invalid modifier for type %s",
                       pgexpr_type_name(scope, type));
  return pgtype_limited(pool, kind, numbers[0], numbers[1]);
}

const PgType *pgexpr_type(PgScope *scope, const PgQuery__TypeName *name) {
  const char *word = name->names[name->n_names - 1]->string->sval;
  const char *schema = name->n_names > 1 ? name->names[name->n_names - 2]->string->sval : NULL;
  const PgType *type = !schema || strcmp(schema, "pg_catalog") == 0 ? pgtype_find(word) : NULL;
  if (!type) type = scope->statement->hooks->type(scope, schema, word);
  /* An extension's types may be in any schema. */
  if (!type && strcmp(word, "citext") == 0) type = pgtype(PG_CITEXT);
  if (!type) type = pgtype_find_opaque(scope->statement->pool, word);
  if (!type || type->kind == PG_UNKNOWN || type->kind == PG_VOID || name->setof)
    return SCOPE_REFUSE(scope, "the type \"%s\", if it exists,", word);
  if (name->n_typmods && type->kind != PG_OPAQUE) type = modified(scope, type, name);
  return type && name->n_array_bounds ? pgtype_array(scope->statement->pool, type) : type;
}
