/* Finding, naming and replacing the objects of the catalog. */
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/ddl/code.h"
#include "sim/stores/postgres/ddl/ddl.h"

#include <string.h>

void ddl_set_catalog(Ddl *ddl, const Catalog *catalog) {
  ddl->exec->names.catalog = ddl->exec->step->database.catalog = catalog;
}

void ddl_put(Ddl *ddl, const Object *object) {
  ddl_set_catalog(ddl, catalog_put(ddl->pool, ddl_catalog(ddl), object));
}

Oid ddl_next_oid(Ddl *ddl) {
  Catalog next = *ddl_catalog(ddl);
  next.last_oid++;
  ddl_set_catalog(ddl, pool_blob(ddl->pool, &next, sizeof next));
  return riffle_integer(ddl->pool, next.last_oid);
}

void ddl_link(Ddl *ddl, const riffle_value *key, const Object *object) {
  ddl_set_catalog(ddl, catalog_link(ddl->pool, ddl_catalog(ddl), key, object->oid));
}

void *object_edit(Ddl *ddl, const Object *object) {
  static const size_t SIZES[] = {
      [OBJECT_VIEW] = sizeof(PgView),         [OBJECT_SEQUENCE] = sizeof(Sequence),
      [OBJECT_INDEX] = sizeof(Object),        [OBJECT_ENUM] = sizeof(Enum),
      [OBJECT_BASE_TYPE] = sizeof(NamedType), [OBJECT_FUNCTION] = sizeof(PgFunction),
      [OBJECT_SCHEMA] = sizeof(Object)};
  Object *copy = arena_copy(pool_arena(ddl->pool), object, SIZES[object->kind]);
  ddl_put(ddl, copy);
  return copy;
}

static const Object *find(Ddl *ddl, ObjectKind kind, const char *schema, const char *name) {
  return names_find(ddl->pool, ddl->exec->names, kind, (QualifiedName){schema, name});
}

const void *object_find(Ddl *ddl, ObjectKind kind, QualifiedName name, bool missing_ok) {
  if (missing_ok && !find(ddl, kind, name.schema, name.name)) return NULL;
  if (name.schema && !g_str_has_prefix(name.schema, "pg_") &&
      !object_find(ddl, OBJECT_SCHEMA, (QualifiedName){NULL, name.schema}, false))
    return NULL;
  const Object *found = find(ddl, kind, name.schema, name.name);
  if (found && (found->kind == kind || kind == OBJECT_ENUM)) return found;
  return names_require(ddl->pool, ddl->exec->names, kind, name, &ddl->exec->error);
}

const Object *relation_find(Ddl *ddl, QualifiedName name, bool missing_ok) {
  const Object *found = find(ddl, OBJECT_TABLE, name.schema, name.name);
  return found ? found : object_find(ddl, OBJECT_TABLE, name, missing_ok);
}

bool object_kind_of(PgQuery__ObjectType type, ObjectKind *kind) {
  switch (type) {
  case OBJECT_TYPE(MATVIEW):
  case OBJECT_TYPE(FOREIGN_TABLE):
  case OBJECT_TYPE(TABLE): *kind = OBJECT_TABLE; return true;
  case OBJECT_TYPE(VIEW): *kind = OBJECT_VIEW; return true;
  case OBJECT_TYPE(SEQUENCE): *kind = OBJECT_SEQUENCE; return true;
  case OBJECT_TYPE(INDEX): *kind = OBJECT_INDEX; return true;
  case OBJECT_TYPE(TYPE): *kind = OBJECT_ENUM; return true;
  case OBJECT_TYPE(DOMAIN): *kind = OBJECT_DOMAIN; return true;
  case OBJECT_TYPE(SCHEMA): *kind = OBJECT_SCHEMA; return true;
  default: return false;
  }
}

QualifiedName name_of_node(const Node *node) {
  if (NODE_IS(node, LIST)) return name_of_parts(node->list->items, node->list->n_items);
  if (NODE_IS(node, TYPE_NAME))
    return name_of_parts(node->type_name->names, node->type_name->n_names);
  return (QualifiedName){NULL, node_text(node)};
}

/* A table or a view is a type as well. */
static bool is_type(ObjectKind kind) {
  return kind == OBJECT_TABLE || kind == OBJECT_VIEW || object_kind_is_type(kind);
}

