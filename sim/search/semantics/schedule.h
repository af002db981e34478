/*
 * A schedule: who moves, in order, and every other choice that was made. Its text is
 *
 *   v2-3fa9c2,alice:2,bob:4,bob@2,alice@abort,+1,...
 *
 * After the version comes a hash of the scenario's name. `:n` repeats a move. `@n` takes the nth
 * result of a move, as of `choose`, and `@abort`, `@lost`, `@crash` and `@again` are the faults.
 * `@cn` moves an actor's nth connection. `+n` is the nth trigger delivery. A final `...` says that
 * actors are still running, and a first `@reversed` that generated ids sort in reverse. Format 1
 * differs only in what it assumes.
 */
#ifndef SIM_SEARCH_SEMANTICS_SCHEDULE_H
#define SIM_SEARCH_SEMANTICS_SCHEDULE_H

#include "sim/search/semantics/system.h"

typedef struct Move {
  uint32_t actor; /* an actor slot; deliveries follow in the order in which they began */
  Fault fault;
  uint32_t branch;
  uint32_t connection;
} Move;

GArray *moves_new(void);
size_t moves_count_switches(const GArray *moves);

char *schedule_to_new_text(const System *system, const GArray *moves, bool unfinished);

/* NULL, with a problem, if the text is malformed or names an actor that the system lacks. */
GArray *schedule_parse_new(const System *system, const char *text, bool *unfinished,
                           Problem *problem);

bool schedule_is_format_1(const char *text);
bool schedule_reverses_ids(const char *text);

/* Whether the text was written for a scenario of this name. */
bool schedule_is_for(const char *text, const char *scenario_name);

#endif
