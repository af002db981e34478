/*
 * Roles, what they own and have been granted, and the policies of row-level security.
 *
 * A role is its name, as an interned string. NULL is the superuser that every connection logs in
 * as. A dump names roles that it does not create, so one that is only mentioned is an ordinary
 * role.
 */
#ifndef SIM_STORES_POSTGRES_CATALOG_PRIVILEGES_H
#define SIM_STORES_POSTGRES_CATALOG_PRIVILEGES_H

#include "sim/stores/postgres/catalog/catalog.h"

#define SUPERUSER_NAME "postgres"
/* The grantee that stands for every role. No role may have this name. */
#define PUBLIC_ROLE "public"
/* The grantee whose bits are those that an object's owner, whoever that is, has given up. */
#define REVOKED_FROM_OWNER ""

typedef enum RoleFlag {
  ROLE_CREATED = 1 << 0, /* and not only mentioned */
  ROLE_SUPERUSER = 1 << 1,
  ROLE_NO_INHERIT = 1 << 2,
  ROLE_BYPASSES_POLICIES = 1 << 3,
  ROLE_LOGS_IN = 1 << 4
} RoleFlag;

/* The first three are those of WriteCommand. */
typedef enum Privilege {
  PRIVILEGE_INSERT = WRITE_INSERT,
  PRIVILEGE_UPDATE = WRITE_UPDATE,
  PRIVILEGE_DELETE = WRITE_DELETE,
  PRIVILEGE_TRUNCATE = 1 << 3,
  PRIVILEGE_SELECT = 1 << 4,
  PRIVILEGE_USAGE = 1 << 5,
  PRIVILEGE_EXECUTE = 1 << 6,
  PRIVILEGE_SET = 1 << 7,
  PRIVILEGE_ALL = (1 << 8) - 1
} Privilege;

typedef struct Policy {
  const char *name;
  unsigned commands; /* the Privilege bits of those that it applies to */
  bool is_restrictive;
  const riffle_value *roles; /* a list of names */
  const Stored *visible;     /* USING, or NULL */
  const Stored *allowed;     /* WITH CHECK, or NULL */
} Policy;

/* The role of this name. */
Role role_named(riffle_pool *pool, const char *name);
const char *role_name(Role role);
/* Whether it has been created or mentioned, or is one of PostgreSQL's own. */
bool role_exists(const Catalog *catalog, Role role);
/* Its RoleFlag bits. */
unsigned role_flags(const Catalog *catalog, Role role);
/* Whether `role` is `group` or a member of it. With `inherits`, it must have its privileges too. */
bool role_is_member(const Catalog *catalog, Role role, Role group, bool inherits);

Role object_owner(const Catalog *catalog, const Object *object);
/* What stands for a setting in GRANT ... ON PARAMETER. It is in no catalog. */
Object parameter_object(riffle_pool *pool, const char *name);
/* The item of the grid `grants` for a grantee and a column, or NO_SLOT for the whole object. */
const riffle_value *grant_key(riffle_pool *pool, const riffle_value *grantee, int slot);

enum { ANY_SLOT = -2 };

/*
 * Whether the role has any of these Privilege bits on the object, or else on the column in `slot`,
 * which may be NO_SLOT or ANY_SLOT.
 */
bool role_may(const Catalog *catalog, Role role, unsigned privileges, const Object *object,
              int slot);
/* The same, but it is an error if not. */
bool role_require(const Catalog *catalog, Role role, unsigned privileges, const Object *object,
                  int slot, PgError *error);
/* It is an error if the connection's role may not look names up in the object's schema. */
bool role_require_schema(riffle_pool *pool, Names names, const Object *object, PgError *error);

/*
 * Whether to check the privileges of a view's owner. Those of a role that is only mentioned are
 * unknown, and the view is taken to work. The current user's are always checked.
 */
static inline bool role_is_checked(Names names, Role role) {
  return role == names.role || role_flags(names.catalog, role) & ROLE_CREATED;
}

/* The search path with "$user" replaced, if a role other than the superuser has such a schema. */
const riffle_value *role_search_path(riffle_pool *pool, const Catalog *catalog, Role role,
                                     const riffle_value *path);

/* Whether the table's policies bind the role at all. */
bool policies_bind(const Catalog *catalog, Role role, const Table *table);
bool policy_applies_to(const Catalog *catalog, const Policy *policy, Role role);

#endif
