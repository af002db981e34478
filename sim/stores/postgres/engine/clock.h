/*
 * SQL's clock; sim/base/ticks.h describes its readings.
 *
 * Taking a tick orders a transaction against every other, so the graph search pays for it in
 * stages, and starts again at each:
 *
 *   still      every actor reads the first tick. That lasts until two such readings are compared,
 *              or one leaves SQL. Until then no answer can depend on the ticks.
 *   selective  a transaction takes a tick if one like it has been seen to read the clock.
 *   full       every transaction does. This is what the clock means, and what a replay runs.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_CLOCK_H
#define SIM_STORES_POSTGRES_ENGINE_CLOCK_H

#include "sim/stores/postgres/engine/step.h"
#include "sim/stores/postgres/types/tick_use.h"

Clock *clock_new(const PostgresOptions *options);
void clock_free(Clock *clock);

/* Whether the order in which transactions start can show. */
bool clock_ticks(const Engine *engine);
/* Whether starting a transaction block takes a tick. */
bool clock_orders_blocks(const Engine *engine);

void clock_begin_transaction(PgStep *step);
void clock_begin_call(PgStep *step);

/*
 * Ends a step. `use` is the most that its statements did with actors' times, and `result` what the
 * caller gets. Drops an actor's step if that makes the search start again.
 */
void clock_end_step(PgStep *step, TickUse use, const riffle_value *result);

/* Answers when the transaction began, the call did, or the time is now. */
EffectBody effect_transaction_time, effect_statement_time, effect_clock_time;

/*
 * Comes before all other effects of a statement that reads the clock and a table. If the statement
 * is a transaction by itself, others may run between its now() and its snapshot.
 */
EffectBody effect_lag_behind_start;

#endif
