/* What Linux says of memory and processes. */
#ifndef SIM_CLI_MACHINE_H
#define SIM_CLI_MACHINE_H

#include <stdint.h>
#include <sys/types.h>

typedef struct ProcessUsage {
  uint64_t bytes; /* resident */
  double cpu_seconds;
  uint64_t threads;
} ProcessUsage;

/* Zeros for a process that has gone. */
ProcessUsage process_usage(pid_t pid);

/* What searches may take together: half of the machine's or the container's memory, up to 8 GiB. */
uint64_t machine_spare_bytes(void);

#endif
