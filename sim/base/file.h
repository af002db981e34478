/* Whole files, with failures as problems that name the file. */
#ifndef SIM_BASE_FILE_H
#define SIM_BASE_FILE_H

#include "sim/base/problem.h"

#define FILE_BOM "\xEF\xBB\xBF"

/* The bytes of a file or pipe, or NULL if it cannot be read or holds more than `limit` bytes. */
GString *file_read_new(const char *path, size_t limit, Problem *problem);

/*
 * Notes from now on whether file_read_new reads this file, under any name, in this process or in
 * one that it forks. Does nothing if the file does not exist.
 */
void file_watch(const char *path);
bool file_was_read(const char *path);

/* Replaces what is at `path` in one step, keeping its permissions, or leaves it as it was. */
bool file_write(const char *path, const char *bytes, size_t length, Problem *problem);

/*
 * Adds to `paths` a copy of `path`, or if it is a folder the files under it whose names end with
 * `ending`, in order. Hidden names and links to folders are passed over.
 */
bool file_find(const char *path, const char *ending, GPtrArray *paths, Problem *problem);

/* ASCII text that is the same however the path is spelled. The caller frees it. */
char *file_identity_new(const char *path);

/* The path of `name` in the folder that holds the running program. The caller frees it. */
char *file_beside_program_new(const char *name);

#endif
