/* RENAME and SET SCHEMA. What refers to an object does so by oid or slot, and so follows it. */
#include "sim/stores/postgres/ddl/private.h"

/* Moves an object alone. */
static void relocate(Ddl *ddl, const Object *object, const char *schema, const char *name) {
  Object *moved = object_has_columns(object) ? &draft_open(ddl, object->oid)->table->object
                                             : object_edit(ddl, object);
  ddl_set_catalog(ddl, catalog_remove(ddl->pool, ddl_catalog(ddl), moved));
  moved->schema = ddl_keep(ddl, schema);
  moved->name = ddl_keep(ddl, name);
  ddl_put(ddl, moved);
  if (moved->kind == OBJECT_ENUM) enum_retype(ddl, (Enum *)moved, ((Enum *)moved)->type->labels);
  if (moved->kind == OBJECT_BASE_TYPE)
    base_type_install(ddl, moved, ((NamedType *)moved)->type->subtype);
  type_refresh_users(ddl, moved->oid, true);
}

static void rename_index(Ddl *ddl, const Object *object, const char *name) {
  const Table *table = draft_open(ddl, object->owner)->table;
  Index *index = &table->indexes[table_find_index(table, object->oid)];
  if (index->is_constraint) constraint_claim_name(ddl, table, name);
  index->constraint.name = ddl_keep(ddl, name);
}

/* A schema takes along all that is in it, and a table its indexes and sequences. */
static void move_members(Ddl *ddl, const Object *holder, const char *schema) {
  for (ObjectKind kind = 0; kind < OBJECT_SCHEMA; kind++) {
    g_autoptr(GPtrArray) objects =
        holder->kind == OBJECT_SCHEMA ? catalog_list_new(ddl_catalog(ddl), kind)
                                      : catalog_dependents_new(ddl_catalog(ddl), holder->oid, kind);
    for (guint i = 0; i < objects->len; i++) {
      const Object *member = objects->pdata[i];
      member = catalog_get(ddl_catalog(ddl), member->oid);
      bool belongs = holder->kind == OBJECT_SCHEMA ? g_str_equal(member->schema, holder->name)
                                                   : member->owner == holder->oid;
      if (belongs && name_is_free(ddl, kind, schema, member->name))
        relocate(ddl, member, schema, member->name);
    }
  }
}

void object_move(Ddl *ddl, const Object *object, const char *schema, const char *name) {
  if (!name_is_free(ddl, object->kind, schema, name)) return;
  if (object->kind == OBJECT_INDEX) rename_index(ddl, object, name);
  if (object->kind == OBJECT_SCHEMA) move_members(ddl, object, name);
  if (!g_str_equal(object->schema, schema)) move_members(ddl, object, schema);
  relocate(ddl, object, schema, name);
}

/* ALTER TABLE and ALTER INDEX take any relation. */
static const Object *find_subject(Ddl *ddl, PgQuery__ObjectType type,
                                  const PgQuery__RangeVar *range, QualifiedName name,
                                  bool missing_ok) {
  ObjectKind kind = OBJECT_TABLE;
  if (type == OBJECT_TYPE(ROLE)) return DDL_REFUSE(ddl, "renaming a role");
  /* What the catalog does not hold is refused under any name. */
  if (!object_kind_of(type, &kind)) return NULL;
  if (range) name = name_of_range(range);
  return kind == OBJECT_TABLE || kind == OBJECT_INDEX ? relation_find(ddl, name, missing_ok)
                                                      : object_find(ddl, kind, name, missing_ok);
}

static void rename_column(Ddl *ddl, Table *table, const char *from, const char *to) {
  int slot = table_require_column(table, from, &ddl->exec->error);
  if (slot != NO_SLOT && column_name_is_free(ddl, table, to))
    table->columns[slot].name = ddl_keep(ddl, to);
  type_refresh_users(ddl, table->object.oid, true);
}

static void rename_constraint(Ddl *ddl, Table *table, const char *from, const char *to) {
  Constraint *constraint = constraint_require(ddl, table, from);
  if (!constraint) return;
  const Object *index = catalog_get(ddl_catalog(ddl), constraint->oid);
  if (index)
    object_move(ddl, index, index->schema, to);
  else if (constraint_claim_name(ddl, table, to))
    constraint->name = ddl_keep(ddl, to);
  checks_sort(table);
}

static void rename_part(Ddl *ddl, const PgQuery__RenameStmt *rename) {
  QualifiedName name = name_of_range(rename->relation);
  const Object *object = relation_find(ddl, name, rename->missing_ok);
  bool is_column = rename->rename_type == OBJECT_TYPE(COLUMN);
  if (object && object->kind == OBJECT_VIEW && is_column)
    view_rename_column(ddl, (const PgView *)object, rename->subname, rename->newname);
  else if (object && object_find(ddl, OBJECT_TABLE, name, false))
    (is_column ? rename_column : rename_constraint)(ddl, draft_open(ddl, object->oid)->table,
                                                    rename->subname, rename->newname);
}

static void rename_part_of_type(Ddl *ddl, const PgQuery__RenameStmt *rename) {
  const Object *type =
      rename->relation ? object_find(ddl, OBJECT_COMPOSITE, name_of_range(rename->relation), false)
                       : object_find(ddl, OBJECT_DOMAIN, name_of_node(rename->object), false);
  if (type)
    (rename->relation ? rename_column : rename_constraint)(ddl, draft_open(ddl, type->oid)->table,
                                                           rename->subname, rename->newname);
}

void object_rename(Ddl *ddl, const Node *statement) {
  const PgQuery__RenameStmt *rename = statement->rename_stmt;
  PgQuery__ObjectType type = rename->rename_type;
  if (type == OBJECT_TYPE(COLUMN) || type == OBJECT_TYPE(TABCONSTRAINT)) {
    rename_part(ddl, rename);
    return;
  }
  if (type == OBJECT_TYPE(ATTRIBUTE) || type == OBJECT_TYPE(DOMCONSTRAINT)) {
    rename_part_of_type(ddl, rename);
    return;
  }
  QualifiedName name =
      rename->object ? name_of_node(rename->object) : (QualifiedName){NULL, rename->subname};
  const Object *object = find_subject(ddl, type, rename->relation, name, rename->missing_ok);
  if (object) object_move(ddl, object, object->schema, rename->newname);
}

void object_set_schema(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterObjectSchemaStmt *alter = statement->alter_object_schema_stmt;
  if (alter->object_type == OBJECT_TYPE(EXTENSION)) return;
  const Object *object = find_subject(ddl, alter->object_type, alter->relation,
                                      name_of_node(alter->object), alter->missing_ok);
  if (!object || !object_find(ddl, OBJECT_SCHEMA, (QualifiedName){NULL, alter->newschema}, false))
    return;
  if (object->owner)
    DDL_RAISE(ddl, object->kind == OBJECT_INDEX ? "42809" : "0A000",
              "cannot move \"%s\" into another schema without its table", object->name);
  else if (!g_str_equal(object->schema, alter->newschema))
    object_move(ddl, object, alter->newschema, object->name);
}
