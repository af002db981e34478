/* The users of an emulator, whose tokens are not signed and do not expire. */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_TOKEN_H
#define SIM_ACTORS_FIRESTORE_WIRE_TOKEN_H

#include "riffle.h"

/*
 * Reads an Authorization header, which may be NULL, as the `auth` of a request. False if it is
 * malformed.
 */
bool token_read(riffle_pool *pool, const char *header, const riffle_value **auth);

#endif
