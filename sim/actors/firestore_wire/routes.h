/* The URLs of Firestore's REST API, as calls. */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_ROUTES_H
#define SIM_ACTORS_FIRESTORE_WIRE_ROUTES_H

#include "sim/base/value_json.h"

/*
 * The name of the call for an HTTP method and a decoded path, or NULL. `*request` is the body, and
 * becomes the call's request, with what the path and the parameters say.
 */
const char *route_find(const char *method, const char *path, const char *parameters,
                       json_t **request);

#endif
