/*
 * Steps a Firestore store by hand. Each line of a script is
 *
 *   WHO [FLAG]... VERB [PATH] [JSON] -> RESULT
 *
 * WHO      a to f (a session), setup, check, or previous (a check of the state before a commit)
 * FLAG     tx, retry (tx, and may retry), abort, lose (faults), @uid or @ (a web client), and
 *          second (take the second successor)
 * VERB     get, get_all, query, create, set, merge, update, delete, commit, rollback, close, again
 *          (step the call in flight); or phase, blockers, contents, advance (by a second)
 * JSON     with single quotes; a commit takes [[verb, path, data, options], ...]
 * RESULT   ok, a value, a query's paths, an error code, waits (now in flight), blocked (nothing
 *          yielded) or "problem: cause"; then "fires TRIGGER DATA" for each event. `*` is any text.
 */
#ifndef SIM_STORES_FIRESTORE_TESTS_SUPPORT_SCRIPT_H
#define SIM_STORES_FIRESTORE_TESTS_SUPPORT_SCRIPT_H

#include "sim/base/pool.h"
#include "sim/stores/firestore/firestore.h"
#include "sim/tests/support_command.h"

enum { SCRIPT_SESSIONS = 6 };

/* All that a step can change. It can be copied, and compared with memcmp. */
typedef struct ScriptPosition {
  const void *shared;
  const void *sessions[SCRIPT_SESSIONS];
} ScriptPosition;

typedef struct CallScript {
  riffle_pool *pool;
  Store *store;
  ScriptPosition position;
  const void *previous;
  riffle_time now;
  riffle_request requests[SCRIPT_SESSIONS]; /* the latest of each session */
  Footprint *footprint;                     /* for the steps to come, or NULL */
  riffle_answer answer;                     /* the latest */
} CallScript;

/* The first takes a store and its pool, and the second makes a model. */
CallScript *script_on_new(Store *store, riffle_pool *pool);
CallScript *script_new(FirestoreOptions options);
void script_free(CallScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallScript, script_free)

/* Runs a line without its RESULT, and returns that. It lasts as long as the script. */
const char *script_step(CallScript *script, const char *line);

/* Fails the test at the first line whose result differs. `lines` ends with NULL. */
void script_expect(CallScript *script, const char *const *lines);
#define EXPECT(script, ...) script_expect(script, (const char *const[]){__VA_ARGS__, NULL})

#endif
