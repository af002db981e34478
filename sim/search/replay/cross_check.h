/* One schedule on both a server and its model, which need not wait or stop at the same points. */
#ifndef SIM_SEARCH_REPLAY_CROSS_CHECK_H
#define SIM_SEARCH_REPLAY_CROSS_CHECK_H

#include "sim/base/value_json.h"
#include "sim/search/replay/execution.h"

/*
 * A traced execution that sends the leader's calls in the same order, and comes to its end if the
 * leader did. NULL if it halts.
 *
 * With `pauses`, both stores stop inside statements. Where the leader switches actors there, each
 * of this store's stops is tried in turn, until the two executions agree.
 */
Execution *cross_check_new_execution(Executor *executor, const Execution *leader, bool pauses);

/* The calls that went otherwise on the server; or if none did, the violations if they differ. */
json_t *cross_check_new_differences(const Execution *server, const Execution *model);

#endif
