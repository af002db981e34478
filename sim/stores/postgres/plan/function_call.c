/* Chooses among the functions of one name by the rules of PostgreSQL's "Type Conversion" chapter.
 */
#include "sim/stores/postgres/plan/function_call.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/plan/schema.h"
#include "sim/stores/postgres/types/bridge_sql.h"
#include "sim/stores/postgres/types/overload.h"

typedef struct CallSite {
  Scope *scope;
  const PgQuery__FuncCall *node;
  QualifiedName name;
  const PgExpr **args;
  size_t count;
} CallSite;

/* A function, with the arguments matched to its parameters. */
typedef struct Match {
  const PgFunction *function;
  size_t *parameters;    /* by argument */
  const PgType **wanted; /* by argument; NULL where the parameter is polymorphic or a record */
  const PgType *element; /* what anyelement stands for, or NULL */
  bool gathers;          /* the last arguments become the array of a VARIADIC parameter */
  int score;
} Match;

static const Catalog *catalog_of(const Scope *scope) {
  return scope->planner->context->names.catalog;
}

/* Matching ------------------------------------------------------------------------------------- */

static bool takes_argument(const PgFunction *function, size_t parameter) {
  return function->is_procedure || function->parameters[parameter].is_input;
}

/* The parameter of an argument; parameter_count if there is none. `next` is the first still free.
 */
static size_t parameter_for(const PgFunction *function, const Node *argument, size_t next) {
  const char *name = NODE_IS(argument, NAMED_ARG_EXPR) ? argument->named_arg_expr->name : NULL;
  size_t at = name ? 0 : next;
  while (at < function->parameter_count &&
         !(takes_argument(function, at) &&
           (!name || g_strcmp0(function->parameters[at].name, name) == 0)))
    at++;
  return at;
}

static bool match_places(const CallSite *site, Match *match) {
  const PgFunction *function = match->function;
  bool *given = SCOPE_NEW(site->scope, bool, function->parameter_count);
  for (size_t i = 0, next = 0; i < site->count; i++) {
    size_t at = match->parameters[i] = parameter_for(function, site->node->args[i], next);
    if (at == function->parameter_count || (given[at] && !match->gathers)) return false;
    match->gathers = function->parameters[at].is_variadic && !site->node->func_variadic;
    given[at] = true;
    next = NODE_IS(site->node->args[i], NAMED_ARG_EXPR) ? function->parameter_count
                                                        : at + !match->gathers;
  }
  for (size_t i = 0; i < function->parameter_count; i++) {
    if (takes_argument(function, i) && !given[i] && !function->parameters[i].fallback) return false;
  }
  return true;
}

static bool bind_element(Match *match, const PgType *type) {
  const PgType *common = match->element ? cast_common_type(match->element, type) : type;
  bool fits = common && cast_exists(type, common, CAST_IMPLICIT);
  if (fits) match->element = common;
  return fits;
}

static bool match_type(const CallSite *site, Match *match, size_t argument) {
  riffle_pool *pool = SCOPE_POOL(site->scope);
  const FunctionParameter *parameter = &match->function->parameters[match->parameters[argument]];
  const PgType *given = pgtype_base(pool, site->args[argument]->type);
  bool is_item = parameter->is_variadic && match->gathers;
  if (parameter->type.pseudo == PSEUDO_NONE) {
    const PgType *type =
        declared_type_resolve(pool, catalog_of(site->scope), parameter->type, NULL);
    match->wanted[argument] = is_item && type->element ? type->element : type;
    bool is_row = site->args[argument]->fields && match->wanted[argument]->kind == PG_RECORD;
    return is_row ||
           cast_exists(site->args[argument]->type, match->wanted[argument], CAST_IMPLICIT);
  }
  if (parameter->type.pseudo == PSEUDO_RECORD) return given->kind == PG_RECORD;
  if (given->kind == PG_UNKNOWN) return true;
  if (parameter->type.pseudo == PSEUDO_ELEMENT || is_item) return bind_element(match, given);
  return given->kind == PG_ARRAY && bind_element(match, given->element);
}

