/* All that starting a command needs, worked out once for all its runs. */
#ifndef SIM_ACTORS_PROCESS_LAUNCH_H
#define SIM_ACTORS_PROCESS_LAUNCH_H

#include "sim/actors/process/command.h"

typedef struct Launch {
  const ProgramCommand *command;
  char *file; /* that the first word names */
  GStrv environment;
  GArray *allowed; /* of SocketAddress */
} Launch;

/* NULL on a problem. */
Launch *launch_new(const ProgramCommand *command, const WireMethods *wire, Problem *problem);
void launch_free(Launch *launch);

/*
 * Every run has the same process id and time, so coverage tools would give their files one name.
 * This gives the run `number` places of its own, in an environment that the caller frees.
 */
GStrv launch_new_environment(const Launch *launch, unsigned number);
/* Moves the coverage files of a run that has ended to where the user asked for them. */
void launch_gather_coverage(const Launch *launch, unsigned number);

#endif
