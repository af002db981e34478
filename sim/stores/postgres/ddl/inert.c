/*
 * Statements that change no outcome, and so are only checked. What an extension brings
 * is refused where it is used.
 */
#include "sim/stores/postgres/ddl/private.h"

/* One of a type that the catalog never holds is taken on trust. */
static void require_object(Ddl *ddl, PgQuery__ObjectType type, const Node *name) {
  ObjectKind kind = OBJECT_TABLE;
  if (!object_kind_of(type, &kind)) return;
  const Object *found = names_find(ddl->pool, ddl->exec->names, kind, name_of_node(name));
  if (!found || !found->refusal) object_find(ddl, kind, name_of_node(name), false);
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
  if (!holder || holder->kind != OBJECT_TABLE || holder->refusal ||
      ((const Table *)holder)->write_refusal_count)
    return;
  if (is_column)
    table_require_column((const Table *)holder, name, &ddl->exec->error);
  else
    constraint_require(ddl, (const Table *)holder, name);
}
