/* inet and cidr: an IPv4 or IPv6 address, with the length of its network's prefix. */
#ifndef TYPES_NETWORK_H
#define TYPES_NETWORK_H

#include "sim/stores/postgres/types/datum.h"

/* May return NULL with no error, for text that is malformed in the ordinary way. */
Datum network_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error);
/* The prefix of a single host is left out, unless it is asked for. */
void network_print(GString *text, Datum network, bool with_prefix);
int network_compare(Datum a, Datum b);
/* Whether one of the two contains the other. */
bool network_overlaps(Datum a, Datum b);
/* With the bits after the prefix cleared. */
Datum network_to_cidr(riffle_pool *pool, Datum network);

#endif
