/*
 * The scheduler's rules: which moves may be tried in a state, and which may be taken at once. The
 * state graph and every execution ask here, so they cannot disagree.
 */
#ifndef SIM_SEARCH_SEMANTICS_ENABLED_H
#define SIM_SEARCH_SEMANTICS_ENABLED_H

#include "sim/search/semantics/system.h"

typedef struct EnabledMove {
  uint32_t slot;
  Fault fault;
} EnabledMove;

enum { MAX_ENABLED_MOVES = STORE_MAX_SESSIONS * FAULT_KINDS };

/*
 * Fills `moves` in order of slot, and returns their number. `movers` has one item for each session
 * of the world. With `serial`, an actor that has begun runs to its end.
 *
 * A listed move may still have no transition: its call may be blocked, or may reach no commit for
 * its fault to strike.
 */
size_t enabled_moves(const World *world, const Mover *movers, bool serial, EnabledMove *moves);

/*
 * Whether a search may take the mover's call at once and try nothing else, because no other actor
 * can tell when it happened and no fault can come in its place. If the call reads the clock, this
 * holds only for as long as no actor advances that.
 */
bool enabled_is_eager(const System *system, const World *world, const Mover *mover);

static inline bool mover_has_finished(const Mover *mover) {
  return mover->turn->kind != TURN_CALL && mover->phase == STORE_IDLE;
}

static inline bool request_reads_clock(const riffle_request *request) {
  return request->op != RIFFLE_OP_CHOOSE && request->op != RIFFLE_OP_NEW_ID &&
         request->op != RIFFLE_OP_SEED;
}

#endif
