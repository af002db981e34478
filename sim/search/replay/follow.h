/* Follows a given schedule. */
#ifndef SIM_SEARCH_REPLAY_FOLLOW_H
#define SIM_SEARCH_REPLAY_FOLLOW_H

#include "sim/search/replay/execution.h"

/*
 * Makes exactly these moves, and concludes if it can. False, with a problem, if one cannot be made
 * or if actors are left running and `unfinished` does not allow that.
 */
bool follow_moves(Execution *execution, const GArray *moves, bool unfinished, Problem *problem);

/* Runs the actors one after another as far as they can go, from the last if `backwards`. */
void follow_turns(Execution *execution, bool backwards);

#endif
