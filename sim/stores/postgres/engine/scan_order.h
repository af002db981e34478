/*
 * The choices that SQL leaves to the planner and to the way in which rows are stored.
 *
 * One statement on rows that no commit has changed reads them alike each time. So the state keeps
 * each order that has been chosen, as a chain of rows under the statement's name, and a later
 * choice must agree with all the chains of that name. A commit takes the rows that it changes out
 * of them.
 *
 * A row of a chain is a list: the table and the id of each row that it comes from, and perhaps a
 * last item that tells it from others of the same origin.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_SCAN_ORDER_H
#define SIM_STORES_POSTGRES_ENGINE_SCAN_ORDER_H

#include "sim/stores/postgres/engine/step.h"

/* Every order is tried of up to this many rows, and both directions of more. */
enum { MAX_PERMUTED_ROWS = 3 };

typedef enum OrderMode {
  ORDER_LOCKS = 1 << 0,    /* the rows will be locked or written, and not just returned */
  ORDER_OF_TIES = 1 << 1,  /* they tie under an ORDER BY */
  ORDER_OF_INPUT = 1 << 2, /* the plan may follow the order of an input that is no table */
  ORDER_FORWARD = 1 << 3,  /* no new choice: prefer the given order... */
  ORDER_BACKWARD = 1 << 4  /* ...or its reverse */
} OrderMode;

/*
 * Orders the rows in the list `subject` for the statement named `value`; `mode` has OrderMode bits.
 * Answers their positions as a blob of uint32_t. The first branch is the given order, if it agrees.
 */
EffectBody effect_choose_order;

/*
 * Answers 0 for the usual plan, or else the number of another in `value`, a list of sentences. If
 * `subject` names the statement, all its runs get the same answer.
 */
EffectBody effect_choose_plan;

/* For a commit: forgets the places of the rows in this grid of ids. */
void scan_order_forget(PgStep *step, const Tree *changed);

#endif
