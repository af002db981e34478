/*
 * The commands. Each takes its own name as argv[0], prints its reports and diagnostics, and returns
 * the exit status.
 */
#ifndef SIM_CLI_COMMANDS_H
#define SIM_CLI_COMMANDS_H

#include "sim/base/problem.h"

Status command_init(int argc, char **argv);
Status command_run(int argc, char **argv);
Status command_schema_check(int argc, char **argv);
Status command_rules_check(int argc, char **argv);
Status command_rules_test(int argc, char **argv);
Status command_rules_diff(int argc, char **argv);
Status command_rules_audit(int argc, char **argv);
/* With a command to run, it returns that command's exit status, which need not be a Status. */
Status command_serve_firestore(int argc, char **argv);

#endif
