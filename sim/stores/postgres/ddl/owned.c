/* REASSIGN OWNED and DROP OWNED, which come before a DROP ROLE. */
#include "sim/stores/postgres/ddl/code.h"

typedef struct Handover {
  Ddl *ddl;
  const riffle_value *from; /* a role's name */
  Role to;
} Handover;

static Handover handover_from(Ddl *ddl, const Node *role) {
  const riffle_value *name = role_mention(ddl, role->role_spec);
  if (!role_named(ddl->pool, name->text))
    DDL_RAISE(ddl, "2BP01", "the objects of role %s are required by the database system",
              name->text);
  return (Handover){ddl, name, NULL};
}

static bool reassign(void *context, Oid oid, const void *owner) {
  const Handover *handover = context;
  if (owner != handover->from) return true;
  Privileges privileges = ddl_catalog(handover->ddl)->privileges;
  privileges.owners = tree_put(handover->ddl->pool, privileges.owners, oid, handover->to);
  privileges_put(handover->ddl, privileges);
  return true;
}

void owned_reassign(Ddl *ddl, const Node *statement) {
  const PgQuery__ReassignOwnedStmt *node = statement->reassign_owned_stmt;
  for (size_t i = 0; i < node->n_roles; i++) {
    Handover handover = handover_from(ddl, node->roles[i]);
    handover.to = role_named(ddl->pool, role_mention(ddl, node->newrole)->text);
    tree_each(ddl_catalog(ddl)->privileges.owners, NULL, reassign, &handover);
  }
}

static bool is_anothers(void *context, G_GNUC_UNUSED Oid oid, const void *entry) {
  const Handover *handover = context;
  const Table *table = entry;
  for (size_t i = 0; table->object.kind == OBJECT_TABLE && i < table->policy_count; i++) {
    for (size_t j = 0; j < table->policies[i].roles->length; j++) {
      if (table->policies[i].roles->items[j] == handover->from) return false;
    }
  }
  return object_owner(ddl_catalog(handover->ddl), entry) != handover->from;
}

static bool revoke_grant(void *context, Oid oid, const riffle_value *key,
                         G_GNUC_UNUSED const void *bits) {
  const Handover *handover = context;
  if (key->items[0] != handover->from) return true;
  Privileges privileges = ddl_catalog(handover->ddl)->privileges;
  privileges.grants = grid_put(handover->ddl->pool, privileges.grants, oid, key, NULL);
  privileges_put(handover->ddl, privileges);
  return true;
}

static bool revoke_default(void *context, const riffle_value *key, const riffle_value *grantee,
                           G_GNUC_UNUSED const void *bits) {
  const Handover *handover = context;
  if (key->items[0] != handover->from && grantee != handover->from) return true;
  Privileges privileges = ddl_catalog(handover->ddl)->privileges;
  privileges.defaults = grid_put(handover->ddl->pool, privileges.defaults, key, grantee, NULL);
  privileges_put(handover->ddl, privileges);
  return true;
}

void owned_drop(Ddl *ddl, const Node *statement) {
  const PgQuery__DropOwnedStmt *node = statement->drop_owned_stmt;
  for (size_t i = 0; i < node->n_roles && !ddl_failed(ddl); i++) {
    Handover handover = handover_from(ddl, node->roles[i]);
    if (!tree_each(ddl_catalog(ddl)->objects, NULL, is_anothers, &handover))
      DDL_REFUSE(ddl, "DROP OWNED for a role that still has objects or policies");
    grid_each(ddl_catalog(ddl)->privileges.grants, revoke_grant, &handover);
    grid_each(ddl_catalog(ddl)->privileges.defaults, revoke_default, &handover);
  }
}
