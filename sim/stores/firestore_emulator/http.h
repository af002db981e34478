/* JSON over HTTP to one host, with any number of requests in flight, each on its own connection. */
#ifndef SIM_STORES_FIRESTORE_EMULATOR_HTTP_H
#define SIM_STORES_FIRESTORE_EMULATOR_HTTP_H

#include "sim/base/value_json.h"

typedef struct Http Http;
typedef struct Exchange Exchange;

/* `origin` is http://HOST:PORT. Proxies and redirects are never followed. */
Http *http_new(const char *origin);
/* Its exchanges must have been freed. */
void http_free(Http *http);

/* Starts a request, and takes `body`. `bearer` may be NULL. */
Exchange *http_send(Http *http, const char *method, const char *path, const char *bearer,
                    json_t *body);

enum { HTTP_UNTIL_DONE = -1, HTTP_TIMEOUT_SECONDS = 30 };

/* Moves all exchanges on until this one is over or the time is up, and says whether it is over. */
bool exchange_wait(Exchange *exchange, int milliseconds);

/* The body of an exchange that is over, whatever its status. NULL if it failed or is not JSON. */
json_t *exchange_to_new_json(const Exchange *exchange, Problem *problem);

/* Hangs up if it is not over. */
void exchange_free(Exchange *exchange);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exchange, exchange_free)

#endif
