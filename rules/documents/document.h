/* What Firestore can store. Its answer to anything else is INVALID_ARGUMENT. */
#ifndef RULES_DOCUMENTS_DOCUMENT_H
#define RULES_DOCUMENTS_DOCUMENT_H

#include "riffle.h"
#include "sim/base/problem.h"

enum { DOCUMENT_MAX_BYTES = 1024 * 1024, DOCUMENT_MAX_DEPTH = 20 };

bool document_check_field_name(const riffle_value *name, Problem *problem);

/* Checks a value, with no transform in it, that lies inside `depth` maps or lists of a document. */
bool document_check_value(const riffle_value *value, size_t depth, Problem *problem);

/* A vector is stored as {__type__: "__vector__", value: FLOATS}. Gives that list, or NULL. */
const riffle_value *document_vector_components(const riffle_value *value);

/* Checks the size of a whole document, such as the result of a write. */
bool document_check_size(const riffle_value *path, const riffle_value *fields, Problem *problem);

#endif
