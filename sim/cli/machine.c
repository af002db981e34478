#include "sim/cli/machine.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the end of the program's name. */
enum { USER_TICKS = 12, SYSTEM_TICKS = 13, THREADS = 18, RESIDENT_PAGES = 22 };

#define MOST_SPARE_BYTES (UINT64_C(8) << 30)

static uint64_t number_in(const char *text) {
  return g_ascii_strtoull(text, NULL, 10);
}

ProcessUsage process_usage(pid_t pid) {
  g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
  g_autofree char *text = NULL;
  const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
  g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", -1);
  if (g_strv_length(fields) <= RESIDENT_PAGES) return (ProcessUsage){0};
  uint64_t ticks = number_in(fields[USER_TICKS]) + number_in(fields[SYSTEM_TICKS]);
  return (ProcessUsage){number_in(fields[RESIDENT_PAGES]) * (uint64_t)sysconf(_SC_PAGESIZE),
                        (double)ticks / (double)sysconf(_SC_CLK_TCK), number_in(fields[THREADS])};
}

uint64_t machine_spare_bytes(void) {
  static const char *const CONTAINER_LIMITS[] = {"/sys/fs/cgroup/memory.max",
                                                 "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  for (size_t i = 0; i < G_N_ELEMENTS(CONTAINER_LIMITS); i++) {
    g_autofree char *text = NULL;
    if (g_file_get_contents(CONTAINER_LIMITS[i], &text, NULL, NULL) && number_in(text))
      bytes = MIN(bytes, number_in(text));
  }
  return MIN(bytes / 2, MOST_SPARE_BYTES);
}
