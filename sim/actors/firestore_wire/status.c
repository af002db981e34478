#include "sim/actors/firestore_wire/status.h"

#include <glib.h>

enum { GRPC_UNKNOWN = 2 };

/* By gRPC's number. */
static const struct {
  const char *name;
  int http;
} STATUSES[] = {{NULL, 200},
                {"CANCELLED", 499},
                {"UNKNOWN", 500},
                {CODE_INVALID, 400},
                {"DEADLINE_EXCEEDED", 504},
                {"NOT_FOUND", 404},
                {"ALREADY_EXISTS", 409},
                {"PERMISSION_DENIED", 403},
                {CODE_EXHAUSTED, 429},
                {"FAILED_PRECONDITION", 400},
                {"ABORTED", 409},
                {"OUT_OF_RANGE", 400},
                {CODE_UNIMPLEMENTED, 501},
                {"INTERNAL", 500},
                {"UNAVAILABLE", 503}};

int status_to_grpc(const char *name) {
  for (int number = 0; number < (int)G_N_ELEMENTS(STATUSES); number++) {
    if (g_strcmp0(name, STATUSES[number].name) == 0) return number;
  }
  return GRPC_UNKNOWN;
}

int status_to_http(const char *name) {
  return STATUSES[status_to_grpc(name)].http;
}
