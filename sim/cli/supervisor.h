/*
 * Runs users' code in child processes, so that a crash, an endless loop in C or a runaway
 * allocation ends one scenario with a message and leaves the others alone. It holds each child to
 * its limits of time and memory, shows progress, and turns Ctrl-C into an orderly stop.
 */
#ifndef SIM_CLI_SUPERVISOR_H
#define SIM_CLI_SUPERVISOR_H

#include "sim/base/value_json.h"
#include "sim/search/actor/control.h"

typedef struct Limits {
  double seconds;
  double stall_seconds;
  uint64_t megabytes; /* 0: a share of the machine's memory */
  uint64_t states;    /* 0: no limit */
  uint64_t calls;
  uint64_t jobs;
} Limits;

/* A child gets this signal when its running code should be made to halt. */
#define SUPERVISOR_NUDGE SIGUSR1

typedef struct WorkItem {
  const char *file;
  const char *name; /* of the scenario; NULL to list those of the file */
  int line;
  json_t *reply; /* what the child's work returned, or else NULL and the two below */
  Status status;
  Problem problem;
} WorkItem;

typedef struct Supervision {
  const Limits *limits;
  /*
   * These three run in a child, whose standard output goes to standard error. Neighbouring items
   * with the same `file` pointer share one `load`, and each `work` gets a copy of what it gave.
   */
  void *(*load)(void *context, const WorkItem *item, SearchControl *control);
  json_t *(*work)(void *loaded, const WorkItem *item, SearchControl *control);
  void (*unload)(void *loaded);
  /* Runs in the parent, for each work item in order. */
  void (*finish)(void *context, WorkItem *item);
  void *context;
} Supervision;

void supervise(const Supervision *supervision, WorkItem *items, size_t count);

/* Whether Ctrl-C or a request to terminate has come. */
bool supervisor_was_interrupted(void);

#endif
