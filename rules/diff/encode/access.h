/* Fields, items, slices, and the methods of collections. Each is given the types that it needs. */
#ifndef RULES_DIFF_ENCODE_ACCESS_H
#define RULES_DIFF_ENCODE_ACCESS_H

#include "rules/diff/encode/opaque.h"

/* `map.name` and `map[key]`. */
const Symbol *access_map(Encoder *encoder, Call call);
const Symbol *access_list(Encoder *encoder, Call call);
/* `string[i]` and `string[i:j]`. */
const Symbol *access_string(Encoder *encoder, Call call);

const Symbol *collection_size(Encoder *encoder, Call call);
/* `in`. The variant is true for a map. */
const Symbol *collection_has(Encoder *encoder, Call call);

typedef enum Containment { CONTAINS_ALL, CONTAINS_ANY, CONTAINS_ONLY } Containment;
/* hasAll, hasAny and hasOnly, by the variant. */
const Symbol *collection_contains(Encoder *encoder, Call call);

/* The variant is the Shape of the result. */
const Symbol *collection_derive(Encoder *encoder, Call call);
const Symbol *collection_values(Encoder *encoder, Call call);

/* `get` on a map. The variant is true where the key is a list of keys. */
const Symbol *collection_get(Encoder *encoder, Call call);

#endif
