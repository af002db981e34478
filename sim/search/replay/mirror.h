/* One schedule on both a server and its model, which need not wait or stop at the same points. */
#ifndef SIM_SEARCH_REPLAY_MIRROR_H
#define SIM_SEARCH_REPLAY_MIRROR_H

#include "sim/base/value_json.h"
#include "sim/search/replay/walk.h"

/*
 * A traced walk that sends the leader's calls in the same order, and comes to its end if the leader
 * did. NULL if it halts.
 *
 * With `pauses`, both stores stop inside statements. Where the leader switches actors there, each
 * of this store's stops is tried in turn, until the two walks agree.
 */
Walk *mirror_new_walk(Trail *trail, const Walk *leader, bool pauses);

/* The calls that went otherwise on the server; or if none did, the violations if they differ. */
json_t *mirror_new_differences(const Walk *server, const Walk *model);

#endif
