/* A driver for unit tests of the reference, which can fail any one call to the store. */
#ifndef REFERENCE_TESTS_SUPPORT_FAKE_STORE_H
#define REFERENCE_TESTS_SUPPORT_FAKE_STORE_H

#include "sim/base/timestamp.h"
#include "sim/tests/support_command.h"

typedef struct FakeStore {
  riffle_pool *pool;
  riffle_db *db;
  const riffle_value *documents; /* Firestore: from path to fields */
  const riffle_value *rows;      /* PostgreSQL: what each query answers in turn */
  GString *log;                  /* PostgreSQL: the first word and parameters of each statement */
  const riffle_value *emitted;   /* the latest effect */
  int emits;
  int choice; /* what choose answers; 0 is the last on offer */
  int calls;
  int failing_call; /* from 1, or 0 */
  const char *failure;
  bool failure_lands; /* the failing call takes effect, and only its reply is lost */
  int interrupted_call;
  const char *interruption; /* the documents that another client leaves just before that call */
  int ids;
  size_t queries;
} FakeStore;

/*
 * `content` is the documents or the rows, as fake_json reads them. The clock stands at the start of
 * 2026. Each call frees the store made before.
 */
FakeStore *fake_store(riffle_store kind, const char *content);

/* JSON with ' for ", and @n for the timestamp n seconds from the start of 2026. */
const riffle_value *fake_json(riffle_pool *pool, const char *text);

#define assert_value(pool, value, expected)                                                        \
  assert_string_equal(fake_text(value), fake_text(fake_json(pool, expected)))
const char *fake_text(const riffle_value *value);

/*
 * Fails call 1 of `operation`, then call 2, until a run meets no fault. Each fault must come back
 * as the operation's error, with the documents unchanged. Returns how many calls there were.
 */
int fail_each_call(riffle_store kind, const char *content, bool (*operation)(FakeStore *store));

#endif
