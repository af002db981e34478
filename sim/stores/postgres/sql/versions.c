#include "sim/stores/postgres/sql/versions.h"

#include <gmp.h>
#include <pg_query.h>
#include <string.h>

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 180000
#error "riffle needs libpg_query 15, 16 or 17; see docs/install.md"
#endif

const char *node_newer_feature(const Node *node) {
  static const char *const FEATURES[][2] = {
      {"json_is_predicate", "IS JSON"},
      {"json_object_constructor", "JSON_OBJECT"},
      {"json_array_constructor", "JSON_ARRAY"},
      {"json_array_query_constructor", "JSON_ARRAY"},
      {"json_object_agg", "JSON_OBJECTAGG"},
      {"json_array_agg", "JSON_ARRAYAGG"},
      {"json_parse_expr", "JSON()"},
      {"json_scalar_expr", "JSON_SCALAR"},
      {"json_serialize_expr", "JSON_SERIALIZE"},
      {"json_func_expr", "JSON_VALUE, JSON_QUERY or JSON_EXISTS"},
      {"json_table", "JSON_TABLE"},
      {"merge_support_func", "MERGE_ACTION"}};
  const ProtobufCFieldDescriptor *field =
      protobuf_c_message_descriptor_get_field(node->base.descriptor, node->node_case);
  for (size_t i = 0; field && i < G_N_ELEMENTS(FEATURES); i++) {
    if (g_str_equal(field->name, FEATURES[i][0])) return FEATURES[i][1];
  }
  return NULL;
}

const char *alteration_newer_feature(const PgQuery__AlterTableCmd *command) {
  const ProtobufCEnumValue *kind = protobuf_c_enum_descriptor_get_value(
      &pg_query__alter_table_type__descriptor, (int)command->subtype);
  return g_str_equal(kind->name, "AT_SetExpression") ? "SET EXPRESSION" : NULL;
}

#if PG_VERSION_NUM < 160000

bool node_normalize(G_GNUC_UNUSED Arena *arena, G_GNUC_UNUSED Node *statement,
                    G_GNUC_UNUSED PgError *error) {
  return true;
}

char partition_spec_strategy(const PgQuery__PartitionSpec *spec) {
  g_autofree char *word = g_ascii_strdown(spec->strategy, -1);
  if (!g_strv_contains((const char *[]){"list", "range", "hash", NULL}, word)) return '\0';
  return *word;
}

bool role_grant_has_admin_option(const PgQuery__GrantRoleStmt *grant) {
  return grant->admin_opt;
}

#else

char partition_spec_strategy(const PgQuery__PartitionSpec *spec) {
  switch (spec->strategy) {
  case PG_QUERY__PARTITION_STRATEGY__PARTITION_STRATEGY_LIST: return 'l';
  case PG_QUERY__PARTITION_STRATEGY__PARTITION_STRATEGY_RANGE: return 'r';
  case PG_QUERY__PARTITION_STRATEGY__PARTITION_STRATEGY_HASH: return 'h';
  default: return '\0';
  }
}

bool role_grant_has_admin_option(const PgQuery__GrantRoleStmt *grant) {
  for (size_t i = 0; i < grant->n_opt; i++) {
    if (!grant->is_grant || grant->opt[i]->def_elem->arg->boolean->boolval) return true;
  }
  return false;
}

static bool check_role_grant(const PgQuery__GrantRoleStmt *grant, PgError *error) {
  for (size_t i = 0; i < grant->n_opt; i++) {
    if (!g_str_equal(grant->opt[i]->def_elem->defname, "admin"))
      return pgerror_refuse(error, "the options INHERIT and SET of a role's membership");
  }
  return true;
}

/* The scanner leaves a number as it was written unless it fits in 32 bits: 0x1FFFFFFFF, 1_000.5. */
static void normalize_number(Arena *arena, PgQuery__Float *number) {
  g_autoptr(GString) text = g_string_new(number->fval);
  g_string_replace(text, "_", "", 0);
  const char *digits = text->str + (*text->str == '-');
  int letter = *digits == '0' ? g_ascii_tolower(digits[1]) : 0;
  int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
  if (!base) {
    number->fval = arena_copy(arena, text->str, text->len);
    return;
  }
  mpz_t value;
  mpz_init_set_str(value, digits + 2, base);
  if (digits > text->str) mpz_neg(value, value);
  number->fval = mpz_get_str(arena_alloc(arena, mpz_sizeinbase(value, 10) + 2, 1), 10, value);
  mpz_clear(value);
}

static void normalize_numbers(Arena *arena, const Node *statement) {
  g_autoptr(GPtrArray) constants = nodes_within_new(statement, NODE_KIND(A_CONST));
  for (guint i = 0; i < constants->len; i++) {
    const PgQuery__AConst *constant = ((Node *)constants->pdata[i])->a_const;
    if (constant->val_case == PG_QUERY__A__CONST__VAL_FVAL) normalize_number(arena, constant->fval);
  }
  g_autoptr(GPtrArray) options = nodes_within_new(statement, NODE_KIND(FLOAT));
  for (guint i = 0; i < options->len; i++)
    normalize_number(arena, ((Node *)options->pdata[i])->float_);
}

static void name_subqueries(Arena *arena, const Node *statement) {
  g_autoptr(GPtrArray) subqueries = nodes_within_new(statement, NODE_KIND(RANGE_SUBSELECT));
  for (guint i = 0; i < subqueries->len; i++) {
    PgQuery__RangeSubselect *range = ((Node *)subqueries->pdata[i])->range_subselect;
    if (range->alias) continue;
    PgQuery__Alias alias = PG_QUERY__ALIAS__INIT;
    alias.aliasname = (char *)arena_format(arena, "unnamed subquery %u", i + 1);
    range->alias = arena_copy(arena, &alias, sizeof alias);
  }
}

/* ALTER DOMAIN ... ADD NOT NULL is SET NOT NULL. */
static void normalize_domain_change(PgQuery__AlterDomainStmt *change) {
  if (NODE_IS(change->def, CONSTRAINT) &&
      change->def->constraint->contype == PG_QUERY__CONSTR_TYPE__CONSTR_NOTNULL) {
    change->subtype = "O";
    change->def = NULL;
  }
}

static bool check_calls(const Node *statement, PgError *error) {
  g_autoptr(GPtrArray) calls = nodes_within_new(statement, NODE_KIND(FUNC_CALL));
  for (guint i = 0; i < calls->len; i++) {
    const PgQuery__FuncCall *call = ((Node *)calls->pdata[i])->func_call;
    if (call->funcformat == PG_QUERY__COERCION_FORM__COERCE_SQL_SYNTAX && call->n_args == 1 &&
        g_str_equal(name_of_parts(call->funcname, call->n_funcname).name, "timezone"))
      return pgerror_refuse(error, "AT LOCAL");
  }
  return true;
}

bool node_normalize(Arena *arena, Node *statement, PgError *error) {
  normalize_numbers(arena, statement);
  name_subqueries(arena, statement);
  if (NODE_IS(statement, ALTER_DOMAIN_STMT)) normalize_domain_change(statement->alter_domain_stmt);
  if (NODE_IS(statement, GRANT_ROLE_STMT))
    return check_role_grant(statement->grant_role_stmt, error);
  return check_calls(statement, error);
}

#endif
