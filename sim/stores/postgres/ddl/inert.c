/*
 * Statements that change no outcome, and so are only checked. What an extension brings
 * is refused where it is used.
 */
#include "sim/stores/postgres/ddl/private.h"

void extension_create(Ddl *ddl, const Node *statement) {
  /* These add types, functions or operator classes, and do nothing until one is used. */
  static const char *const PASSIVE[] = {
      "bloom",   "btree_gin",     "btree_gist", "citext",      "cube",    "earthdistance",
      "hstore",  "fuzzystrmatch", "intarray",   "isn",         "ltree",   "pg_buffercache",
      "pg_trgm", "pg_prewarm",    "pgcrypto",   "pgstattuple", "plpgsql", "pg_stat_statements",
      "postgis", "tablefunc",     "unaccent",   "uuid-ossp",   "vector",  NULL};
  const char *name = statement->create_extension_stmt->extname;
  if (!g_strv_contains(PASSIVE, name)) DDL_REFUSE(ddl, "the extension %s", name);
}

/* One of a type that the catalog never holds is taken on trust. */
static void require_object(Ddl *ddl, PgQuery__ObjectType type, const Node *name) {
  ObjectKind kind = OBJECT_TABLE;
  if (object_kind_of(type, &kind)) object_find(ddl, kind, name_of_node(name), false);
}

void object_comment(Ddl *ddl, const Node *statement) {
  const PgQuery__CommentStmt *comment = statement->comment_stmt;
  bool is_column = comment->objtype == OBJECT_TYPE(COLUMN);
  if (!is_column && comment->objtype != OBJECT_TYPE(TABCONSTRAINT)) {
    require_object(ddl, comment->objtype, comment->object);
    return;
  }
  const PgQuery__List *parts = comment->object->list;
  const char *name = node_text(parts->items[parts->n_items - 1]);
  const Object *holder =
      parts->n_items > 1
          ? relation_find(ddl, name_of_parts(parts->items, parts->n_items - 1), false)
          : DDL_RAISE(ddl, "42601", "column name must be qualified");
  if (!holder || holder->kind != OBJECT_TABLE) return;
  if (is_column)
    table_require_column((const Table *)holder, name, &ddl->exec->error);
  else
    constraint_require(ddl, (const Table *)holder, name);
}