bool name_is_free(Ddl *ddl, ObjectKind kind, const char *schema, const char *name) {
  if (kind == OBJECT_FUNCTION) return true;
  if (kind == OBJECT_SCHEMA && g_str_has_prefix(name, "pg_"))
    return DDL_RAISE(ddl, "42939", "unacceptable schema name \"%s\"", name);
  if (kind == OBJECT_SCHEMA)
    return !find(ddl, kind, NULL, name) ||
           DDL_RAISE(ddl, "42P06", "schema \"%s\" already exists", name);
  const Object *relation = find(ddl, OBJECT_TABLE, schema, name);
  if (relation && !object_kind_is_type(kind))
    return DDL_RAISE(ddl, "42P07", "relation \"%s\" already exists", name);
  if (is_type(kind) &&
      (find(ddl, OBJECT_ENUM, schema, name) || (relation && is_type(relation->kind))))
    return DDL_RAISE(ddl, "42710", "type \"%s\" already exists", name);
  return true;
}

/* The schema of this name for the setup's temporary objects, which is made when first needed. */
static const char *temporary_schema(Ddl *ddl, const char *name) {
  name = ddl_keep(ddl, name);
  if (find(ddl, OBJECT_SCHEMA, NULL, name)) return name;
  Object *schema = DDL_NEW(ddl, Object, 1);
  *schema = (Object){OBJECT_SCHEMA, ddl_next_oid(ddl), "", name, .owner_slot = NO_SLOT};
  ddl_put(ddl, schema);
  ddl->exec->names.path = step_names(ddl->exec->step).path;
  return name;
}

static const char *schema_to_create_in(Ddl *ddl, const char *named) {
  if (!named) named = names_current_schema(ddl->pool, ddl->exec->names);
  if (!named) return DDL_RAISE(ddl, "3F000", "no schema has been selected to create in");
  if (g_str_equal(named, TEMPORARY_SCHEMA) || g_str_equal(named, TRANSACTION_SCHEMA))
    return temporary_schema(ddl, named);
  if (g_str_has_prefix(named, "pg_")) return DDL_REFUSE(ddl, "creating an object in %s", named);
  const Object *schema = object_find(ddl, OBJECT_SCHEMA, (QualifiedName){NULL, named}, false);
  return schema ? schema->name : NULL;
}

bool object_begin(Ddl *ddl, Object *object, ObjectKind kind, QualifiedName name,
                  bool if_not_exists) {
  const char *schema = kind == OBJECT_SCHEMA ? "" : schema_to_create_in(ddl, name.schema);
  if (!schema || (if_not_exists && find(ddl, kind, schema, name.name)) ||
      !name_is_free(ddl, kind, schema, name.name))
    return false;
  *object =
      (Object){kind, ddl_next_oid(ddl), schema, ddl_keep(ddl, name.name), .owner_slot = NO_SLOT};
  privileges_begin(ddl, object);
  return true;
}

bool relation_begin(Ddl *ddl, Object *object, ObjectKind kind, const PgQuery__RangeVar *range,
                    bool if_not_exists) {
  QualifiedName name = name_of_range(range);
  if (*range->relpersistence == 't') name.schema = TEMPORARY_SCHEMA;
  return object_begin(ddl, object, kind, name, if_not_exists);
}

/* Runs the statements inside CREATE SCHEMA, as its owner and with it first on the search path. */
static void create_members(Ddl *ddl, const PgQuery__CreateSchemaStmt *create,
                           const Object *schema) {
  const Names before = ddl->exec->names;
  ddl->exec->names.path = path_with_first(ddl->pool, before.path, schema->name);
  ddl->exec->names.role = object_owner(before.catalog, schema);
  for (size_t i = 0; i < create->n_schema_elts && !ddl_failed(ddl); i++)
    ddl_execute(ddl->exec, create->schema_elts[i]);
  ddl->exec->names.path = before.path;
  ddl->exec->names.role = before.role;
}

void schema_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateSchemaStmt *create = statement->create_schema_stmt;
  const char *name = *create->schemaname           ? create->schemaname
                     : *create->authrole->rolename ? create->authrole->rolename
                                                   : role_name(ddl->exec->names.role);
  Object *schema = DDL_NEW(ddl, Object, 1);
  if (!object_begin(ddl, schema, OBJECT_SCHEMA, (QualifiedName){NULL, name}, create->if_not_exists))
    return;
  ddl_put(ddl, schema);
  if (create->authrole) owner_set(ddl, schema, create->authrole);
  create_members(ddl, create, schema);
}
