/* A user's own program as an actor. docs/programs-design.md describes how it is run. */
#ifndef SIM_ACTORS_PROCESS_COMMAND_H
#define SIM_ACTORS_PROCESS_COMMAND_H

#include "sim/actors/process/wire.h"
#include "sim/search/actor/control.h"
#include "sim/search/scenario.h"

/* The port that a server is told to listen on. The preloaded library gives it a free one. */
enum { SERVER_PORT = 28080 };

/* Each list ends with NULL. All of it must last as long as the pool. */
typedef struct ProgramCommand {
  const char *const *words;
  const char *folder;
  const char *const *environment; /* NAME=VALUE */
  const char *const *allowed;     /* HOST:PORT, or the path of a socket */
  const riffle_value *request;    /* the bytes of an HTTP request if it is a server, else NULL */
} ProgramCommand;

/* When the clock may have moved, so that a program must ask for the time. */
typedef enum ClockMoves { CLOCK_NEVER, CLOCK_IN_SETUP, CLOCK_ANY_TIME } ClockMoves;

/* All that the commands of one scenario have been seen to do, and their parked processes. */
typedef struct Commands Commands;

Commands *commands_new(riffle_pool *pool, SearchControl *control, const WireMethods *wire,
                       ClockMoves clock);
/* Ends every process, and waits until they have gone. */
void commands_free(Commands *commands);

/* The body of an actor whose routine has a command. It may be dropped at any call. */
Ending commands_run(Commands *commands, Task task, riffle_db *db);

/* Adds a static sentence for each thing that a pass rests on. */
void commands_assumptions(const Commands *commands, GPtrArray *sentences);

#endif
