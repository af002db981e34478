/*
 * A process and all its descendants, as /proc shows them.
 *
 * They are quiescent if two looks in a row find every thread asleep and give the same `mark`, and
 * nothing was sent to them in between. No thread can then have run, so none has woken another.
 */
#ifndef SIM_ACTORS_PROCESS_FAMILY_H
#define SIM_ACTORS_PROCESS_FAMILY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Family Family;

typedef struct FamilyLook {
  bool asleep;
  uint64_t mark; /* a hash of the threads, and of how long and how often each has run */
} FamilyLook;

typedef struct FamilyUsage {
  double cpu_seconds; /* with that of children that have ended */
  uint64_t bytes;     /* resident */
} FamilyUsage;

/* To be made before the first process is, so that older processes need never be examined. */
Family *family_new(void);
void family_set_root(Family *family, pid_t root);
void family_free(Family *family);

FamilyLook family_look(Family *family);
FamilyUsage family_usage(Family *family);

/* Whether the last look found this process. */
bool family_has(const Family *family, pid_t process);

#endif
