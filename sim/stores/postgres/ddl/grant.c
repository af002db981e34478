/* Owners, GRANT and REVOKE, and default privileges. Only what an actor can be denied is kept. */
#include "sim/stores/postgres/ddl/code.h"

#include "sim/stores/postgres/engine/settings.h"

static bool names_a_function(PgQuery__ObjectType type) {
  return type == OBJECT_TYPE(FUNCTION) || type == OBJECT_TYPE(PROCEDURE) ||
         type == OBJECT_TYPE(ROUTINE);
}

/* NULL with no error for a function, which may be an extension's, and for what needs no grants. */
static const Object *find_target(Ddl *ddl, PgQuery__ObjectType type, const Node *name) {
  ObjectKind kind = OBJECT_TABLE;
  if (NODE_IS(name, RANGE_VAR)) return relation_find(ddl, name_of_range(name->range_var), false);
  if (names_a_function(type))
    return (const Object *)function_find(ddl, name->object_with_args, true);
  return type == OBJECT_TYPE(SCHEMA) && object_kind_of(type, &kind)
             ? object_find(ddl, kind, name_of_node(name), false)
             : NULL;
}

static void put_owner(Ddl *ddl, const Object *object, Role owner) {
  Privileges privileges = ddl_catalog(ddl)->privileges;
  privileges.owners = tree_put(ddl->pool, privileges.owners, object->oid, owner);
  privileges_put(ddl, privileges);
}

void owner_set(Ddl *ddl, const Object *object, const PgQuery__RoleSpec *owner) {
  put_owner(ddl, object, role_named(ddl->pool, role_mention(ddl, owner)->text));
}

void object_set_owner(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterOwnerStmt *alter = statement->alter_owner_stmt;
  ObjectKind kind = OBJECT_TABLE;
  const Object *object = object_kind_of(alter->object_type, &kind)
                             ? object_find(ddl, kind, name_of_node(alter->object), false)
                             : find_target(ddl, alter->object_type, alter->object);
  if (object) owner_set(ddl, object, alter->newowner);
}

void view_apply_options(PgView *view, Node *const *options, size_t count, bool resets) {
  for (size_t i = 0; i < count; i++) {
    const PgQuery__DefElem *option = options[i]->def_elem;
    if (!g_str_equal(option->defname, "security_invoker")) continue;
    const Node *value = option->arg;
    bool is_off = NODE_IS(value, INTEGER) ? value->integer->ival == 0
                                          : value && settings_is_off(name_of_node(value).name);
    view->is_invoker = !resets && !is_off;
  }
}

/* Grants --------------------------------------------------------------------------------------- */

static unsigned privilege_named(const char *word) {
  static const struct {
    const char *word;
    Privilege privilege;
  } WORDS[] = {{"", PRIVILEGE_ALL},          {"select", PRIVILEGE_SELECT},
               {"insert", PRIVILEGE_INSERT}, {"update", PRIVILEGE_UPDATE},
               {"delete", PRIVILEGE_DELETE}, {"truncate", PRIVILEGE_TRUNCATE},
               {"usage", PRIVILEGE_USAGE},   {"execute", PRIVILEGE_EXECUTE},
               {"set", PRIVILEGE_SET}};
  for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
    if (g_str_equal(WORDS[i].word, word)) return WORDS[i].privilege;
  }
  return 0;
}

static unsigned changed_bits(const void *had, unsigned bits, bool grants) {
  unsigned before = (unsigned)riffle_as_integer(had, 0);
  return grants ? before | bits : before & ~bits;
}

static void change_grant(Ddl *ddl, Oid oid, const riffle_value *key, unsigned bits, bool grants) {
  Privileges privileges = ddl_catalog(ddl)->privileges;
  bits = changed_bits(grid_get(privileges.grants, oid, key), bits, grants);
  privileges.grants = grid_put(ddl->pool, privileges.grants, oid, key,
                               bits ? riffle_integer(ddl->pool, bits) : NULL);
  privileges_put(ddl, privileges);
}

/* 0 for what has no columns, or has ones that riffle does not know. */
static size_t column_count(const Object *object) {
  if (object->kind == OBJECT_VIEW) return ((const PgView *)object)->alias_count;
  return object->kind == OBJECT_TABLE && !object->refusal ? ((const Table *)object)->column_count
                                                          : 0;
}