/* Exact matches count most, then preferred types, and then how unknown arguments lean. */
static int score_of(const CallSite *site, const PgType *const *wanted) {
  enum { LEANING = 2, PREFERRED = 1 << 10, EXACT = 1 << 18 };
  riffle_pool *pool = SCOPE_POOL(site->scope);
  int score = 0;
  for (size_t i = 0; i < site->count; i++) {
    if (!wanted[i]) continue;
    const PgType *given = pgtype_base(pool, site->args[i]->type);
    const PgType *type = pgtype_base(pool, wanted[i]);
    bool is_preferred = type->kind < PG_ENUM && type->kind == cast_category(type);
    if (given->kind == PG_UNKNOWN)
      score += LEANING * (2 * (cast_category(type) == PG_TEXT) + is_preferred);
    else if (given == type)
      score +=
          EXACT + PREFERRED +
          (pgtype_underlying(wanted[i]) == wanted[i] || wanted[i] == site->args[i]->type ? LEANING
                                                                                         : 0);
    else if (is_preferred && type->kind == cast_category(given))
      score += PREFERRED;
  }
  return score;
}

static bool match_function(const CallSite *site, const PgFunction *function, Match *match) {
  *match = (Match){.function = function,
                   SCOPE_NEW(site->scope, size_t, site->count),
                   SCOPE_NEW(site->scope, const PgType *, site->count)};
  if (!match_places(site, match)) return false;
  for (size_t i = 0; i < site->count; i++) {
    if (!match_type(site, match, i)) return false;
  }
  match->score = score_of(site, match->wanted) + !match->gathers;
  return true;
}

static void *fail_call(const CallSite *site, const char *code, const char *verdict) {
  g_autoptr(GString) types = g_string_new(NULL);
  for (size_t i = 0; i < site->count; i++)
    g_string_append_printf(types, "%s%s", i ? ", " : "",
                           pgtype_name(SCOPE_POOL(site->scope), site->args[i]->type));
  return pgerror_raise(SCOPE_ERROR(site->scope), code, "function %s(%s) %s", site->name.name,
                       types->str, verdict);
}

/* Leaves `best` without a function if none takes the arguments. One hides those of later schemas.
 */
static void choose(const CallSite *site, const GPtrArray *named, Match *best) {
  bool is_tied = false;
  for (guint i = 0; i < named->len; i++) {
    const Object *then = named->pdata[i];
    const PgFunction *function = catalog_get(catalog_of(site->scope), then->oid);
    Match match;
    if (!function || !match_function(site, function, &match)) continue;
    if (!best->function || match.score > best->score) {
      *best = match;
      is_tied = false;
    } else if (match.score == best->score) {
      is_tied |= g_str_equal(function->object.schema, best->function->object.schema) ||
                 memcmp(match.wanted, best->wanted, site->count * sizeof *match.wanted) != 0;
    }
  }
  if (is_tied) fail_call(site, "42725", "is not unique");
}

/* Whether the search path names pg_catalog, and only after this function's schema. */
static bool precedes_builtins(const riffle_value *path, const PgFunction *function) {
  bool has_schema = false;
  for (size_t i = 0; path && i < path->length; i++) {
    if (g_str_equal(path->items[i]->text, "pg_catalog")) return has_schema;
    has_schema |= g_str_equal(path->items[i]->text, function->object.schema);
  }
  return false;
}

/* Whether the call is left to a built-in function. The search path settles a draw. */
static bool yields_to_builtin(const CallSite *site, const Match *best) {
  static const char *const OF_EXTENSIONS[] = {"uuid_generate_v1",
                                              "uuid_generate_v1mc",
                                              "uuid_generate_v4",
                                              "digest",
                                              "gen_random_bytes",
                                              "hmac",
                                              NULL};
  if (site->name.schema || (best->function && g_strv_contains(OF_EXTENSIONS, site->name.name)))
    return false;
  const PgType *types[FORMULA_MAX_ARGS];
  for (size_t i = 0; i < site->count; i++) types[i] = site->args[i]->type;
  Overload overload;
  if (overload_resolve(SCOPE_POOL(site->scope),
                       bridge_routines(site->scope->planner->context->bridge), site->name.name,
                       types, site->count, &overload) != OVERLOAD_FOUND)
    return false;
  /* One that takes any type is no exact match. */
  bool is_generic =
      strpbrk(overload.routine->parameters, "T") || strstr(overload.routine->parameters, "any");
  int score = (is_generic ? 0 : score_of(site, overload.parameters)) + 1;
  return !best->function || score > best->score ||
         (score == best->score && !precedes_builtins(site->scope->names.path, best->function));
}

