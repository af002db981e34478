/* The errors on which each client library runs a transaction again. */
#ifndef SIM_CLIENT_RETRY_H
#define SIM_CLIENT_RETRY_H

#include <stdbool.h>

typedef enum Client { CLIENT_POSTGRES, CLIENT_FIRESTORE_SERVER, CLIENT_FIRESTORE_WEB } Client;

/* For an error of the store or of the library itself. `code` may be NULL. */
bool client_retries(Client client, const char *code, const char *message);

/*
 * For an error that the application's own work raised. The web SDK never retries one. The server
 * SDK looks only at its code, which may be a status or that status's number.
 */
bool client_retries_own(Client client, const char *code, const char *message);

#endif
