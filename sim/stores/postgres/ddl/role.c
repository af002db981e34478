/* CREATE, ALTER and DROP ROLE, and GRANT of one role to another. */
#include "sim/stores/postgres/ddl/code.h"
#include "sim/stores/postgres/sql/versions.h"

void privileges_put(Ddl *ddl, Privileges privileges) {
  Catalog next = *ddl_catalog(ddl);
  next.privileges = privileges;
  ddl_set_catalog(ddl, pool_blob(ddl->pool, &next, sizeof next));
}

static void put_role(Ddl *ddl, Role role, unsigned flags) {
  Privileges privileges = ddl_catalog(ddl)->privileges;
  privileges.roles = tree_put(ddl->pool, privileges.roles, role, riffle_integer(ddl->pool, flags));
  privileges_put(ddl, privileges);
}

const riffle_value *role_mention(Ddl *ddl, const PgQuery__RoleSpec *spec) {
  const char *name = spec->rolename;
  if (spec->roletype == PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_PUBLIC)
    return riffle_string(ddl->pool, PUBLIC_ROLE);
  if (spec->roletype == PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_SESSION_USER)
    name = SUPERUSER_NAME;
  else if (spec->roletype != PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_CSTRING)
    name = role_name(ddl->exec->names.role);
  Role role = role_named(ddl->pool, name);
  if (!role_exists(ddl_catalog(ddl), role)) put_role(ddl, role, 0);
  return riffle_string(ddl->pool, name);
}

static void set_membership(Ddl *ddl, const riffle_value *member, const riffle_value *group,
                           bool joins) {
  Privileges privileges = ddl_catalog(ddl)->privileges;
  privileges.memberships =
      grid_put(ddl->pool, privileges.memberships, member, group, joins ? MEMBER : NULL);
  privileges_put(ddl, privileges);
}

static void apply_members(Ddl *ddl, const riffle_value *name, const PgQuery__DefElem *option,
                          bool joins) {
  bool lists_groups = g_str_equal(option->defname, "addroleto");
  for (size_t i = 0; i < option->arg->list->n_items; i++) {
    const riffle_value *other = role_mention(ddl, option->arg->list->items[i]->role_spec);
    set_membership(ddl, lists_groups ? name : other, lists_groups ? other : name, joins);
  }
}

/* Those that are left out, such as PASSWORD and CREATEDB, change no outcome. */
static void apply_options(Ddl *ddl, const riffle_value *name, unsigned flags, Node *const *options,
                          size_t count, bool joins) {
  static const struct {
    const char *option;
    RoleFlag flag;
    bool set_by;
  } FLAGS[] = {{"superuser", ROLE_SUPERUSER, true},
               {"inherit", ROLE_NO_INHERIT, false},
               {"bypassrls", ROLE_BYPASSES_POLICIES, true},
               {"canlogin", ROLE_LOGS_IN, true}};
  for (size_t i = 0; i < count; i++) {
    const PgQuery__DefElem *option = options[i]->def_elem;
    if (NODE_IS(option->arg, LIST)) apply_members(ddl, name, option, joins);
    for (size_t j = 0; j < G_N_ELEMENTS(FLAGS); j++) {
      if (!g_str_equal(option->defname, FLAGS[j].option)) continue;
      flags &= ~(unsigned)FLAGS[j].flag;
      if ((bool)option->arg->boolean->boolval == FLAGS[j].set_by) flags |= FLAGS[j].flag;
    }
  }
  if (role_named(ddl->pool, name->text)) put_role(ddl, name, flags);
}

void role_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateRoleStmt *create = statement->create_role_stmt;
  Role role = role_named(ddl->pool, create->role);
  bool is_user = create->stmt_type == PG_QUERY__ROLE_STMT_TYPE__ROLESTMT_USER;
  /* pg_dumpall creates the superuser too, and expects that to fail. */
  if (!role) return;
  if (role_flags(ddl_catalog(ddl), role) & ROLE_CREATED)
    DDL_RAISE(ddl, "42710", "role \"%s\" already exists", create->role);
  else
    apply_options(ddl, role, ROLE_CREATED | (is_user ? ROLE_LOGS_IN : 0U), create->options,
                  create->n_options, true);
}

void role_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterRoleStmt *alter = statement->alter_role_stmt;
  const riffle_value *name = role_mention(ddl, alter->role);
  apply_options(ddl, name, role_flags(ddl_catalog(ddl), name), alter->options, alter->n_options,
                alter->action >= 0);
}

typedef struct Departure {
  Ddl *ddl;
  Role role;
} Departure;

static bool leave_group(void *context, const riffle_value *member, const riffle_value *group,
                        G_GNUC_UNUSED const void *entry) {
  const Departure *departure = context;
  if (member == departure->role || group == departure->role)
    set_membership(departure->ddl, member, group, false);
  return true;
}

static bool grant_is_anothers(void *context, Oid oid, const riffle_value *key,
                              G_GNUC_UNUSED const void *entry) {
  const Departure *departure = context;
  return key->items[0] != departure->role || !catalog_get(ddl_catalog(departure->ddl), oid);
}

void roles_drop(Ddl *ddl, const Node *statement) {
  for (size_t i = 0; i < statement->drop_role_stmt->n_roles; i++) {
    Departure departure = {ddl, role_mention(ddl, statement->drop_role_stmt->roles[i]->role_spec)};
    if (!grid_each(ddl_catalog(ddl)->privileges.grants, grant_is_anothers, &departure))
      DDL_RAISE(ddl, "2BP01", "role \"%s\" cannot be dropped because some objects depend on it",
                departure.role->text);
    grid_each(ddl_catalog(ddl)->privileges.memberships, leave_group, &departure);
    Privileges privileges = ddl_catalog(ddl)->privileges;
    privileges.roles = tree_put(ddl->pool, privileges.roles, departure.role, NULL);
    privileges_put(ddl, privileges);
  }
}

void roles_grant(Ddl *ddl, const Node *statement) {
  const PgQuery__GrantRoleStmt *grant = statement->grant_role_stmt;
  if (!grant->is_grant && role_grant_has_admin_option(grant)) return;
  for (size_t i = 0; i < grant->n_granted_roles; i++) {
    const riffle_value *group = role_mention(
        ddl, &(PgQuery__RoleSpec){.roletype = PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_CSTRING,
                                  .rolename = grant->granted_roles[i]->access_priv->priv_name});
    for (size_t j = 0; j < grant->n_grantee_roles; j++)
      set_membership(ddl, role_mention(ddl, grant->grantee_roles[j]->role_spec), group,
                     grant->is_grant);
  }
}