/* Building ------------------------------------------------------------------------------------- */

static const PgExpr *input_for(const CallSite *site, const Match *match, size_t at) {
  Scope *scope = site->scope;
  const FunctionParameter *parameter = &match->function->parameters[at];
  const PgType *type =
      declared_type_resolve(SCOPE_POOL(scope), catalog_of(scope), parameter->type, match->element);
  if (!type && parameter->type.pseudo != PSEUDO_RECORD)
    return pgerror_raise(SCOPE_ERROR(scope), "42804",
                         "could not determine polymorphic type because input has type unknown");
  bool gathers = parameter->is_variadic && match->gathers && type && type->element;
  const PgExpr **items = SCOPE_NEW(scope, const PgExpr *, site->count);
  size_t count = 0;
  for (size_t i = 0; i < site->count; i++) {
    if (match->parameters[i] != at) continue;
    if (!type) return site->args[i];
    items[count++] =
        pgexpr_coerce(&scope->base, site->args[i], gathers ? type->element : type, CAST_IMPLICIT);
  }
  if (count) return gathers ? pgexpr_list(&scope->base, type, items, count) : items[0];
  const PgExpr *fallback = pgexpr_translate(&schema_scope(scope, NULL, parameter->fallback)->base,
                                            parameter->fallback->node);
  return type ? pgexpr_coerce(&scope->base, fallback, type, CAST_ASSIGNMENT) : fallback;
}

static const PgRoutine *routine_for(Scope *scope, const PgFunction *function, bool is_volatile) {
  PgRoutine routine = {.body = scope->planner->context->call_function,
                       .flags = ROUTINE_LAX | (is_volatile ? ROUTINE_VOLATILE : ROUTINE_STABLE) |
                                (function->returns_set ? ROUTINE_SET : 0U),
                       .variant = (int)function->object.oid->integer};
  return pool_blob(SCOPE_POOL(scope), &routine, sizeof routine);
}

static const PgType *result_of(const CallSite *site, const Match *match, PgDefinedCall *call) {
  Scope *scope = site->scope;
  const PgFunction *function = match->function;
  const PgType *type =
      function_result_type(SCOPE_POOL(scope), catalog_of(scope), function, match->element);
  for (size_t i = 0; function_output_count(function) == 1 && i < function->parameter_count; i++) {
    if (function->parameters[i].is_output) call->column = function->parameters[i].name;
  }
  if (function->result.pseudo == PSEUDO_TRIGGER)
    return pgerror_raise(SCOPE_ERROR(scope), "0A000",
                         "trigger functions can only be called as triggers");
  if (type && call->columns)
    return pgerror_raise(
        SCOPE_ERROR(scope), "42601",
        "a column definition list is only allowed for functions returning \"record\"");
  if (type || call->columns) return type ? type : call->columns;
  return pgerror_refuse(SCOPE_ERROR(scope),
                        "calling %s, which returns a record, without a list of its columns",
                        site->name.name);
}

static bool check_use(const CallSite *site, const PgFunction *function) {
  Scope *scope = site->scope;
  const PgQuery__FuncCall *node = site->node;
  PgError *error = SCOPE_ERROR(scope);
  if (node->agg_star || node->agg_distinct || node->n_agg_order || node->agg_filter || node->over)
    return pgerror_raise(error, "42809", "%s is not an aggregate function or a window function",
                         site->name.name);
  if (function->is_procedure != (node == scope->planner->procedure))
    return pgerror_raise(error, "42809", "%s is %s procedure", site->name.name,
                         function->is_procedure ? "a" : "not a");
  return scope->is_stored ||
         role_require_schema(SCOPE_POOL(scope), scope->names, &function->object, error);
}

