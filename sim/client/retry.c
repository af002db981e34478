#include "sim/client/retry.h"

#include <glib.h>
#include <string.h>

bool client_retries(Client client, const char *code, const char *message) {
  static const char *const FIRESTORE[] = {"ABORTED",           "CANCELLED",          "UNKNOWN",
                                          "DEADLINE_EXCEEDED", "INTERNAL",           "UNAVAILABLE",
                                          "UNAUTHENTICATED",   "RESOURCE_EXHAUSTED", NULL};
  /* The server SDK takes any error whose code is 409, an application's too, for ABORTED. */
  static const char *const OWN[][3] = {
      [CLIENT_POSTGRES] = {"40001", "40P01"},
      [CLIENT_FIRESTORE_SERVER] = {"409"},
      [CLIENT_FIRESTORE_WEB] = {"FAILED_PRECONDITION", "ALREADY_EXISTS"}};
  if (!code) return false;
  if (client == CLIENT_FIRESTORE_SERVER && g_str_equal(code, "INVALID_ARGUMENT"))
    return strstr(message, "transaction has expired") != NULL;
  return g_strv_contains(OWN[client], code) ||
         (client != CLIENT_POSTGRES && g_strv_contains(FIRESTORE, code));
}
