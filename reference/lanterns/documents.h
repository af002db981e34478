/* What the Lantern operations share: paths, fields, queries and blocks. */
#ifndef REFERENCE_LANTERNS_DOCUMENTS_H
#define REFERENCE_LANTERNS_DOCUMENTS_H

#include "lanterns.h"

#define LANTERNS_HOUR (3600 * RIFFLE_SECOND)

/* Whether Firestore would take this text as the id of one document. */
bool is_document_id(const char *text);

const char *document_path(riffle_db *db, const char *collection, const char *id);

/* The fields with `id` among them, as answers show a document. */
const riffle_value *with_id(riffle_db *db, const riffle_value *fields, const char *id);

/* "" if the field is not a string. */
const char *string_field(const riffle_value *fields, const char *name);

bool has_status(const riffle_value *fields, const char *status);

/* A query of one filter, for riffle_select. */
const riffle_value *where(riffle_db *db, const char *field, const char *comparison,
                          const riffle_value *value);

/* Whether either user has blocked the other. Reading through `tx` holds off a new block. */
bool read_blocked(riffle_db *tx, const char *one, const char *other, bool *blocked);

#endif
