#include "sim/stores/postgres_server/timeouts.h"

static double milliseconds_of(PGconn *link, const char *setting, Problem *problem) {
  static const struct {
    const char *name;
    double milliseconds;
  } UNITS[] = {{"us", 1e-3}, {"s", 1e3}, {"min", 6e4}, {"h", 3.6e6}, {"d", 8.64e7}};
  /* Unlike a SELECT, SHOW takes no snapshot. */
  g_autoptr(PGresult) shown = link_query_new(link, problem, "SHOW riffle.%s", setting);
  if (!shown) return 0;
  char *unit = NULL;
  const double amount = g_ascii_strtod(PQgetvalue(shown, 0, 0), &unit);
  g_strstrip(unit);
  for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
    if (g_str_equal(unit, UNITS[i].name)) return amount * UNITS[i].milliseconds;
  }
  return amount;
}

const ServerTimeout *timeout_of(PGconn *link, Problem *problem) {
  static const ServerTimeout LOCK = {"55P03", "canceling statement due to lock timeout"};
  static const ServerTimeout STATEMENT = {"57014", "canceling statement due to statement timeout"};
  const double lock = milliseconds_of(link, "lock_timeout", problem);
  const double statement = milliseconds_of(link, "statement_timeout", problem);
  /* The statement's timer starts first, so it wins a tie. */
  if (statement > 0 && (lock <= 0 || statement <= lock)) return &STATEMENT;
  return lock > 0 ? &LOCK : NULL;
}
