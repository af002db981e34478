#include "sim/stores/postgres_server/tests/support_server.h"

const char *server_url(void) {
  const char *url = g_getenv("RIFFLE_TEST_POSTGRES");
  if (!url) skip();
  return url;
}
