/* The top of the command line: --help, --version and the choice of command. */
#ifndef SIM_CLI_DISPATCH_H
#define SIM_CLI_DISPATCH_H

#include "sim/base/problem.h"

typedef Status Command(int argc, char **argv);

/* The commands whose libraries are slow to load. Each program supplies its own. */
typedef struct HeavyCommands {
  Command *rules_diff;
  Command *rules_audit;
  Command *run_on_server;
} HeavyCommands;

Status dispatch(int argc, char **argv, const HeavyCommands *heavy);

#endif
