/* How a transaction begins, is undone in part or whole, and ends. */
#ifndef SIM_STORES_POSTGRES_ENGINE_TRANSACTION_H
#define SIM_STORES_POSTGRES_ENGINE_TRANSACTION_H

#include "sim/stores/postgres/engine/step.h"

/* Opens an implicit transaction. */
void transaction_begin(PgStep *step);
/* To be called as a query starts: the first one fixes the snapshot, before it waits for any lock.
 */
void transaction_query(PgStep *step);
/* Makes the writes everyone's. The deferred checks and serializable_check must have passed. */
void transaction_commit(PgStep *step);
void transaction_rollback(PgStep *step);
/* After an error: undoes the work since the last savepoint, and frees its locks at once. */
void transaction_fail(PgStep *step);

void transaction_save(PgStep *step, const char *name);
void transaction_release(PgStep *step, const char *name);
void transaction_rollback_to(PgStep *step, const char *name);

/* A block of PL/pgSQL with handlers runs in a subtransaction: a savepoint without a name. */
EffectBody effect_begin_subtransaction;
/* Ends the innermost one, and undoes its work if `mode` is true. */
EffectBody effect_end_subtransaction;
/* Whether there is one, so that an error may be caught inside the statement. */
bool transaction_has_handler(const PgStep *step);

/*
 * Fails if the transaction is read-only. The text `subject` names the command that would write,
 * and EFFECT_LASTING says that it changes rows, so that there is something to commit.
 */
EffectBody effect_allow_write;
/* Answers whether the transaction was opened by BEGIN. */
EffectBody effect_in_block;

/* Answers whether the Constraint `subject` is deferred. `mode` is true inside a function. */
EffectBody effect_is_deferred;
/* Keeps the AfterTrigger `subject` for later. */
EffectBody effect_defer;
/* Answers the deferred after triggers, newest first, and forgets them. */
EffectBody effect_take_deferred;
/* SET CONSTRAINTS for the name `value`, or for all if that is null; `mode` is true to defer. */
EffectBody effect_set_timing;

#endif
