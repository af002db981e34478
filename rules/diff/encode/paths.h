/* Paths, and the documents that they name. A `path` Term has the sort Path. */
#ifndef RULES_DIFF_ENCODE_PATHS_H
#define RULES_DIFF_ENCODE_PATHS_H

#include "rules/diff/encode/opaque.h"

/* The EXPR_PATH of `call`. */
const Symbol *path_build(Encoder *encoder, OpaqueCall call);
/* States the segments of each path that the latest model builds of other paths. */
void paths_refine(Encoder *encoder);
/* A path indexed by an int. */
const Symbol *path_segment(Encoder *encoder, OpaqueCall call);

const Symbol *path_slice(Encoder *encoder, OpaqueCall call);
/* `path.name` and `path[name]`: what bind() put there. */
const Symbol *path_binding(Encoder *encoder, OpaqueCall call);

/* The segments that the term itself spells out, as string Symbols. Returns the rest of the path. */
Term path_known_segments(Encoder *encoder, Term path, GPtrArray *segments);
/* `rest` after the root of the request's database. */
Term path_in_database(Encoder *encoder, Term rest);

/* Whether a string can be the id of a document or a collection. */
Term path_is_id(Encoder *encoder, const Symbol *string);
Term path_names_document(Encoder *encoder, Term path);

/* Whether get() of a missing document is null, and not an error. A proof holds either way. */
Term missing_is_null(Encoder *encoder);

typedef enum Moment { MOMENT_BEFORE, MOMENT_AFTER } Moment;

Term document_is_written(Encoder *encoder, Term path);

/* MOMENT_AFTER means something only for a document that the request writes. */
Term document_exists(Encoder *encoder, Term path, Moment moment);
const Symbol *document_fields(Encoder *encoder, Term path, Moment moment);
/* The map of `data`, `id` and `__name__`. */
const Symbol *document_resource(Encoder *encoder, Term path, Moment moment);

#endif
