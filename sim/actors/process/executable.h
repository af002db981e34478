/* Finding a program's file, and telling whether the preloaded library can do its work there. */
#ifndef SIM_ACTORS_PROCESS_EXECUTABLE_H
#define SIM_ACTORS_PROCESS_EXECUTABLE_H

#include "sim/base/problem.h"

/* The file that a shell in `folder` would run for `word`, or NULL. The caller frees it. */
char *executable_find_new(const char *word, const char *folder, const char *search_path,
                          Problem *problem);

/* Refuses a Go program or a static one. Any other file passes, even one that cannot be read. */
bool executable_check(const char *path, const char *name, Problem *problem);

#endif
