/* The statuses of Google's APIs. One is known by its name, such as "ABORTED"; NULL is success. */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_STATUS_H
#define SIM_ACTORS_FIRESTORE_WIRE_STATUS_H

#define CODE_INVALID "INVALID_ARGUMENT"
#define CODE_EXHAUSTED "RESOURCE_EXHAUSTED"
#define CODE_UNIMPLEMENTED "UNIMPLEMENTED"

int status_to_grpc(const char *name);
int status_to_http(const char *name);

#endif
