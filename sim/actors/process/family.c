#include "sim/actors/process/family.h"

#include "sim/actors/process/proc_stat.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

struct Family {
  pid_t root;
  GArray *members;
  GHashTable *known; /* every process of the last listing, to whether it is a member */
  pid_t busy_process, busy_thread; /* that was awake at the last look, and probably still is */
};

/* The numbers among the names in a folder. */
static GArray *list_ids_new(const char *path) {
  GArray *ids = g_array_new(false, false, sizeof(pid_t));
  DIR *folder = opendir(path);
  if (!folder) return ids;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
    if (id > 0) g_array_append_val(ids, id);
  }
  closedir(folder);
  return ids;
}

static bool is_member(const Family *family, pid_t process) {
  void *known = NULL;
  ProcStat stat;
  if (!family->root || process <= 1) return false;
  if (process == family->root) return true;
  if (g_hash_table_lookup_extended(family->known, GINT_TO_POINTER(process), NULL, &known))
    return known;
  return proc_stat_read(process, process, &stat) && is_member(family, stat.parent);
}

/* Not every kernel lists a thread's children, so this goes through all the processes. */
static void list_members(Family *family) {
  g_autoptr(GArray) all = list_ids_new("/proc");
  GHashTable *known = g_hash_table_new(NULL, NULL);
  g_array_set_size(family->members, 0);
  for (guint i = 0; i < all->len; i++) {
    const pid_t process = g_array_index(all, pid_t, i);
    const bool member = is_member(family, process);
    g_hash_table_insert(known, GINT_TO_POINTER(process), member ? family : NULL);
    if (member) g_array_append_val(family->members, process);
  }
  g_hash_table_unref(family->known);
  family->known = known;
}

Family *family_new(void) {
  Family *family = g_new(Family, 1);
  *family = (Family){.members = g_array_new(false, false, sizeof(pid_t)),
                     .known = g_hash_table_new(NULL, NULL)};
  list_members(family);
  return family;
}

void family_set_root(Family *family, pid_t root) {
  family->root = root;
}

void family_free(Family *family) {
  g_array_unref(family->members);
  g_hash_table_unref(family->known);
  g_free(family);
}

bool family_has(const Family *family, pid_t process) {
  return g_hash_table_lookup(family->known, GINT_TO_POINTER(process));
}

/* A thread that says it sleeps may not have left its core yet, and a short nap ends by itself. */
static bool is_awake(pid_t process, pid_t thread) {
  ProcStat stat;
  char call[32];
  if (!proc_stat_read(process, thread, &stat) || stat.state == 'Z') return false;
  if (!strchr("STt", stat.state)) return true;
  if (!proc_read(process, thread, "syscall", call, sizeof call)) return false;
  const long number = strtol(call, NULL, 10);
  return *call == 'r' || number == SYS_nanosleep || number == SYS_clock_nanosleep;
}

FamilyLook family_look(Family *family) {
  FamilyLook look = {0};
  if (family->busy_thread && is_awake(family->busy_process, family->busy_thread)) return look;
  list_members(family);
  for (guint i = 0; i < family->members->len; i++) {
    const pid_t process = family->busy_process = g_array_index(family->members, pid_t, i);
    char text[96];
    snprintf(text, sizeof text, "/proc/%d/task", process);
    g_autoptr(GArray) threads = list_ids_new(text);
    for (guint j = 0; j < threads->len; j++) {
      const pid_t thread = family->busy_thread = g_array_index(threads, pid_t, j);
      if (is_awake(process, thread)) return look;
      proc_read(process, thread, "schedstat", text, sizeof text);
      look.mark = XXH3_64bits_withSeed(text, strlen(text), look.mark + (uint64_t)thread);
    }
  }
  family->busy_thread = 0;
  look.asleep = true;
  return look;
}

FamilyUsage family_usage(Family *family) {
  FamilyUsage usage = {0};
  list_members(family);
  for (guint i = 0; i < family->members->len; i++) {
    ProcStat stat;
    if (!proc_stat_read(g_array_index(family->members, pid_t, i), 0, &stat)) continue;
    usage.cpu_seconds += (double)stat.ticks / (double)sysconf(_SC_CLK_TCK);
    usage.bytes += stat.resident_pages * (uint64_t)sysconf(_SC_PAGESIZE);
  }
  return usage;
}
