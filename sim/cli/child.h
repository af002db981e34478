/*
 * The processes that do a supervisor's work. A child loads one file once, and then forks for each
 * item that it is sent, so the scenarios of a file share the cost of loading it and nothing else.
 *
 *   supervisor --- an item's address ---> child --- fork ---> the item's process
 *              <-- the reply ---------------------------------'
 *              <-- a NUL, once that process has ended
 *
 * The child does the last item of a file itself, and its end then closes the socket.
 */
#ifndef SIM_CLI_CHILD_H
#define SIM_CLI_CHILD_H

#include "sim/cli/supervisor.h"

#include <sys/types.h>

/* In memory that the supervisor, the child and its forks share. */
typedef struct ChildShared {
  Heartbeat heartbeat;
  volatile pid_t
      working;         /* the process to watch, or 0 for the child; unreaped until the next item */
  volatile int status; /* of the last fork, as waitpid gives it */
} ChildShared;

typedef struct Child {
  const char *file; /* NULL while there is no process */
  pid_t pid;
  int socket;
  ChildShared *shared;
} Child;

/* Starts a child for the file of `item`, and has it work on that. False, with errno, if it cannot.
 */
bool child_start(Child *child, const Supervision *supervision, const WorkItem *item, bool last);

/* Sends an idle child another item of its file. The item must have existed at child_start. */
void child_send(const Child *child, const WorkItem *item, bool last);

/* The process that has the current item. */
pid_t child_working(const Child *child);

/* Ends a child that is idle or has closed its socket, and returns its status as waitpid does. */
int child_finish(Child *child);

#endif
