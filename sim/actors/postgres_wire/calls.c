/* A session's calls to the store, and what their answers do to its transaction. */
#include "sim/actors/postgres_wire/session.h"
#include "sim/stores/postgres/types/type_oid.h"
#include "sim/stores/statement.h"

#include <string.h>

/* The store's code for a commit whose reply is lost. */
#define CONNECTION_LOST "08006"

static bool call(WireSession *session, CallPurpose purpose, const riffle_value *text,
                 const riffle_value *parameters) {
  g_assert(session->purpose == CALL_NONE);
  session->purpose = purpose;
  session->request =
      (riffle_request){.op = purpose == CALL_DESCRIBE ? RIFFLE_OP_DESCRIBE : RIFFLE_OP_STATEMENT,
                       .target = text,
                       .argument = parameters};
  return false;
}

/* False until the settings of the start-up message have been made. */
static bool make_settings(WireSession *session) {
  const riffle_value *setting = g_queue_pop_head(&session->settings);
  return !setting || call(session, CALL_SETTING, setting, NULL);
}

static const riffle_value *show_columns(riffle_pool *pool, const char *name) {
  return RIFFLE_LIST_OF(
      pool, statement_column(pool, statement_setting_title(name), OID_TEXT, -1, OID_TEXT, 0));
}

bool session_describe(WireSession *session, Prepared *prepared) {
  const Sql *sql = &prepared->sql;
  if (prepared->description || session->skips) return true;
  if (sql->kind == SQL_QUERY) {
    session->described = prepared;
    return make_settings(session) && call(session, CALL_DESCRIBE, sql->text, prepared->declared);
  }
  prepared->description = RIFFLE_MAP_OF(
      session->pool,
      {"columns", sql->kind == SQL_SHOW ? show_columns(session->pool, sql->name) : NULL});
  return true;
}

static void run_locally(WireSession *session, const Sql *sql) {
  if (sql->kind == SQL_INTERVAL_STYLE) {
    session->iso_intervals = g_str_equal(sql->name, "iso_8601");
    pg_reply_setting(session, "IntervalStyle", sql->name);
  } else if (sql->kind == SQL_DEALLOCATE && *sql->name) {
    g_hash_table_remove(session->statements, sql->name);
  } else if (sql->kind != SQL_EMPTY) {
    g_hash_table_remove_all(session->statements);
  }
}

bool session_run(WireSession *session, Portal *portal, bool is_last) {
  const Sql *sql = &portal->prepared->sql;
  if (portal->has_run || session->skips) return true;
  portal->tag = sql->kind == SQL_COMMIT && session->status == BLOCK_FAILED ? "ROLLBACK" : sql->tag;
  if (sql->kind == SQL_EMPTY || sql->kind >= SQL_DEALLOCATE) {
    run_locally(session, sql);
    return portal->has_run = true;
  }
  if (!make_settings(session)) return false;
  const bool is_control = sql->kind >= SQL_BEGIN && sql->kind <= SQL_DISCARD_ALL;
  if (session->status == BLOCK_NONE && !is_last && !is_control)
    return call(session, CALL_BEGIN, riffle_string(session->pool, "BEGIN /* implicit */"), NULL);
  session->running = portal;
  session->may_hold_locks |= strcasestr(sql->text->text, "advisory_lock") != NULL;
  return call(session, CALL_EXECUTE, sql->text, portal->parameters);
}

bool session_end_implicit_block(WireSession *session) {
  const bool fails = session->skips || session->status == BLOCK_FAILED;
  return !session->is_implicit ||
         call(session, CALL_END,
              riffle_format(session->pool, "%s /* implicit */", fails ? "ROLLBACK" : "COMMIT"),
              NULL);
}

static void note_execution(WireSession *session, const riffle_answer *answer) {
  Portal *portal = session->running;
  const Sql *sql = &portal->prepared->sql;
  portal->has_run = true;
  portal->result = answer->code ? NULL : answer->value;
  if (sql->kind == SQL_COMMIT || sql->kind == SQL_ROLLBACK) {
    session->status = sql->chains && !answer->code ? BLOCK_OPEN : BLOCK_NONE;
    session->is_implicit = false;
  }
  if (answer->code) return;
  if (sql->kind == SQL_BEGIN) session->is_implicit = false;
  if (sql->kind == SQL_BEGIN || sql->kind == SQL_ROLLBACK_TO) session->status = BLOCK_OPEN;
  if (sql->kind == SQL_DISCARD_ALL) run_locally(session, sql);
}

void session_take_answer(WireSession *session, const riffle_answer *answer) {
  const CallPurpose purpose = session->purpose;
  session->purpose = CALL_NONE;
  if (purpose == CALL_EXECUTE) note_execution(session, answer);
  if (purpose == CALL_DESCRIBE && !answer->code) session->described->description = answer->value;
  if (purpose == CALL_BEGIN || purpose == CALL_END) {
    session->is_implicit = purpose == CALL_BEGIN;
    session->status = session->is_implicit ? BLOCK_OPEN : BLOCK_NONE;
  }
  if (!answer->code) return;
  if (purpose == CALL_SETTING)
    problem_set(session->problem, "a setting of its connection is not valid: %s",
                answer->message->text);
  if (session->status == BLOCK_OPEN) session->status = BLOCK_FAILED;
  if (g_str_equal(answer->code->text, CONNECTION_LOST))
    session->has_ended = session->socket->hang_up = true;
  else
    pg_reply_error(session, answer);
}
