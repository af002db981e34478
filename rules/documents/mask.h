/* Field masks, which name the parts of a document that a read returns or a write sets. */
#ifndef RULES_DOCUMENTS_MASK_H
#define RULES_DOCUMENTS_MASK_H

#include "riffle.h"
#include "sim/base/problem.h"

/*
 * From a list of field paths, the list of them parsed, in order, without any that lies inside
 * another. NULL if one is malformed.
 */
const riffle_value *mask_parse(riffle_pool *pool, const riffle_value *texts, Problem *problem);

/* The part of `fields` that a parsed mask names. It is always a map. */
const riffle_value *mask_apply(riffle_pool *pool, const riffle_value *mask,
                               const riffle_value *fields);

/* The data of the update that sets each field of the mask from `fields`, or else deletes it. */
const riffle_value *mask_to_update(riffle_pool *pool, const riffle_value *mask,
                                   const riffle_value *fields);

#endif
