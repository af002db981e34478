/* Refuses SQL that would reach outside the scratch space. It guards against accidents only. */
#ifndef SIM_STORES_POSTGRES_SERVER_GUARDS_H
#define SIM_STORES_POSTGRES_SERVER_GUARDS_H

#include "sim/stores/postgres_server/rewrite.h"

/* For patterns on an outline: where a statement may begin, in a body too. */
#define OUTLINE_START "(?:^|[;'] |\\b(?:begin|atomic|then|else|loop) )\\K"

bool guards_admit(const Scratch *scratch, const Rewritten *statement, Problem *problem);

#endif
