/* The command that `riffle serve` runs, such as a suite of tests. */
#ifndef SIM_SERVE_GUEST_H
#define SIM_SERVE_GUEST_H

#include "sim/base/problem.h"

#include <stdint.h>

typedef struct Guest {
  GPid pid;
  char *home; /* an empty folder, so that no SDK finds the user's credentials */
} Guest;

/* Starts the command on riffle's own streams, with the settings that lead SDKs to the port. */
bool guest_start(Guest *guest, char **words, uint16_t port, Problem *problem);

/* Removes its home. */
void guest_clear(Guest *guest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Guest, guest_clear)

#endif
