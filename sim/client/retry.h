/* The errors on which each client library runs a transaction again. */
#ifndef SIM_CLIENT_RETRY_H
#define SIM_CLIENT_RETRY_H

#include <stdbool.h>

typedef enum Client { CLIENT_POSTGRES, CLIENT_FIRESTORE_SERVER, CLIENT_FIRESTORE_WEB } Client;

/* `code` may be NULL. */
bool client_retries(Client client, const char *code, const char *message);

#endif
