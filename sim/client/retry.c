#include "sim/client/retry.h"

#include <glib.h>
#include <string.h>

bool client_retries(Client client, const char *code, const char *message) {
  static const char *const FIRESTORE[] = {"ABORTED",           "CANCELLED",          "UNKNOWN",
                                          "DEADLINE_EXCEEDED", "INTERNAL",           "UNAVAILABLE",
                                          "UNAUTHENTICATED",   "RESOURCE_EXHAUSTED", NULL};
  static const char *const OWN[][3] = {
      [CLIENT_POSTGRES] = {"40001", "40P01"},
      [CLIENT_FIRESTORE_WEB] = {"FAILED_PRECONDITION", "ALREADY_EXISTS"}};
  if (!code) return false;
  if (client == CLIENT_FIRESTORE_SERVER && g_str_equal(code, "INVALID_ARGUMENT"))
    return strstr(message, "transaction has expired") != NULL;
  return g_strv_contains(OWN[client], code) ||
         (client != CLIENT_POSTGRES && g_strv_contains(FIRESTORE, code));
}

bool client_retries_own(Client client, const char *code, const char *message) {
  static const char *const STATUSES[][2] = {{"1", "CANCELLED"},          {"2", "UNKNOWN"},
                                            {"3", "INVALID_ARGUMENT"},   {"4", "DEADLINE_EXCEEDED"},
                                            {"8", "RESOURCE_EXHAUSTED"}, {"10", "ABORTED"},
                                            {"13", "INTERNAL"},          {"14", "UNAVAILABLE"},
                                            {"16", "UNAUTHENTICATED"},   {"409", "ABORTED"}};
  if (client == CLIENT_FIRESTORE_WEB) return false;
  for (size_t i = 0; client == CLIENT_FIRESTORE_SERVER && i < G_N_ELEMENTS(STATUSES); i++) {
    if (g_strcmp0(code, STATUSES[i][0]) == 0)
      return client_retries(client, STATUSES[i][1], message);
  }
  return client_retries(client, code, message);
}
