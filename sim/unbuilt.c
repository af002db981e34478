/* Last in the archive, so it is linked only while sim/postgres has no store. */
#include "sim/postgres/postgres.h"

Store *postgres_new(G_GNUC_UNUSED riffle_pool *pool, G_GNUC_UNUSED const PostgresOptions *options) {
  g_error("the PostgreSQL store is not built");
}
