/* The riffle command with Z3, libpq and libcurl linked in. */
#include "sim/cli/command_run.h"
#include "sim/cli/commands.h"
#include "sim/cli/dispatch.h"
#include "sim/stores/firestore_emulator/emulator.h"
#include "sim/stores/postgres_server/server.h"

static Status run_on_server(int argc, char **argv) {
  return command_run_with(argc, argv, &(Servers){libpq_server_new, emulator_new});
}

int main(int argc, char **argv) {
  return (int)dispatch(argc, argv,
                       &(HeavyCommands){command_rules_diff, command_rules_audit, run_on_server});
}