static int require_column(Ddl *ddl, const Object *relation, const char *name) {
  return relation->kind == OBJECT_VIEW
             ? view_require_column(ddl, (const PgView *)relation, name)
             : table_require_column((const Table *)relation, name, &ddl->exec->error);
}

static void grant_whole(Ddl *ddl, const Object *object, const riffle_value *grantee, unsigned bits,
                        bool grants) {
  bool is_owner = role_named(ddl->pool, grantee->text) == object_owner(ddl_catalog(ddl), object);
  if (is_owner)
    change_grant(ddl, object->oid,
                 grant_key(ddl->pool, riffle_string(ddl->pool, REVOKED_FROM_OWNER), NO_SLOT), bits,
                 !grants);
  if (!is_owner || !grants)
    change_grant(ddl, object->oid, grant_key(ddl->pool, grantee, NO_SLOT), bits, grants);
  for (size_t i = 0; !grants && i < column_count(object); i++)
    change_grant(ddl, object->oid, grant_key(ddl->pool, grantee, (int)i), bits, false);
}

static void grant_one(Ddl *ddl, const Object *object, const riffle_value *grantee,
                      const PgQuery__AccessPriv *privilege, bool grants) {
  unsigned bits = privilege_named(privilege->priv_name);
  if (privilege->n_cols == 0 || column_count(object) == 0) {
    grant_whole(ddl, object, grantee, bits, grants);
    return;
  }
  bits &= PRIVILEGE_SELECT | PRIVILEGE_INSERT | PRIVILEGE_UPDATE;
  for (size_t i = 0; i < privilege->n_cols; i++) {
    int slot = require_column(ddl, object, node_text(privilege->cols[i]));
    change_grant(ddl, object->oid, grant_key(ddl->pool, grantee, slot), bits, grants);
  }
}

static const PgQuery__AccessPriv *privilege_at(const PgQuery__GrantStmt *grant, size_t index) {
  static const PgQuery__AccessPriv ALL = PG_QUERY__ACCESS_PRIV__INIT;
  return grant->n_privileges ? grant->privileges[index]->access_priv : &ALL;
}

static void grant_on(Ddl *ddl, const PgQuery__GrantStmt *grant, const Object *object) {
  for (size_t i = 0; object && i < grant->n_grantees; i++) {
    const riffle_value *grantee = role_mention(ddl, grant->grantees[i]->role_spec);
    for (size_t j = 0; j < MAX(grant->n_privileges, 1); j++)
      grant_one(ddl, object, grantee, privilege_at(grant, j), grant->is_grant);
  }
}

static void grant_in_schema(Ddl *ddl, const PgQuery__GrantStmt *grant, ObjectKind kind,
                            const char *schema) {
  g_autoptr(GPtrArray) objects = catalog_list_new(ddl_catalog(ddl), kind);
  for (guint i = 0; i < objects->len; i++) {
    const Object *object = objects->pdata[i];
    bool is_procedure = kind == OBJECT_FUNCTION && ((const PgFunction *)object)->is_procedure;
    bool fits = grant->objtype == OBJECT_TYPE(ROUTINE) ||
                is_procedure == (grant->objtype == OBJECT_TYPE(PROCEDURE));
    if (fits && g_str_equal(object->schema, schema)) grant_on(ddl, grant, object);
  }
}

/* The kind whose default privileges an object of this type gets. */
static ObjectKind kind_granted(PgQuery__ObjectType type) {
  ObjectKind kind = OBJECT_ENUM;
  object_kind_of(type, &kind);
  return names_a_function(type) ? OBJECT_FUNCTION : kind;
}

void privileges_grant(Ddl *ddl, const Node *statement) {
  const PgQuery__GrantStmt *grant = statement->grant_stmt;
  if (!grant->is_grant && grant->grant_option) return;
  for (size_t i = 0; i < grant->n_objects; i++) {
    if (grant->objtype == OBJECT_TYPE(PARAMETER_ACL)) {
      const Object parameter = parameter_object(ddl->pool, node_text(grant->objects[i]));
      grant_on(ddl, grant, &parameter);
      continue;
    }
    if (grant->targtype == PG_QUERY__GRANT_TARGET_TYPE__ACL_TARGET_OBJECT) {
      grant_on(ddl, grant, find_target(ddl, grant->objtype, grant->objects[i]));
      continue;
    }
    ObjectKind kind = kind_granted(grant->objtype);
    grant_in_schema(ddl, grant, kind, node_text(grant->objects[i]));
    if (kind == OBJECT_TABLE)
      grant_in_schema(ddl, grant, OBJECT_VIEW, node_text(grant->objects[i]));
  }
}

