/*
 * One connection of a program, as a backend sees it.
 *
 * A message stays at the head of the input until it has been dealt with. Its handler may have to
 * call the store first; it then runs again once the answer has changed the session.
 *
 * The store gets one statement in each call. Where PostgreSQL would run several in an implicit
 * transaction, the session sends a BEGIN and a COMMIT of its own around them.
 */
#ifndef SIM_ACTORS_POSTGRES_WIRE_SESSION_H
#define SIM_ACTORS_POSTGRES_WIRE_SESSION_H

#include "sim/actors/postgres_wire/message.h"
#include "sim/actors/postgres_wire/sql.h"
#include "sim/actors/process/wire.h"
#include "sim/base/arena.h"

typedef struct Prepared {
  Sql sql;
  const riffle_value *declared;    /* the parameters with no values, or NULL if it has none */
  const riffle_value *description; /* the store's, once it has been asked for */
} Prepared;

typedef struct Portal {
  Prepared *prepared;
  const riffle_value *parameters;
  const riffle_value *formats; /* a byte for each column, or one for all, or none for text */
  bool has_run;
  const char *tag;
  const riffle_value *result; /* as the store gave it */
  size_t rows_sent;
} Portal;

/* By the letters of ReadyForQuery. */
typedef enum BlockStatus { BLOCK_NONE = 'I', BLOCK_OPEN = 'T', BLOCK_FAILED = 'E' } BlockStatus;

typedef enum CallPurpose {
  CALL_NONE,
  CALL_SETTING, /* from the start-up message */
  CALL_BEGIN,
  CALL_END,
  CALL_DESCRIBE,
  CALL_EXECUTE
} CallPurpose;

typedef struct WireSession {
  riffle_pool *pool;
  Problem *problem;
  WireSocket *socket;
  Arena *arena;
  size_t read;      /* bytes of the input that have been dealt with */
  GByteArray *held; /* output that awaits a Sync or a Flush */
  bool has_started, has_ended;
  bool skips; /* all messages up to Sync, after an error */
  bool iso_intervals;
  bool may_hold_locks; /* outside a transaction */
  BlockStatus status;
  bool is_implicit; /* the block is the session's own */
  GQueue settings;  /* SET statements that are still to be sent */
  GHashTable *statements, *portals;
  GPtrArray *savepoints;
  GQueue script; /* the Portals of a simple query that are still to be answered */
  bool has_script;
  /* The call that awaits an answer. */
  CallPurpose purpose;
  riffle_request request;
  Prepared *described;
  Portal *running;
} WireSession;

/* session.c: the messages. */

WireSession *wire_session_new(riffle_pool *pool, WireSocket *socket, Problem *problem);
void wire_session_free(WireSession *session);
/* Deals with input until it needs more, or needs the store. */
void wire_session_advance(WireSession *session);

/* startup.c */

/* Deals with the first message. False if it has not all come. */
bool session_start(WireSession *session);
void session_refuse(WireSession *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* calls.c: each of the first three is true when it is done, or has sent an error. */

bool session_describe(WireSession *session, Prepared *prepared);
/* `is_last` says that nothing else will run before the next Sync. */
bool session_run(WireSession *session, Portal *portal, bool is_last);
bool session_end_implicit_block(WireSession *session);
void session_take_answer(WireSession *session, const riffle_answer *answer);

/* replies.c */

void pg_reply_bare(WireSession *session, char type);
void pg_reply_flush(WireSession *session);
void pg_reply_ready(WireSession *session);
void pg_reply_setting(WireSession *session, const char *name, const char *value);
/* Sends the error, and starts to skip messages. */
void pg_reply_error(WireSession *session, const riffle_answer *error);
void pg_reply_parameters(WireSession *session, const riffle_value *parameters);
/* RowDescription, or NoData if `columns` is NULL. */
void pg_reply_columns(WireSession *session, const riffle_value *columns,
                      const riffle_value *formats);
/* The portal's next `limit` rows, or all with 0, and then what ends them. */
void pg_reply_rows(WireSession *session, Portal *portal, size_t limit);

static inline bool format_is_binary(const riffle_value *formats, size_t index) {
  return formats && formats->length && formats->text[MIN(index, formats->length - 1)];
}

#endif
