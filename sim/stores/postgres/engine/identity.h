/*
 * The numbers that tell connections, transactions and draws apart. A state with them merges with
 * fewer others, so they are given out only to scenarios that ask for one.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_IDENTITY_H
#define SIM_STORES_POSTGRES_ENGINE_IDENTITY_H

#include "sim/stores/postgres/engine/step.h"

/* To be called before a transaction locks or writes a row, which is when it gets its id. */
void identity_note_write(PgStep *step);

/* Answers the transaction's id. If it has none, it gets one or, if `mode` is true, this is NULL. */
EffectBody effect_transaction_id;
/* Answers the connection's. */
EffectBody effect_process_id;
/*
 * Answers the statement's draw number `mode` of random(). Its first two are each a choice of a
 * value near 0, near 1 and between. No two draws are equal, so that ids made from them do not
 * collide.
 */
EffectBody effect_random;

#endif
