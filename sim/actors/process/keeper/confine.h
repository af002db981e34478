/* The kernel's filter on a program's system calls, which its children inherit. */
#ifndef SIM_ACTORS_PROCESS_KEEPER_CONFINE_H
#define SIM_ACTORS_PROCESS_KEEPER_CONFINE_H

#include <stdbool.h>

/*
 * From now on each connect waits for the consent of whoever holds the descriptor that is returned,
 * and there is no other way to another host. Returns -1, with errno, if the kernel refuses.
 */
int confine_self(bool may_use_dns);

#endif