/* Default privileges --------------------------------------------------------------------------- */

/* `schema` is "" for those that hold in all. */
static const riffle_value *default_key(Ddl *ddl, const char *creator, const char *schema,
                                       ObjectKind kind) {
  return RIFFLE_LIST_OF(ddl->pool, riffle_string(ddl->pool, creator),
                        riffle_string(ddl->pool, schema),
                        riffle_integer(ddl->pool, kind == OBJECT_VIEW ? OBJECT_TABLE : kind));
}

/* By grantee. Unless that has been changed, everyone may call a new function. */
static const Tree *defaults_at(Ddl *ddl, const riffle_value *key) {
  const Tree *set = tree_get(ddl_catalog(ddl)->privileges.defaults, key);
  if (set || key->items[1]->length || key->items[2]->integer != OBJECT_FUNCTION) return set;
  return tree_put(ddl->pool, NULL, riffle_string(ddl->pool, PUBLIC_ROLE),
                  riffle_integer(ddl->pool, PRIVILEGE_EXECUTE));
}

static void change_default(Ddl *ddl, const PgQuery__GrantStmt *grant, const riffle_value *key) {
  const Tree *set = defaults_at(ddl, key);
  unsigned bits = 0;
  for (size_t i = 0; i < MAX(grant->n_privileges, 1); i++)
    bits |= privilege_named(privilege_at(grant, i)->priv_name);
  for (size_t i = 0; i < grant->n_grantees; i++) {
    const riffle_value *grantee = role_mention(ddl, grant->grantees[i]->role_spec);
    set = tree_put(
        ddl->pool, set, grantee,
        riffle_integer(ddl->pool, changed_bits(tree_get(set, grantee), bits, grant->is_grant)));
  }
  Privileges privileges = ddl_catalog(ddl)->privileges;
  privileges.defaults = tree_put(ddl->pool, privileges.defaults, key, set);
  privileges_put(ddl, privileges);
}

void privileges_set_default(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterDefaultPrivilegesStmt *alter = statement->alter_default_privileges_stmt;
  const PgQuery__List *schemas = NULL;
  const PgQuery__List *roles = NULL;
  if (!alter->action->is_grant && alter->action->grant_option) return;
  for (size_t i = 0; i < alter->n_options; i++) {
    const PgQuery__DefElem *option = alter->options[i]->def_elem;
    *(g_str_equal(option->defname, "roles") ? &roles : &schemas) = option->arg->list;
  }
  for (size_t i = 0; i < (roles ? roles->n_items : 1); i++) {
    const char *creator = roles ? role_mention(ddl, roles->items[i]->role_spec)->text
                                : role_name(ddl->exec->names.role);
    for (size_t j = 0; j < (schemas ? schemas->n_items : 1); j++)
      change_default(ddl, alter->action,
                     default_key(ddl, creator, schemas ? node_text(schemas->items[j]) : "",
                                 kind_granted(alter->action->objtype)));
  }
}

typedef struct NewObject {
  Ddl *ddl;
  Oid oid;
} NewObject;

static bool grant_by_default(void *context, const riffle_value *grantee, const void *bits) {
  const NewObject *made = context;
  change_grant(made->ddl, made->oid, grant_key(made->ddl->pool, grantee, NO_SLOT),
               (unsigned)riffle_as_integer(bits, 0), true);
  return true;
}

void privileges_begin(Ddl *ddl, const Object *object) {
  Role creator = ddl->exec->names.role;
  if (creator) put_owner(ddl, object, creator);
  if (object->kind != OBJECT_FUNCTION && !ddl_catalog(ddl)->privileges.defaults) return;
  const char *schemas[] = {"", object->schema};
  for (size_t i = 0; i < G_N_ELEMENTS(schemas); i++)
    tree_each(defaults_at(ddl, default_key(ddl, role_name(creator), schemas[i], object->kind)),
              NULL, grant_by_default, &(NewObject){ddl, object->oid});
}
