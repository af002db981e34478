/*
 * Why a search must end early. Once the control has halted, every function of the search returns at
 * its next chance, with NULL or false.
 */
#ifndef SIM_SEARCH_ACTOR_CONTROL_H
#define SIM_SEARCH_ACTOR_CONTROL_H

#include "sim/base/problem.h"

#include <stdint.h>

typedef enum Stop { STOP_NONE, STOP_TIMEOUT, STOP_MEMORY, STOP_INTERRUPT, STOP_STALL } Stop;

typedef enum Activity { ACTIVITY_SEARCH, ACTIVITY_USER_CODE, ACTIVITY_STORE } Activity;

/* What a supervisor in another process sees of a search, and its one way to end it. */
typedef struct Heartbeat {
  volatile Stop stop;
  volatile Activity activity;
  volatile uint64_t beats; /* one for each change of activity */
  volatile uint64_t states;
  /* Whose code ran last, and from where. */
  char title[128];
  char file[512];
  int line;
} Heartbeat;

/* The cause of a stop, as a message. The caller frees it. */
char *heartbeat_to_new_cause(const Heartbeat *heartbeat);

typedef struct SearchControl {
  Heartbeat *heartbeat;
  uint64_t max_states; /* 0: no limit */
  uint32_t max_calls;  /* of one actor in one schedule */
  /* What the supervisor cannot see, and a process actor is held to. 0: no limit. */
  double stall_seconds;
  uint64_t max_bytes;
  Status halt;      /* STATUS_PASS while the search may go on */
  bool outgrown;    /* the halt is a limit of states, time or memory */
  bool wants_split; /* the halt is that of split_note_draw */
  bool finishing;   /* a stop has been obeyed, and the report is being made */
  Problem problem;
  const char *noted_title;
  const char *noted_file;
} SearchControl;

/* Returns false. `file` may be NULL. The first halt wins. */
bool control_halt(SearchControl *control, Status status, const char *file, int line,
                  const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Halts with an error if something has set the control's problem, placing it here if it has no
 * place.
 */
bool control_adopt_problem(SearchControl *control, const char *file, int line);

/* Moves the halt and its problem to `halted`, or drops them if that is NULL, and goes on. */
void control_resume(SearchControl *control, SearchControl *halted);

/* Whether the search may go on. */
bool control_may_continue(SearchControl *control);

/* The same, for a search about to grow to this many states. */
bool control_may_grow_to(SearchControl *control, uint64_t states);

/* Tells the supervisor what starts now. `title` may be NULL. The strings must not change. */
void control_begin(SearchControl *control, Activity activity, const char *title, const char *file,
                   int line);
void control_end(SearchControl *control);

#endif
