/* What the search is asked to explore, and the code that it runs. It knows no language. */
#ifndef SIM_SEARCH_SCENARIO_H
#define SIM_SEARCH_SCENARIO_H

#include "riffle.h"
#include "sim/stores/narrowing.h"

#include <glib.h>

typedef enum TaskKind {
  TASK_SETUP,
  TASK_ACTOR,
  TASK_TRIGGER,
  TASK_INVARIANT,
  TASK_ALWAYS,
  TASK_REACHABLE,
  TASK_OBSERVE,
  TASK_KINDS
} TaskKind;

/* One function of the scenario. */
typedef struct Routine {
  TaskKind kind;
  size_t index; /* among those of its kind */
  const char *name;
  const char *title; /* for messages: "invariant 'never overdrawn'" */
  const char *file;
  int line;
  bool many;            /* an actor made by riffle.times, whose results are a list */
  bool multiplexed;     /* an actor that may have several connections, and use run_await */
  bool ignores_results; /* a check that is known not to look at them */
  uint32_t copies;      /* of an actor */
  int handle;           /* the program's own */
  const struct ProgramCommand *command; /* of an actor that is a process, or NULL */
} Routine;

typedef struct Routines {
  const Routine *items; /* in order of name */
  size_t count;
} Routines;

typedef enum Fault {
  FAULT_NONE,
  FAULT_ABORT,
  FAULT_LOST_REPLY,
  FAULT_CRASH,
  FAULT_REDELIVERY,
  FAULT_KINDS
} Fault;

/* Whether the call is sent, and it is its commit that goes wrong. */
static inline bool fault_strikes_commit(Fault fault) {
  return fault == FAULT_ABORT || fault == FAULT_LOST_REPLY;
}

/* Whether the fault happens in place of the actor's next call, which is not sent. */
static inline bool fault_replaces_call(Fault fault) {
  return fault == FAULT_CRASH || fault == FAULT_REDELIVERY;
}

/* Which ids the actors get. Only the runs that `serial` compares others with have unusual ones. */
typedef enum IdSupply {
  IDS_USUAL,
  IDS_OF_STORE_MOVED, /* sequences, the store's uuids and new_id */
  IDS_ALL_MOVED,      /* and the seeds of programs */
  ID_SUPPLIES
} IdSupply;

typedef struct Scenario {
  const char *name;
  const char *file;
  int line;
  Routines routines[TASK_KINDS];
  uint8_t faults[FAULT_KINDS]; /* the most of each in a schedule */
  bool serial;
  IdSupply id_supply;
  bool any_seed;                /* the copies of a program take their seeds in every order */
  unsigned assume;              /* Narrowing bits */
  bool reversed_ids;            /* generated ids sort in the opposite of their usual order */
  bool may_split;               /* its search ends as soon as split.h has a better one to try */
  bool format_1;                /* it replays a schedule of format 1, under the defaults of that */
  const riffle_value *expected; /* a list of violation names, or NULL */
  const char *expected_message; /* or NULL */
} Scenario;

/* Whether `serial` compares all the data, for want of an `observe`. */
static inline bool scenario_compares_data(const Scenario *scenario) {
  return scenario->serial && !scenario->routines[TASK_OBSERVE].count;
}

typedef struct Task {
  const Routine *routine;
  const riffle_value *argument; /* a trigger's event, or the results for a check; or NULL */
  struct Run *run; /* for run_await; set only in the task that a program is given to run */
} Task;

typedef enum EndingKind {
  ENDING_RETURNED,
  ENDING_RAISED,       /* an error of the store, or one that the code raised on purpose */
  ENDING_RUNTIME_ERROR /* an error of the language, such as indexing nil */
} EndingKind;

/* The items of an Ending's hidden error. */
enum { HIDDEN_FILE, HIDDEN_LINE, HIDDEN_MESSAGE };

typedef struct Ending {
  EndingKind kind;
  const riffle_value *result;
  const riffle_value *message; /* the error, or why a check failed */
  const char *file;            /* where the error arose */
  int line;
  bool silent;                      /* it returned no value at all, not even nil */
  const riffle_value *hidden_error; /* the first error of the language that it caught, or NULL */
} Ending;

typedef struct Program Program;
typedef struct Job Job;

/* Many jobs may be suspended inside a store call at once, and one may never be resumed. */
typedef struct ProgramMethods {
  Job *(*job_new)(Program *program);
  void (*job_free)(Program *program, Job *job);
  /* Called each time that `job` is about to go on. */
  void (*enter)(Program *program, Job *job);
  /* `previous` is NULL but for an `always` check. */
  Ending (*run)(Program *program, Job *job, Task task, riffle_db *db, riffle_db *previous);
  /* Puts the program's variables back as they were before any setup. Halts if that shows a change
   * that `variables_changed` has missed. */
  void (*reset)(Program *program);
  /* From now on, no task may change the program's variables. */
  void (*seal)(Program *program);
  /*
   * Whether a task has done so. If it has, the change is undone, and the next job is watched: it
   * will halt with a problem that names the line.
   */
  bool (*variables_changed)(Program *program);
  /* Adds a static sentence for each thing that a pass rests on. */
  void (*assumptions)(Program *program, GPtrArray *sentences);
} ProgramMethods;

struct Program {
  const ProgramMethods *methods;
  GHashTable *files_read;  /* from the interned text of each file to its path; may be NULL */
  bool has_unwatched_code; /* whose variables `variables_changed` cannot see */
};

#endif
