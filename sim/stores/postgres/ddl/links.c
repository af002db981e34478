/* Filing each object under the oids of all that it depends on. See catalog_link. */
#include "sim/stores/postgres/ddl/code.h"

typedef struct Dependent {
  Ddl *ddl;
  const Object *object;
} Dependent;

static void link_to(const Dependent *dependent, Oid oid) {
  if (oid && !grid_get(ddl_catalog(dependent->ddl)->links, oid, dependent->object->oid))
    ddl_link(dependent->ddl, oid, dependent->object);
}

static bool link_use(void *dependent, Oid oid, G_GNUC_UNUSED const void *slots) {
  link_to(dependent, oid);
  return true;
}

static void link_stored(Dependent *dependent, const Stored *stored) {
  if (stored) tree_each(stored->uses, NULL, link_use, dependent);
}

static void link_table(Dependent *dependent, const Table *table) {
  for (size_t i = 0; i < table->column_count; i++) {
    link_to(dependent, table->columns[i].sequence);
    link_stored(dependent, table->columns[i].fallback);
  }
  for (size_t i = 0; i < table->check_count; i++)
    link_stored(dependent, table->checks[i].condition);
  for (size_t i = 0; i < table->index_count; i++) {
    link_stored(dependent, table->indexes[i].predicate);
    for (size_t j = 0; j < table->indexes[i].columns.count; j++)
      link_stored(dependent, table->indexes[i].expressions[j]);
  }
  for (size_t i = 0; i < table->trigger_count; i++) {
    link_to(dependent, table->triggers[i].function);
    link_stored(dependent, table->triggers[i].condition);
  }
  for (size_t i = 0; i < table->policy_count; i++) {
    link_stored(dependent, table->policies[i].visible);
    link_stored(dependent, table->policies[i].allowed);
  }
}

static void link_declared(const Dependent *dependent, DeclaredType declared) {
  if (declared.type) link_to(dependent, type_oid(declared.type));
}

static void link_changed(void *ddl, G_GNUC_UNUSED Oid oid, G_GNUC_UNUSED const void *before,
                         const void *after) {
  const Object *object = after;
  if (!object) return;
  Dependent dependent = {ddl, object};
  link_to(&dependent, object->owner);
  if (object_has_columns(object)) link_table(&dependent, after);
  if (object->kind == OBJECT_VIEW) link_stored(&dependent, &((const PgView *)after)->query);
  if (object->kind != OBJECT_FUNCTION) return;
  const PgFunction *function = after;
  link_declared(&dependent, function->result);
  for (size_t i = 0; i < function->parameter_count; i++)
    link_declared(&dependent, function->parameters[i].type);
}

void links_update(Ddl *ddl, const Catalog *before) {
  tree_diff(before->objects, ddl_catalog(ddl)->objects, link_changed, ddl);
}
