/*
 * The facts about collections that speak of all their members. The solver is given no quantifier:
 * such a fact is stated for each member that something has asked about, which is enough, since a
 * witness is built from those members alone.
 */
#ifndef RULES_DIFF_ENCODE_COLLECTION_FACTS_H
#define RULES_DIFF_ENCODE_COLLECTION_FACTS_H

#include "rules/diff/encode/encoder.h"

/* Before the first check: what follows for collections that are written as the same term. */
void collection_facts_seed(Encoder *encoder);

/* What follows for the collections of the latest model. */
void collection_facts_refine(Encoder *encoder);

#endif
