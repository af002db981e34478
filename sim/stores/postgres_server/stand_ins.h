/*
 * The functions that take the place of the clock and of random uuids on a server. The times tick as
 * sim/base/ticks.h describes, and the uuids of version 4 are those that the model gives.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_STAND_INS_H
#define SIM_STORES_POSTGRES_SERVER_STAND_INS_H

#include "sim/stores/postgres_server/scratch.h"
#include "sim/stores/store.h"

typedef struct StandIns StandIns;

/* Creates the functions. `assume` holds Narrowing bits. */
StandIns *stand_ins_new(const Scratch *scratch, unsigned assume, Problem *problem);
void stand_ins_free(StandIns *stand_ins);

/* Goes back to the start of a schedule, or with `wiped` to before its setup. */
bool stand_ins_rewind(StandIns *stand_ins, bool wiped, Problem *problem);

/* The setting that gives the step's connection its series of uuids, as "-c name=value". */
char *stand_ins_new_setting(StandIns *stand_ins, const StoreStep *step);

/* The time for a transaction or a statement that starts in this step. Each call takes a tick. */
riffle_time stand_ins_tick(StandIns *stand_ins, const StoreStep *step);

/* What clock_timestamp() gives. A connection's setting riffle.began is what its now() gives. */
bool stand_ins_set_clock(StandIns *stand_ins, riffle_time time, Problem *problem);

bool stand_ins_reverse_uuids(StandIns *stand_ins, bool reversed, Problem *problem);

/* Makes every uuid from now on another one. */
bool stand_ins_move_uuids(StandIns *stand_ins, Problem *problem);

/* Whether a uuid has been drawn since the setup began. */
bool stand_ins_gave_uuids(const StandIns *stand_ins, Problem *problem);

#endif
