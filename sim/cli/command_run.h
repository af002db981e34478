/* `riffle run`, for a program that has the drivers for real servers. */
#ifndef SIM_CLI_COMMAND_RUN_H
#define SIM_CLI_COMMAND_RUN_H

#include "sim/cli/worker.h"

Status command_run_with(int argc, char **argv, const Servers *servers);

#endif
