/* What /proc says of one thread. The keeper uses this too, so it needs only the C library. */
#ifndef SIM_ACTORS_PROCESS_PROC_STAT_H
#define SIM_ACTORS_PROCESS_PROC_STAT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct ProcStat {
  char state; /* R runs, S sleeps, D waits for a device, Z has ended */
  pid_t parent;
  uint64_t ticks;          /* of CPU time, with that of the children that it has waited for */
  uint64_t resident_pages; /* of the whole process */
} ProcStat;

/* Reads the file `name` of a thread, or with 0 of the process. False if it has gone, or is hidden.
 */
bool proc_read(pid_t process, pid_t thread, const char *name, char *text, size_t size);

bool proc_stat_read(pid_t process, pid_t thread, ProcStat *stat);

#endif
