/* Firestore's wire for a program that is an actor. Every project is the scenario's one database. */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_ACTOR_H
#define SIM_ACTORS_FIRESTORE_WIRE_ACTOR_H

#include "sim/actors/process/wire.h"

extern const WireMethods FIRESTORE_WIRE;

#endif
