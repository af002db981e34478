/* One run of a program: its processes, its sockets, its output and its clocks. Nothing blocks. */
#ifndef SIM_ACTORS_PROCESS_PROCESS_H
#define SIM_ACTORS_PROCESS_PROCESS_H

#include "sim/actors/process/family.h"
#include "sim/actors/process/launch.h"
#include "sim/actors/process/shared.h"

/* A stream of bytes between riffle and the program. */
typedef struct Channel {
  WireSocket socket;
  int file;     /* or -1 once it is closed */
  bool is_news; /* it has had input, or has ended, since its reader cleared this */
} Channel;

/* What a run depends on, apart from its answers. */
typedef struct ProcessStart {
  uint64_t seed;
  bool mirrored; /* every random bit is inverted, so random ids sort the other way round */
  riffle_time now;
} ProcessStart;

typedef struct Process {
  const Launch *launch;
  unsigned number;
  SharedPage *page;
  Family *family;
  pid_t keeper;
  int keeper_socket, consent, store_listener;
  Channel out, err, http;
  GPtrArray *connections; /* of Channel: to the store, in order of arrival */
  bool exited;
  int status;        /* as wait gives it */
  bool went_outside; /* it has connected to an allowed address */
} Process;

/* `number` tells this run from the scenario's others. NULL on a problem. */
Process *process_new(const Launch *launch, ProcessStart start, unsigned number, Problem *problem);
/* Kills it, with all its descendants. */
void process_free(Process *process);

/* Moves what bytes it can. True if every thread now waits for something that only riffle can do. */
bool process_is_quiescent(Process *process, Problem *problem);

/* Adds a struct pollfd for each descriptor on which something may happen. */
void process_add_files(const Process *process, GArray *files);

/* The next deadline of any thread on the monotonic clock, or INT64_MAX. */
int64_t process_next_deadline(Process *process);
/* These three are only for a quiescent process. This one wakes the thread with that deadline. */
void process_fire_timer(Process *process);
/* Sends a signal to the program and its group. */
void process_signal(Process *process, int number);
/* Connects `http` to the port that the program listens on. False if there is none yet. */
bool process_call_server(Process *process, bool on_any_port);

#endif
