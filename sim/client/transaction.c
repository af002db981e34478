/* The transaction runner: attempts, and what each store is sent around the caller's work. */
#include "sim/client/handle.h"
#include "sim/client/retry.h"

enum { POSTGRES_ATTEMPTS = 1, FIRESTORE_ATTEMPTS = 5 };

typedef struct Runner {
  Client client;
  int attempts;
  bool read_only;
  const char *begin;
  riffle_work *work;
  void *context;
  const char *file;
  int line;
} Runner;

static bool will_retry(const Runner *runner, const riffle_db *tx) {
  riffle_error error = tx->link->error;
  if (tx->attempt >= runner->attempts) return false;
  return handle_error_is_own(tx) ? client_retries_own(runner->client, error.code, error.message)
                                 : client_retries(runner->client, error.code, error.message);
}

/* Runs the caller's work. What is sent next counts as coming from the transaction's own line. */
static bool do_work(const Runner *runner, riffle_db *tx) {
  bool done = runner->work(tx, runner->context);
  riffle_at(tx, runner->file, runner->line);
  return done;
}

/* PostgreSQL answers the COMMIT of an aborted transaction with a rollback, and no error. */
static bool can_commit(riffle_db *tx) {
  if (!tx->aborted_by) return true;
  const riffle_value *message = riffle_format(
      tx->link->pool, "the transaction was rolled back, because its work ignored the error %s",
      tx->aborted_by);
  return riffle_fail(tx, "25P02", message->text);
}

static bool attempt_on_postgres(const Runner *runner, riffle_db *tx) {
  if (!riffle_exec(tx, runner->begin, NULL, NULL)) return false;
  if (do_work(runner, tx) && can_commit(tx)) return riffle_exec(tx, "COMMIT", NULL, NULL);
  riffle_error cause = tx->link->error;
  riffle_exec(tx, "ROLLBACK", NULL, NULL);
  tx->link->error = cause;
  return false;
}

static bool attempt_on_firestore(const Runner *runner, riffle_db *tx) {
  bool done = do_work(runner, tx);
  /* Until its first read, the store knows nothing of a transaction. */
  bool known = tx->has_read || tx->attempt > 1;
  if (!known && (!done || tx->write_count == 0)) return done;
  riffle_request request = {.transactional = true};
  if (done && !runner->read_only) {
    request.op = RIFFLE_OP_COMMIT;
    request.argument = handle_writes(tx);
    request.may_retry = tx->attempt < runner->attempts;
    return handle_commit(tx, request);
  }
  riffle_error cause = tx->link->error;
  request.op = RIFFLE_OP_ROLLBACK;
  request.may_retry = will_retry(runner, tx);
  handle_send(tx, request, NULL);
  tx->link->error = cause;
  return done;
}

static const char *begin_statement(const char *isolation) {
  static const char *const LEVELS[][2] = {
      {"read committed", "BEGIN ISOLATION LEVEL READ COMMITTED"},
      {"repeatable read", "BEGIN ISOLATION LEVEL REPEATABLE READ"},
      {"serializable", "BEGIN ISOLATION LEVEL SERIALIZABLE"}};
  if (!isolation) return "BEGIN";
  for (size_t i = 0; i < G_N_ELEMENTS(LEVELS); i++) {
    if (g_ascii_strcasecmp(isolation, LEVELS[i][0]) == 0) return LEVELS[i][1];
  }
  return NULL;
}

static bool configure(Runner *runner, riffle_db *db, riffle_transaction_options options) {
  bool postgres = db->link->driver.store == RIFFLE_POSTGRES;
  if (db->link->transaction || db->kind != HANDLE_PLAIN)
    return handle_misuse(db, "transactions do not nest");
  if (options.attempts < 0) return handle_misuse(db, "attempts must be at least 1");
  if (options.isolation && !postgres)
    return handle_misuse(db, "isolation is an option of PostgreSQL transactions only");
  runner->begin = begin_statement(options.isolation);
  if (!runner->begin)
    return handle_misuse(db, "isolation must be 'read committed', 'repeatable read' or "
                             "'serializable'");
  Client firestore = db->auth ? CLIENT_FIRESTORE_WEB : CLIENT_FIRESTORE_SERVER;
  runner->client = postgres ? CLIENT_POSTGRES : firestore;
  runner->attempts = postgres ? POSTGRES_ATTEMPTS : FIRESTORE_ATTEMPTS;
  if (options.attempts) runner->attempts = options.attempts;
  return true;
}

static bool run_attempts(const Runner *runner, riffle_db *db) {
  Link *link = db->link;
  for (int attempt = 1;; attempt++) {
    riffle_db *tx = handle_derive(db, HANDLE_TRANSACTION);
    tx->attempt = attempt;
    tx->read_only = runner->read_only;
    link->transaction = tx;
    link->error = (riffle_error){0};
    link->failures = NULL;
    bool done = runner->client == CLIENT_POSTGRES ? attempt_on_postgres(runner, tx)
                                                  : attempt_on_firestore(runner, tx);
    tx->ended = true;
    link->transaction = NULL;
    if (done || !will_retry(runner, tx)) return done;
  }
}

bool riffle_transaction(riffle_db *db, const riffle_transaction_options *options, riffle_work *work,
                        void *context) {
  Runner runner = {
      .work = work, .context = context, .file = db->link->file, .line = db->link->line};
  return configure(&runner, db, options ? *options : (riffle_transaction_options){0}) &&
         run_attempts(&runner, db);
}

bool riffle_read_only(riffle_db *db, riffle_work *work, void *context) {
  if (!handle_usable(db, RIFFLE_FIRESTORE)) return false;
  if (db->auth) return handle_misuse(db, "a web client has no read-only transactions");
  Runner runner = {.read_only = true,
                   .work = work,
                   .context = context,
                   .file = db->link->file,
                   .line = db->link->line};
  return configure(&runner, db, (riffle_transaction_options){.attempts = 1}) &&
         run_attempts(&runner, db);
}
