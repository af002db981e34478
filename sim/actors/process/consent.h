/* Answers the kernel's question on each connect: only riffle, and what the scenario allows. */
#ifndef SIM_ACTORS_PROCESS_CONSENT_H
#define SIM_ACTORS_PROCESS_CONSENT_H

#include "sim/actors/process/shared.h"
#include "sim/base/problem.h"

/* Of SocketAddress: all that the texts stand for. NULL on a problem. */
GArray *consent_resolve_new(const char *const *allowed, Problem *problem);

/* Whether any of the texts has a name that the program will have to look up. */
bool consent_needs_dns(const char *const *allowed);

/* Answers one waiting connect. A refusal is a problem. True if it went to an allowed address. */
bool consent_answer(int listener, const SharedPage *page, const GArray *allowed, Problem *problem);

/* The problem of a connection that was not allowed. */
void consent_refuse(const char *address, Problem *problem);

#endif
