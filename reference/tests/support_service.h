/* For tests of lanterns-api: throwaway keys, the running service, and requests over loopback. */
#ifndef REFERENCE_TESTS_SUPPORT_SERVICE_H
#define REFERENCE_TESTS_SUPPORT_SERVICE_H

#include "sim/tests/support_command.h"

#define ID_CLAIMS "'iss': 'https://securetoken.google.com/p', 'aud': 'p'"
#define APP_CLAIMS "'iss': 'https://firebaseappcheck.googleapis.com/1', 'aud': ['projects/p']"
#define RS256 "{'alg': 'RS256', 'kid': 'k'}"
#define UNTIL_2100 "'exp': 4102444800"

/* Files that hold the public half of one throwaway key, whose id is "k". */
const char *certificates_path(void);
const char *jwks_path(void);

/* A JWT signed with that key. The JSON has ' for ". */
const char *signed_token(const char *header, const char *claims);
/* The two headers of a good request by this user of project "p". */
const char *credentials(const char *uid);

typedef struct Running {
  GPid pid;
  int port;
  FILE *output;
} Running;

/* Starts a program, and reads its port from the first line that it prints. */
Running start_program(const char *const *argv);
/* Starts lanterns-api on a scratch database of that name, with further options. */
#define START_SERVICE(database, ...)                                                               \
  start_program((const char *const[]){SERVICE_WORDS(database), __VA_ARGS__, NULL})
#define SERVICE_WORDS(database)                                                                    \
  built("lanterns-api"), "--database", scratch_path(database), "--project=p", "--port=0",          \
      "--id-keys", certificates_path(), "--app-check-keys", jwks_path()
/* Returns the exit status, or 128 plus the signal. */
int stop_program(Running running, int signal_number);

typedef struct Reply {
  int status; /* 0 if no whole reply came */
  const char *text;
  const char *body;
} Reply;

/* Connects and sends `text`. Returns the socket, which read_reply closes. */
int send_request(Running service, const char *text);
Reply read_reply(int socket);
const char *accept_request(const char *wave_id, const char *headers);
/* The member of a reply's JSON at a dotted path. */
const char *reply_at(Reply reply, const char *path);

/* The first column of a query's rows, joined by spaces, on a scratch database. */
const char *query_database(const char *database, const char *sql);

#endif
