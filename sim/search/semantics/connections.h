/*
 * Actors with several connections. The search gives each actor one slot, and a store knows one
 * session for each connection. In the slot of a multiplexed actor, a world therefore holds a
 * bundle: a blob of its sessions by connection, without trailing NULLs. The store sees them spread
 * out:
 *
 *   world:  [ a: a0 a1 ][ b: b0 ][ delivery ]      store:  [ a0 ][ b0 ][ delivery ][ a1 ][ - ]
 */
#ifndef SIM_SEARCH_SEMANTICS_CONNECTIONS_H
#define SIM_SEARCH_SEMANTICS_CONNECTIONS_H

#include "sim/search/semantics/system.h"

/* A state as the store sees it. `sessions` has room for STORE_MAX_SESSIONS. */
StoreState connections_spread(const System *system, StoreState state, const void **sessions);

/* The reverse, for a world of `count` slots. `sessions` has room for that many. */
StoreState connections_gather(const System *system, StoreState spread, size_t count,
                              const void **sessions);

/* Where the store has this connection, in a world of `count` slots. */
size_t connections_index(const System *system, size_t count, size_t slot, size_t connection);

/* The slot of the actor whose connection the store has at `index`. */
size_t connections_owner(const System *system, size_t count, size_t index);

/* Makes room for the mover's connection. Halts, and returns false, past the store's limit. */
bool connections_admit(System *system, size_t count, const Mover *mover);

/* The session of one connection, or NULL. */
const void *connections_session(const System *system, StoreState state, size_t slot,
                                size_t connection);

StorePhase connections_phase(const System *system, StoreState state, size_t slot,
                             size_t connection);

/* The connections on which the mover can make this move. Returns their number. */
size_t connections_of_move(const System *system, const World *world, const Mover *mover,
                           Fault fault, uint8_t connections[STORE_MAX_SESSIONS]);

/* For reports: marks the slots that keep the mover's call from moving. */
void connections_blockers(const System *system, StoreState state, const Mover *mover,
                          bool *blockers);

/* For reports: adds the StoreHoldings of all the connections of a slot. */
void connections_holdings(const System *system, StoreState state, size_t slot, GArray *holdings);

#endif
