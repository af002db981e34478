/*
 * Maps, lists and sets. No argument here is a SHAPE_CHOICE, and no opaque one is a set. Types are
 * the caller's to check.
 */
#ifndef RULES_DIFF_ENCODE_COLLECTIONS_H
#define RULES_DIFF_ENCODE_COLLECTIONS_H

#include "rules/diff/encode/symbol.h"

Term map_has(Encoder *encoder, const Symbol *map, const Symbol *key);
/* The value at a key that the map has. */
const Symbol *map_value(Encoder *encoder, const Symbol *map, const Symbol *key);

/* The item at an integer position, or an error. */
const Symbol *list_item(Encoder *encoder, const Symbol *list, Term position);

/* The integer size of a collection, a string or bytes. */
Term size_of(Encoder *encoder, const Symbol *symbol);

/* A list holds what is identical to one of its items; a set, what is alike. */
Term group_holds(Encoder *encoder, const Symbol *group, const Symbol *element);
Term group_within(Encoder *encoder, const Symbol *group, const Symbol *other);
Term groups_coincide(Encoder *encoder, const Symbol *a, const Symbol *b);
Term group_is_empty(Encoder *encoder, const Symbol *group);
Term groups_overlap(Encoder *encoder, const Symbol *group, const Symbol *other);
/* For the right side of group_holds and group_within: the group as `in` and `hasAll` search it. */
const Symbol *group_searched(Encoder *encoder, const Symbol *group);
/* A list as a set; a set as it is. */
const Symbol *group_as_set(Encoder *encoder, const Symbol *group);

/* The same value without its shape. The solver is told how the two are related. */
const Symbol *without_shape(Encoder *encoder, const Symbol *symbol);

#endif
