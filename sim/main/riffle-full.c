/* The riffle command with Z3, libpq and libcurl linked in. */
#include "sim/cli/commands.h"
#include "sim/cli/dispatch.h"

int main(int argc, char **argv) {
  return (int)dispatch(argc, argv, &(HeavyCommands){command_rules_diff, command_run});
}
