/* An HTTP server on loopback that stands in for the emulator, with replies queued by the test. */
#ifndef SIM_STORES_FIRESTORE_EMULATOR_TESTS_SUPPORT_MOCK_H
#define SIM_STORES_FIRESTORE_EMULATOR_TESTS_SUPPORT_MOCK_H

#include "sim/tests/support_command.h"

typedef struct Mock Mock;

Mock *mock_new(void);
void mock_free(Mock *mock);

/* firestore://127.0.0.1:PORT */
const char *mock_url(const Mock *mock);

/*
 * Queues the reply to the next request that has none: JSON with single quotes, in which ROOT stands
 * for the root of the request's project. One that begins with "{'error'" has status 400. One that
 * begins with "hold " is kept back until mock_release.
 */
void mock_reply(Mock *mock, const char *reply);
void mock_release(Mock *mock);

/* Takes the oldest request, as "PATH BEARER BODY" in the same notation, or "none". */
const char *mock_request(Mock *mock);

#endif
