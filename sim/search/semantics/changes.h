/* What `serial` compares where a scenario has no `observe`: all that the actors did to the data. */
#ifndef SIM_SEARCH_SEMANTICS_CHANGES_H
#define SIM_SEARCH_SEMANTICS_CHANGES_H

#include "riffle.h"

#include <glib.h>

/*
 * From two results of a store's `contents`, a map from each table that differs to its `new` rows
 * and those that are `gone`, both sorted. A document is the row [path, fields].
 */
const riffle_value *changes_between(riffle_pool *pool, riffle_store store,
                                    const riffle_value *before, const riffle_value *after);

/* The value without the ticks of SQL's clock, even where a program has printed them. */
const riffle_value *changes_without_ticks(riffle_pool *pool, const riffle_value *value);

/* One row or one result of an outcome, as the list [place, value]. */
enum { FACT_PLACE, FACT_VALUE };

/* The facts of an outcome whose `observe` holds changes, in no order that has a meaning. */
GPtrArray *changes_to_new_facts(riffle_pool *pool, const riffle_value *changes,
                                const riffle_value *results);

/* Removes from both what they have in common. */
void facts_cancel(GPtrArray *one, GPtrArray *other);

#endif
