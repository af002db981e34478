/* The routines that look names and oids up in the catalog. */
#include "sim/stores/postgres/catalog/definitions.h"
#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/catalog/system.h"
#include "sim/stores/postgres/exec/executor.h"
#include "sim/stores/postgres/exec/routines.h"
#include "sim/stores/postgres/plan/scope.h"
#include "sim/stores/postgres/sql/script.h"
#include "sim/stores/postgres/types/type_oid.h"

#include <string.h>

static PgExec *exec_of(const RoutineCall *call) {
  return ((PgExecutor *)call->host)->exec;
}

static const PgType *parse_type(PgExec *exec, const char *text, PgError *error) {
  g_autoptr(Arena) arena = arena_new();
  const char *sql = arena_format(arena, "SELECT NULL::%s", text);
  Script script;
  if (!script_parse(arena, sql, strlen(sql), &script, &(int){0}, error)) return NULL;
  const Node *statement = script.statements[0]->stmt;
  const Node *cast = script.count == 1 && statement->select_stmt->n_target_list == 1
                         ? statement->select_stmt->target_list[0]->res_target->val
                         : NULL;
  if (!NODE_IS(cast, TYPE_CAST))
    return pgerror_raise(error, "42601", "invalid type name \"%s\"", text);
  PgError unknown = {0};
  PlanContext context = exec_plan_context(exec);
  context.error = &unknown;
  Scope *scope = planner_start(&context, 0);
  const PgType *type = pgexpr_type(&scope->base, cast->type_cast->type_name);
  plan_free(scope->planner->plan);
  return type ? type : pgerror_raise(error, "42704", "type \"%s\" does not exist", text);
}

/* The oid of what a text names, as a reference of this kind reads it. */
static Datum oid_named(PgExec *exec, PgKind kind, const char *text, PgError *error) {
  if (kind == PG_REGTYPE) {
    const PgType *type = parse_type(exec, text, error);
    Datum oid = type ? system_type_oid(exec->pool, type) : NULL;
    return oid && !oid->integer ? pgerror_refuse(error, "the oid of the type %s", text) : oid;
  }
  ObjectKind space = kind == PG_REGCLASS ? OBJECT_TABLE : OBJECT_SCHEMA;
  QualifiedName name = name_of_text(exec->pool, text);
  const Object *object = names_find(exec->pool, exec->names, space, name);
  if (!object) names_require(exec->pool, exec->names, space, name, error);
  return object ? system_oid(exec->pool, object->oid) : NULL;
}

/* The shortest text that names it on the present search path. */
static Datum name_of_oid(PgExec *exec, PgKind kind, Datum oid, PgError *error) {
  if (!oid->integer) return riffle_string(exec->pool, "-");
  const Object *object = system_object(exec->pool, exec->names.catalog, oid);
  const PgType *type =
      kind == PG_REGTYPE && !object ? system_type(exec->pool, exec->names.catalog, oid) : NULL;
  if (type) return riffle_string(exec->pool, pgtype_name(exec->pool, type));
  if (!object) return pgerror_refuse(error, "naming an oid that is not the schema's");
  if (names_find(exec->pool, exec->names, object->kind, (QualifiedName){NULL, object->name}) !=
      object)
    return object_full_name(exec->pool, object);
  g_autoptr(GString) text = g_string_new(NULL);
  identifier_append(text, object->name);
  return riffle_string(exec->pool, text->str);
}

Datum routine_convert_reference(const RoutineCall *call) {
  bool to_oid = pgtype_is_integer(call->type);
  PgKind kind = (to_oid ? call->types[0] : call->type)->kind;
  Datum oid = pgtype_is_integer(call->types[0])
                  ? call->args[0]
                  : oid_named(exec_of(call), kind, call->args[0]->text, call->error);
  return to_oid || !oid ? oid : name_of_oid(exec_of(call), kind, oid, call->error);
}

Datum routine_find_reference(const RoutineCall *call) {
  PgError error = {0};
  Datum oid = oid_named(exec_of(call), call->type->kind, call->args[0]->text, &error);
  if (error.refused) *call->error = error;
  return oid ? name_of_oid(exec_of(call), call->type->kind, oid, call->error) : NULL;
}

