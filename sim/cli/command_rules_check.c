#include "sim/cli/commands.h"

#include <stdio.h>

Status command_rules_check(G_GNUC_UNUSED int argc, char **argv) {
  fprintf(stderr, "riffle: error: '%s' is not supported yet\n", argv[0]);
  return STATUS_ERROR;
}
