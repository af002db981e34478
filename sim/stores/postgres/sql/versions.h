/*
 * All that differs between libpg_query 15, 16 and 17. The rest of the model reads the trees of 15,
 * and reaches through this file for a field that has changed.
 */
#ifndef SIM_STORES_POSTGRES_SQL_VERSIONS_H
#define SIM_STORES_POSTGRES_SQL_VERSIONS_H

#include "sim/stores/postgres/sql/node.h"
#include "sim/stores/postgres/types/error.h"

/*
 * Gives a statement the shape that it would have in 15: each subquery an alias, each number decimal
 * digits alone. Refuses a newer form that would otherwise be taken for an older one.
 */
bool node_normalize(Arena *arena, Node *statement, PgError *error);

/* What SQL calls a node that only 16 or 17 makes, such as "IS JSON"; NULL for any other. */
const char *node_newer_feature(const Node *node);
/* The same for a command of ALTER TABLE. */
const char *alteration_newer_feature(const PgQuery__AlterTableCmd *command);

/* 'l' for LIST, 'r' for RANGE and 'h' for HASH, as in PartitionBoundSpec; 0 for another word. */
char partition_spec_strategy(const PgQuery__PartitionSpec *spec);

/* Whether the statement says WITH ADMIN OPTION or ADMIN OPTION FOR. */
bool role_grant_has_admin_option(const PgQuery__GrantRoleStmt *grant);

#endif