Datum routine_function_result(const RoutineCall *call) {
  const Catalog *catalog = exec_of(call)->names.catalog;
  const Object *object = system_object(call->pool, catalog, call->args[0]);
  const PgFunction *function =
      object && object->kind == OBJECT_FUNCTION ? (const PgFunction *)object : NULL;
  if (!function || function->is_procedure) return NULL;
  if (function->result.pseudo == PSEUDO_TRIGGER) return riffle_string(call->pool, "trigger");
  const PgType *type = function_result_type(call->pool, catalog, function, NULL);
  if (!type && function->result.pseudo != PSEUDO_RECORD)
    return pgerror_refuse(call->error, "spelling a polymorphic result");
  if (!function->returns_table)
    return riffle_format(call->pool, "%s%s", function->returns_set ? "SETOF " : "",
                         type ? pgtype_name(call->pool, type) : "record");
  g_autoptr(GString) columns = g_string_new(NULL);
  for (size_t i = 0; i < function->parameter_count; i++) {
    const FunctionParameter *column = &function->parameters[i];
    type = declared_type_resolve(call->pool, catalog, column->type, NULL);
    if (!column->is_output) continue;
    if (!type) return pgerror_refuse(call->error, "spelling a polymorphic result");
    identifier_append(g_string_append(columns, columns->len ? ", " : ""), column->name);
    g_string_append_printf(columns, " %s", pgtype_name(call->pool, type));
  }
  return riffle_format(call->pool, "TABLE(%s)", columns->str);
}

Datum routine_is_visible(const RoutineCall *call) {
  PgExec *exec = exec_of(call);
  const Object *object = system_object(call->pool, exec->names.catalog, call->args[0]);
  return riffle_boolean(!object || names_find(call->pool, exec->names, object->kind,
                                              (QualifiedName){NULL, object->name}) == object);
}

Datum routine_format_type(const RoutineCall *call) {
  PgExec *exec = exec_of(call);
  if (!call->args[0]) return NULL;
  const PgType *type = system_type(call->pool, exec->names.catalog, call->args[0]);
  const BuiltInType *known = built_in_type_of(call->args[0]->integer);
  if (!type && !known) return riffle_string(call->pool, call->args[0]->integer ? "???" : "-");
  if (!type || (known && known->oid != pgtype_builtin_oid(type->element ? type->element : type)))
    return riffle_format(call->pool, "%s%s", known->name,
                         known->oid == call->args[0]->integer ? "" : "[]");
  const PgType *item = type->element && !type->over ? type->element : type;
  Datum name = name_of_oid(exec, PG_REGTYPE, system_type_oid(call->pool, item), call->error);
  return name ? definition_of_type(call->pool, type, name->text,
                                   (int32_t)riffle_as_integer(call->args[1], -1))
              : NULL;
}

Datum routine_index_definition(const RoutineCall *call) {
  const Catalog *catalog = exec_of(call)->names.catalog;
  const Object *object = system_object(call->pool, catalog, call->args[0]);
  if (!object || object->kind != OBJECT_INDEX) return NULL;
  const Table *table = catalog_get(catalog, object->owner);
  return definition_of_index(call->pool, table,
                             &table->indexes[table_find_index(table, object->oid)]);
}

Datum routine_constraint_definition(const RoutineCall *call) {
  const Catalog *catalog = exec_of(call)->names.catalog;
  Oid oid = riffle_integer(call->pool,
                           call->args[0]->integer -
                               system_oid(call->pool, riffle_integer(call->pool, 0))->integer);
  g_autoptr(GPtrArray) tables = catalog_list_new(catalog, OBJECT_TABLE);
  Datum text = NULL;
  for (guint i = 0; i < tables->len && !text; i++)
    text = definition_of_constraint(call->pool, catalog, tables->pdata[i], oid);
  return text;
}

Datum routine_current_schemas(const RoutineCall *call) {
  const Names names = exec_of(call)->names;
  Datum path =
      names.path ? names.path : RIFFLE_LIST_OF(call->pool, riffle_string(call->pool, "public"));
  g_autoptr(GPtrArray) schemas = g_ptr_array_new();
  if (call->args[0]->boolean) datum_append(schemas, riffle_string(call->pool, "pg_catalog"));
  for (size_t i = 0; i < path->length; i++) {
    if (names_find(call->pool, names, OBJECT_SCHEMA, (QualifiedName){NULL, path->items[i]->text}))
      datum_append(schemas, path->items[i]);
  }
  return datum_list(call->pool, schemas, call->error);
}

Datum routine_server_fact(const RoutineCall *call) {
  if (g_str_equal(call->routine->name, "version"))
    return riffle_string(call->pool, "PostgreSQL 15.0 on riffle's model, 64-bit");
  return call->type->kind == PG_BOOL ? riffle_boolean(false) : NULL;
}

Datum routine_first_argument(const RoutineCall *call) {
  return call->args[0];
}
