/* The riffle command with Z3, libpq and libcurl linked in. */
#include "sim/cli/command_run.h"
#include "sim/cli/commands.h"
#include "sim/cli/dispatch.h"
#include "sim/emulator/emulator.h"

static Store *refuse_postgres(G_GNUC_UNUSED riffle_pool *pool, G_GNUC_UNUSED const char *url,
                              G_GNUC_UNUSED const PostgresOptions *options, Problem *problem) {
  problem_set(problem, "--on is not supported for PostgreSQL");
  return NULL;
}

static Status run_on_server(int argc, char **argv) {
  return command_run_with(argc, argv, &(Servers){refuse_postgres, emulator_new});
}

int main(int argc, char **argv) {
  return (int)dispatch(argc, argv, &(HeavyCommands){command_rules_diff, run_on_server});
}
