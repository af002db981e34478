/*
 * Firestore documents in a SQLite file, as a riffle driver.
 *
 * It answers what an accept needs: get, a query of one `==` on a string, create, set and update of
 * top-level fields. Anything else fails with UNIMPLEMENTED. A transaction holds the file's write
 * lock from its first read, so processes can share a file. A commit is on disk before its answer.
 */
#ifndef REFERENCE_API_DOCUMENT_FILE_H
#define REFERENCE_API_DOCUMENT_FILE_H

#include "riffle.h"
#include "sim/base/problem.h"

typedef struct DocumentFile DocumentFile;

/* Creates a missing file. Refuses, and leaves alone, one of another kind or version. */
DocumentFile *document_file_open(const char *path, Problem *problem);
void document_file_close(DocumentFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DocumentFile, document_file_close)

/* A handle whose values are in `pool`. A file serves one handle at a time. */
riffle_db *document_file_connect(DocumentFile *file, riffle_pool *pool);

/* Creates the missing documents of a JSON file that maps paths to fields, all or none. */
bool document_file_import(DocumentFile *file, const char *json_path, Problem *problem);

#endif
