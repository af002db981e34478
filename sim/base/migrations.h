/* A folder of SQL migrations, as Prisma, Drizzle, Supabase and golang-migrate lay them out. */
#ifndef SIM_BASE_MIGRATIONS_H
#define SIM_BASE_MIGRATIONS_H

#include "sim/base/problem.h"

/*
 * Adds to `paths` the .sql files under the folder `path` in the order in which they run, without
 * down migrations; or `path` itself if it is a file. The order is that of the paths, with version 2
 * before version 10. A folder with no migration is a problem. The caller frees the paths.
 */
bool migrations_find(const char *path, GPtrArray *paths, Problem *problem);

/*
 * The SQL of one migration, with no byte-order mark, with "\n" for each line end, and without the
 * down section that dbmate, goose and node-pg-migrate keep in the same file. NULL on a problem. The
 * caller frees it.
 */
char *migration_read_new(const char *path, Problem *problem);

#endif
