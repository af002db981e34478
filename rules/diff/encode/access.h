/* Fields, items, slices, and the methods of collections. Each is given the types that it needs. */
#ifndef RULES_DIFF_ENCODE_ACCESS_H
#define RULES_DIFF_ENCODE_ACCESS_H

#include "rules/diff/encode/opaque.h"

/* `map.name` and `map[key]`. */
const Symbol *access_map(Encoder *encoder, OpaqueCall call);
const Symbol *access_list(Encoder *encoder, OpaqueCall call);
/* `string[i]` and `string[i:j]`. */
const Symbol *access_string(Encoder *encoder, OpaqueCall call);
const Symbol *access_slice_of_list(Encoder *encoder, OpaqueCall call);

const Symbol *collection_size(Encoder *encoder, OpaqueCall call);
/* `in`. The variant is true for a map. */
const Symbol *collection_has(Encoder *encoder, OpaqueCall call);

typedef enum Containment { CONTAINS_ALL, CONTAINS_ANY, CONTAINS_ONLY } Containment;
/* hasAll, hasAny and hasOnly, by the variant. */
const Symbol *collection_contains(Encoder *encoder, OpaqueCall call);

/* The variant is the Shape of the result. */
const Symbol *collection_derive(Encoder *encoder, OpaqueCall call);
const Symbol *collection_values(Encoder *encoder, OpaqueCall call);

/* `get` on a map. The variant is true where the key is a list of keys. */
const Symbol *collection_get(Encoder *encoder, OpaqueCall call);

#endif
