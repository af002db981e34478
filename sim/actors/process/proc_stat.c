#include "sim/actors/process/proc_stat.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The numbers that proc(5) gives to the fields of `stat`. */
enum { FIELD_PARENT = 4, FIELD_FIRST_TIME = 14, FIELD_LAST_TIME = 17, FIELD_RESIDENT = 24 };

bool proc_read(pid_t process, pid_t thread, const char *name, char *text, size_t size) {
  char path[64];
  if (thread)
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", process, thread, name);
  else
    snprintf(path, sizeof path, "/proc/%d/%s", process, name);
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const ssize_t length = file < 0 ? -1 : read(file, text, size - 1);
  if (file >= 0) close(file);
  text[length > 0 ? length : 0] = '\0';
  return length > 0;
}

bool proc_stat_read(pid_t process, pid_t thread, ProcStat *stat) {
  char text[1024];
  /* The thread's name comes first, in brackets, and may hold anything. */
  char *at = proc_read(process, thread, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
  if (!at || strlen(at) < 3) return false;
  *stat = (ProcStat){.state = at[2]};
  at += 3;
  for (int field = FIELD_PARENT; field <= FIELD_RESIDENT; field++) {
    const uint64_t number = strtoull(at, &at, 10);
    if (field == FIELD_PARENT) stat->parent = (pid_t)number;
    if (field >= FIELD_FIRST_TIME && field <= FIELD_LAST_TIME) stat->ticks += number;
    if (field == FIELD_RESIDENT) stat->resident_pages = number;
  }
  return true;
}
