/* PostgreSQL's protocol, version 3, as the server speaks it. */
#ifndef SIM_ACTORS_POSTGRES_WIRE_POSTGRES_WIRE_H
#define SIM_ACTORS_POSTGRES_WIRE_POSTGRES_WIRE_H

#include "sim/actors/process/wire.h"

extern const WireMethods POSTGRES_WIRE;

#endif
