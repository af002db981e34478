/*
 * The inside of a riffle_db. The handle plays the part of a store's client library: it buffers
 * writes and retries transactions, and all that it sends passes through handle_send.
 */
#ifndef SIM_CLIENT_HANDLE_H
#define SIM_CLIENT_HANDLE_H

#define RIFFLE_NO_SOURCE_LINES
#include "riffle.h"

#include "sim/base/arena.h"

typedef struct StoreFailure {
  const struct StoreFailure *earlier;
  const char *code;
} StoreFailure;

/* What a handle shares with those made from it. */
typedef struct Link {
  riffle_driver driver;
  GDestroyNotify release_driver; /* for a driver that riffle_close must free; else NULL */
  riffle_pool *pool;
  Arena *arena;
  riffle_error error;
  const StoreFailure *failures; /* what the store has answered since the latest attempt began */
  const char *file;
  int line;
  riffle_db *transaction; /* the one under way, or NULL */
  riffle_db *batch;       /* the innermost one under way, or NULL */
} Link;

typedef enum HandleKind { HANDLE_PLAIN, HANDLE_TRANSACTION, HANDLE_BATCH } HandleKind;

typedef struct BufferedWrite {
  const struct BufferedWrite *earlier;
  const riffle_value *write;
} BufferedWrite;

struct riffle_db {
  Link *link;
  const riffle_value *auth;
  HandleKind kind;
  bool ended;
  int attempt;
  bool has_read;
  bool read_only;
  const char *aborted_by; /* the SQLSTATE that has left its transaction able only to roll back */
  const BufferedWrite *writes;
  size_t write_count;
  const riffle_db *outer_batch;
};

riffle_db *handle_derive(riffle_db *db, HandleKind kind);

/* Fills in the caller and the position. `value` may be NULL. */
bool handle_send(riffle_db *db, riffle_request request, const riffle_value **value);

/* Sends a commit. The server SDK sends one that rests on no read again after UNAVAILABLE. */
bool handle_commit(riffle_db *db, riffle_request request);

/* Whether the last error is the application's own, and not one of the store's raised again. */
bool handle_error_is_own(const riffle_db *db);

/* riffle_choose for a random draw that a trace calls `name`: 1 is usual, 2 low and 3 high. */
int handle_draw(riffle_db *db, const char *name, int count);

/* Tells the driver that the caller broke a rule, which ends a scenario. Returns false. */
bool handle_misuse(riffle_db *db, const char *cause);

/* Whether `db` may make a call on this store now; if not, that is a misuse. */
bool handle_usable(riffle_db *db, riffle_store store);

/* The buffered writes in order, as a list. */
const riffle_value *handle_writes(const riffle_db *db);

#endif
