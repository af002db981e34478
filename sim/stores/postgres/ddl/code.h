/* What the files of ddl/ share about functions, triggers, policies and roles. */
#ifndef SIM_STORES_POSTGRES_DDL_CODE_H
#define SIM_STORES_POSTGRES_DDL_CODE_H

#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/ddl/private.h"
#include "sim/stores/postgres/types/formula.h"

Handler function_create, function_alter, trigger_create, policy_create, policy_alter;
Handler role_create, role_alter, roles_drop, owned_reassign, owned_drop, roles_grant,
    privileges_set_default;

/* code.c */
/* Runs a DROP, a RENAME or a SET SCHEMA of a function, a trigger or a policy. False for any other.
 */
bool code_drop_or_move(Ddl *ddl, const Node *statement);
/* Runs a command of ALTER TABLE on triggers, row security or the owner. Does nothing for others. */
void code_alter_relation(Ddl *ddl, const Object *relation, const PgQuery__AlterTableCmd *command,
                         bool only);
/* Drops the triggers and policies that refer to what is gone. True if there were any. */
bool code_sweep(Ddl *ddl, const Table *table);

/* function.c */
const PgFunction *function_find(Ddl *ddl, const PgQuery__ObjectWithArgs *written, bool missing_ok);
void function_move(Ddl *ddl, const PgFunction *function, const char *schema, const char *name);
/* Whether a type of its signature has been dropped. */
bool function_dangles(Ddl *ddl, const PgFunction *function);

/* trigger.c */
/* The position of the table's trigger of this name, or NO_SLOT. */
int trigger_position(const Table *table, const char *name);
void triggers_sort(Table *table);

/* policy.c */
int policy_position(const Table *table, const char *name);

/* role.c */
/* The name of the role, which from now on exists. */
const riffle_value *role_mention(Ddl *ddl, const PgQuery__RoleSpec *spec);
void privileges_put(Ddl *ddl, Privileges privileges);

/* grant.c */
void owner_set(Ddl *ddl, const Object *object, const PgQuery__RoleSpec *owner);
/* Gives a new object its owner and its default privileges. */
void privileges_begin(Ddl *ddl, const Object *object);
/* Applies security_invoker, if it is among the options of a view. */
void view_apply_options(PgView *view, Node *const *options, size_t count, bool resets);

#endif
