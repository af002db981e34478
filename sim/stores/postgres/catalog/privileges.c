#include "sim/stores/postgres/catalog/privileges.h"

#include "sim/stores/postgres/catalog/grid.h"

Role role_named(riffle_pool *pool, const char *name) {
  return g_str_equal(name, SUPERUSER_NAME) ? NULL : riffle_string(pool, name);
}

const char *role_name(Role role) {
  return role ? role->text : SUPERUSER_NAME;
}

bool role_exists(const Catalog *catalog, Role role) {
  static const char *const PREDEFINED[] = {"pg_read_all_data", "pg_write_all_data", "pg_monitor",
                                           "pg_signal_backend", NULL};
  return !role || tree_get(catalog->privileges.roles, role) ||
         g_strv_contains(PREDEFINED, role->text);
}

unsigned role_flags(const Catalog *catalog, Role role) {
  if (!role) return ROLE_CREATED | ROLE_SUPERUSER | ROLE_BYPASSES_POLICIES | ROLE_LOGS_IN;
  return (unsigned)riffle_as_integer(tree_get(catalog->privileges.roles, role), 0);
}

/* Memberships ---------------------------------------------------------------------------------- */

static bool add_group(void *groups, const riffle_value *name, G_GNUC_UNUSED const void *entry) {
  if (!g_ptr_array_find(groups, name, NULL)) g_ptr_array_add(groups, (void *)name);
  return true;
}

/* The names of the role and of all that it is a member of. */
static GPtrArray *groups_new(const Catalog *catalog, Role role, bool inherits) {
  GPtrArray *groups = g_ptr_array_new();
  if (role) g_ptr_array_add(groups, (void *)role);
  for (guint i = 0; i < groups->len; i++) {
    if (!inherits || !(role_flags(catalog, groups->pdata[i]) & ROLE_NO_INHERIT))
      tree_each(tree_get(catalog->privileges.memberships, groups->pdata[i]), NULL, add_group,
                groups);
  }
  return groups;
}

static bool holds_name(const GPtrArray *groups, const char *name) {
  for (guint i = 0; i < groups->len; i++) {
    if (g_str_equal(((Role)groups->pdata[i])->text, name)) return true;
  }
  return false;
}

bool role_is_member(const Catalog *catalog, Role role, Role group, bool inherits) {
  if (role == group || role_flags(catalog, role) & ROLE_SUPERUSER) return true;
  g_autoptr(GPtrArray) groups = groups_new(catalog, role, inherits);
  return holds_name(groups, role_name(group));
}

/* Privileges ----------------------------------------------------------------------------------- */

Role object_owner(const Catalog *catalog, const Object *object) {
  return tree_get(catalog->privileges.owners, object->owner ? object->owner : object->oid);
}

Object parameter_object(riffle_pool *pool, const char *name) {
  return (Object){.kind = OBJECT_FUNCTION, .oid = riffle_string(pool, name), .name = name};
}

const riffle_value *grant_key(riffle_pool *pool, const riffle_value *grantee, int slot) {
  return RIFFLE_LIST_OF(pool, grantee, riffle_integer(pool, slot));
}

typedef struct GrantSearch {
  const GPtrArray *groups;
  int slot;
  unsigned found, revoked_from_owner;
} GrantSearch;

static bool gather_grant(void *context, const riffle_value *key, const void *bits) {
  GrantSearch *search = context;
  const char *grantee = key->items[0]->text;
  int64_t slot = key->items[1]->integer;
  if (g_str_equal(grantee, REVOKED_FROM_OWNER))
    search->revoked_from_owner = (unsigned)riffle_as_integer(bits, 0);
  bool covers = slot == NO_SLOT || slot == search->slot || search->slot == ANY_SLOT;
  if (covers && (g_str_equal(grantee, PUBLIC_ROLE) || holds_name(search->groups, grantee)))
    search->found |= (unsigned)riffle_as_integer(bits, 0);
  return true;
}

bool role_may(const Catalog *catalog, Role role, unsigned privileges, const Object *object,
              int slot) {
  if (role_flags(catalog, role) & ROLE_SUPERUSER) return true;
  g_autoptr(GPtrArray) groups = groups_new(catalog, role, true);
  GrantSearch search = {groups, slot, 0, 0};
  unsigned usage = object->kind == OBJECT_SCHEMA ? PRIVILEGE_USAGE : 0;
  if (holds_name(groups, "pg_read_all_data")) search.found |= PRIVILEGE_SELECT | usage;
  if (holds_name(groups, "pg_write_all_data"))
    search.found |= PRIVILEGE_INSERT | PRIVILEGE_UPDATE | PRIVILEGE_DELETE | usage;
  tree_each(tree_get(catalog->privileges.grants, object->oid), NULL, gather_grant, &search);
  if (holds_name(groups, role_name(object_owner(catalog, object))))
    search.found |= ~search.revoked_from_owner;
  return search.found & privileges;
}

bool role_require(const Catalog *catalog, Role role, unsigned privileges, const Object *object,
                  int slot, PgError *error) {
  static const char *const NOUNS[] = {[OBJECT_TABLE] = "table",
                                      [OBJECT_VIEW] = "view",
                                      [OBJECT_SEQUENCE] = "sequence",
                                      [OBJECT_FUNCTION] = "function",
                                      [OBJECT_SCHEMA] = "schema"};
  return role_may(catalog, role, privileges, object, slot) ||
         pgerror_raise(error, "42501", "permission denied for %s %s", NOUNS[object->kind],
                       object->name);
}

bool role_require_schema(riffle_pool *pool, Names names, const Object *object, PgError *error) {
  const Object *schema =
      names.role ? names_find(pool, names, OBJECT_SCHEMA, (QualifiedName){NULL, object->schema})
                 : NULL;
  return !schema ||
         role_require(names.catalog, names.role, PRIVILEGE_USAGE, schema, NO_SLOT, error);
}

const riffle_value *role_search_path(riffle_pool *pool, const Catalog *catalog, Role role,
                                     const riffle_value *path) {
  const char *name = role_name(role);
  if (!role ||
      !names_find(pool, (Names){.catalog = catalog}, OBJECT_SCHEMA, (QualifiedName){NULL, name}))
    return path;
  if (!path) return path_with_first(pool, NULL, name);
  g_autofree const riffle_value **schemas = g_new(const riffle_value *, path->length + 1);
  for (size_t i = 0; i < path->length; i++)
    schemas[i] =
        g_str_equal(path->items[i]->text, "$user") ? riffle_string(pool, name) : path->items[i];
  return riffle_list(pool, schemas, path->length);
}

/* Policies ------------------------------------------------------------------------------------- */

bool policies_bind(const Catalog *catalog, Role role, const Table *table) {
  if (!table->has_row_security ||
      role_flags(catalog, role) & (ROLE_SUPERUSER | ROLE_BYPASSES_POLICIES))
    return false;
  return table->forces_row_security ||
         !role_is_member(catalog, role, object_owner(catalog, &table->object), true);
}

bool policy_applies_to(const Catalog *catalog, const Policy *policy, Role role) {
  g_autoptr(GPtrArray) groups = groups_new(catalog, role, true);
  for (size_t i = 0; i < policy->roles->length; i++) {
    const char *name = policy->roles->items[i]->text;
    if (g_str_equal(name, PUBLIC_ROLE) || holds_name(groups, name)) return true;
  }
  return false;
}
