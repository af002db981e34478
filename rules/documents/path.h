/* The paths of documents ("users/bob"), collections ("users") and fields ("address.city"). */
#ifndef RULES_DOCUMENTS_PATH_H
#define RULES_DOCUMENTS_PATH_H

#include "riffle.h"
#include "sim/base/problem.h"

enum { DOCUMENT_MAX_NAME_BYTES = 1500, DOCUMENT_MAX_PATH_SEGMENTS = 200 };

/* `path` is a string or a reference. Problems in this folder have no position. */
bool document_path_check(const riffle_value *path, Problem *problem);
bool collection_path_check(const riffle_value *path, Problem *problem);

/* Whether Firestore keeps this id or field name, such as `__name__`, for itself. */
bool document_name_is_reserved(const char *name, size_t length);

/* The list of names in a dotted path, or NULL. A name in backquotes may hold dots: a.`b.c`. */
const riffle_value *field_path_parse(riffle_pool *pool, const riffle_value *text, Problem *problem);

/* The reverse, with backquotes where Firestore's API needs them. */
const riffle_value *field_path_format(riffle_pool *pool, const riffle_value *const *names,
                                      size_t count);

/* Whether one parsed path is the other, or lies inside it. */
bool field_path_starts_with(const riffle_value *path, const riffle_value *prefix);

/* The value at a parsed path, or NULL. */
const riffle_value *field_path_find(const riffle_value *fields, const riffle_value *path);

/* Whether a parsed path is `__name__`, which stands for the document's own path. */
bool field_path_is_name(const riffle_value *path);

#endif