static void build_call(const CallSite *site, const Match *match, PgDefinedCall *call) {
  Scope *scope = site->scope;
  const PgFunction *function = match->function;
  const PgExpr **inputs = SCOPE_NEW(scope, const PgExpr *, function->parameter_count);
  size_t count = 0;
  for (size_t i = 0; i < function->parameter_count && !SCOPE_ERROR(scope)->code; i++) {
    if (function->parameters[i].is_input) inputs[count++] = input_for(site, match, i);
  }
  const PgType *type = check_use(site, function) ? result_of(site, match, call) : NULL;
  if (SCOPE_ERROR(scope)->code) return;
  bool is_volatile = function->volatility == VOLATILITY_VOLATILE;
  const PgRoutine *routine = routine_for(scope, function, is_volatile);
  PgStatement *statement = scope->base.statement;
  statement->volatile_calls += is_volatile;
  if (function->volatility != VOLATILITY_IMMUTABLE)
    statement->hooks->called(&scope->base, routine, inputs, count);
  if (function->is_procedure) scope->planner->plan->procedure = function;
  scope->planner->plan->calls_functions = true;
  scope->planner->plan->lends_snapshot |= !is_volatile;
  scope_note_use(scope, function->object.oid, NO_SLOT);
  call->is_set = function->returns_set;
  call->result =
      pgexpr_apply(&scope->base, routine,
                   call->is_set ? pgtype_array(SCOPE_POOL(scope), type) : type, inputs, count);
}

void function_call_plan(PgScope *base, const PgQuery__FuncCall *node, PgDefinedCall *call) {
  Scope *scope = (Scope *)base;
  CallSite site = {scope, node, name_of_parts(node->funcname, node->n_funcname), NULL,
                   node->n_args};
  g_autoptr(GPtrArray) named = functions_named_new(SCOPE_POOL(scope), scope->names, site.name);
  if (named->len == 0 || site.count > FORMULA_MAX_ARGS) return;
  site.args = SCOPE_NEW(scope, const PgExpr *, site.count);
  for (size_t i = 0; i < site.count; i++) {
    const Node *argument = node->args[i];
    site.args[i] = pgexpr_translate(
        base, NODE_IS(argument, NAMED_ARG_EXPR) ? argument->named_arg_expr->arg : argument);
    if (!site.args[i]) return;
  }
  Match best = {0};
  choose(&site, named, &best);
  if (SCOPE_ERROR(scope)->code || yields_to_builtin(&site, &best)) return;
  if (best.function)
    build_call(&site, &best, call);
  else
    fail_call(&site, "42883", "does not exist");
}

PlanQuery *procedure_call_plan(Scope *scope, const PgQuery__FuncCall *node) {
  scope->planner->procedure = node;
  PgDefinedCall call = {0};
  PgScope *base = scope_clause(scope, "CALL");
  function_call_plan(base, node, &call);
  if (!call.result)
    return pgerror_raise(SCOPE_ERROR(scope), "42883", "procedure %s does not exist",
                         name_of_parts(node->funcname, node->n_funcname).name);
  const PgType *type = call.result->type;
  GPtrArray *exprs = scope_array(scope);
  PgRowSource rows = {0};
  if (type->kind != PG_RECORD) {
    PlanQuery *query = scope_select(scope, exprs, call.result->sql);
    query->names = SCOPE_NEW(scope, const char *, 1);
    return query;
  }
  if (!pgexpr_from_records(
          base, pgexpr_list(base, pgtype_array(SCOPE_POOL(scope), type), &call.result, 1), &rows))
    return NULL;
  for (size_t i = 0; i < rows.count; i++) g_ptr_array_add(exprs, (void *)rows.columns[i]);
  PlanQuery *query = scope_select(scope, exprs, SCOPE_FORMAT(scope, "1 FROM %s", rows.sql));
  if (query) query->names = (const char **)rows.names;
  return query;
}
