#include "sim/search/actor/describe.h"

#include "sim/base/pool.h"
#include "sim/base/value_text.h"
#include "sim/stores/request.h"

enum { LONGEST_VALUE = 1000 };

static void append_on_one_line(GString *text, const char *sql) {
  bool gap = false;
  bool quoted = false;
  for (const char *at = sql; *at; at++) {
    if (*at == '\'') quoted = !quoted;
    if (g_ascii_isspace(*at) && !quoted) {
      gap = text->len > 0;
      continue;
    }
    if (gap) g_string_append_c(text, ' ');
    g_string_append_c(text, *at);
    gap = false;
  }
}

static void append_write_options(GString *text, const riffle_value *options) {
  const riffle_value *mask = riffle_find(options, "mask");
  const riffle_value *exists = riffle_find(options, "exists");
  const riffle_value *time = riffle_find(options, "update_time");
  if (mask) value_append_text(g_string_append(text, " in "), mask);
  if (time) value_append_text(g_string_append(text, " if last updated "), time);
  if (riffle_is(exists, RIFFLE_BOOLEAN))
    g_string_append(text, exists->boolean ? " if it exists" : " if it is missing");
}

/* Leaves out the options that every call of an SDK has. */
static void append_read(GString *text, const riffle_request *request) {
  const riffle_value *options = request->argument;
  const riffle_value *paths = riffle_find(options, "paths");
  const char *verb = request->op == RIFFLE_OP_LIST ? "list" : paths ? "get" : "query";
  g_string_append(text, riffle_find(options, "unlike") ? "listen to" : verb);
  if (request->target)
    g_string_append_printf(text, " %s", request->target->length ? request->target->text : "/");
  for (size_t i = 0; riffle_item(paths, i); i++)
    g_string_append_printf(text, "%s %s", i ? "," : "", paths->items[i]->text);
  size_t shown = 0;
  for (size_t i = 0; options && i < options->length; i++) {
    const char *key = options->fields[i].key->text;
    if (g_strv_contains((const char *[]){"paths", "times", "unlike", NULL}, key)) continue;
    g_string_append_printf(text, "%s%s: ", shown++ ? ", " : " {", key);
    value_append_text(text, options->fields[i].value);
  }
  if (shown) g_string_append_c(text, '}');
}

static void append_writes(GString *text, const riffle_request *request) {
  static const char *const VERBS[] = {
      [RIFFLE_CREATE] = "create", [RIFFLE_SET] = "set",       [RIFFLE_MERGE] = "merge",
      [RIFFLE_UPDATE] = "update", [RIFFLE_DELETE] = "delete", [RIFFLE_VERIFY] = "verify"};
  const riffle_value *writes = request->argument;
  if (request->transactional || writes->length != 1) {
    g_string_append(text, request->transactional ? "commit" : "batch");
    if (writes->length) g_string_append(text, ": ");
  }
  for (size_t i = 0; i < writes->length; i++) {
    const riffle_value *const *write = writes->items[i]->items;
    g_string_append_printf(text, "%s%s %s", i ? "; " : "", VERBS[write[0]->integer],
                           write[1]->text);
    if (write[0]->integer < RIFFLE_DELETE)
      value_append_cut_text(g_string_append_c(text, ' '), write[2], LONGEST_VALUE);
    append_write_options(text, riffle_item(writes->items[i], 3));
  }
}

static void append_operation(GString *text, const riffle_request *request) {
  static const char *const NAMES[] = {
      [RIFFLE_OP_GET] = "get",          [RIFFLE_OP_ROLLBACK] = "rollback",
      [RIFFLE_OP_CLOSE] = "disconnect", [RIFFLE_OP_NOW] = "now",
      [RIFFLE_OP_ADVANCE] = "advance",  [RIFFLE_OP_CHOOSE] = "choose",
      [RIFFLE_OP_NEW_ID] = "new id",    [RIFFLE_OP_EMIT] = "emit",
      [RIFFLE_OP_EMITTED] = "emitted",  [RIFFLE_OP_SEED] = "seed the random numbers"};
  g_string_append(text, NAMES[request->op]);
  if (request->target) g_string_append_printf(text, " %s", request->target->text);
  if (request->op == RIFFLE_OP_ADVANCE) {
    g_string_append_printf(text, " %.15g s", (double)request->argument->integer / RIFFLE_SECOND);
  } else if (request->argument) {
    g_string_append_c(text, ' ');
    value_append_cut_text(text, request->argument, LONGEST_VALUE);
  }
}

char *describe_call_new(const riffle_request *request) {
  GString *text = g_string_new(NULL);
  if (request_is_sql(request))
    append_on_one_line(text, request->target->text);
  else if (request->op == RIFFLE_OP_COMMIT)
    append_writes(text, request);
  else if (request->op == RIFFLE_OP_SELECT || request->op == RIFFLE_OP_GET_ALL ||
           request->op == RIFFLE_OP_LIST)
    append_read(text, request);
  else if (request->op == RIFFLE_OP_CHOOSE && request->target)
    g_string_append(text, request->target->text);
  else
    append_operation(text, request);
  if (request->auth && request_is_store_call(request))
    g_string_append_printf(text, " (as %s)",
                           riffle_as_string(riffle_find(request->auth, "uid"), "nobody"));
  return g_string_free(text, FALSE);
}

char *describe_turn_new(const Turn *turn) {
  if (turn_is_error(turn))
    return g_strconcat("raises ", riffle_as_string(turn->ending.message, ""), NULL);
  GString *text = g_string_new(NULL);
  if (turn->kind == TURN_CALL) {
    g_autofree char *call = describe_call_new(&turn->request);
    g_string_printf(text, "calls `%s`", call);
    if (request_is_sql(&turn->request) && turn->request.argument) {
      g_autoptr(riffle_pool) pool = riffle_pool_new();
      g_string_append(text, " with ");
      value_append_cut_text(text, statement_shown_parameters(pool, &turn->request), LONGEST_VALUE);
    }
    for (size_t i = 1; i < turn->call_count; i++) {
      g_autofree char *other = describe_turn_new(&(Turn){.request = turn->calls[i].request});
      g_string_append_printf(text, " and %s", other);
    }
  } else {
    g_string_append(text, "returns ");
    value_append_cut_text(text, turn->ending.result, LONGEST_VALUE);
    if (turn->ending.hidden_error) g_string_append(text, " after catching an error");
  }
  return g_string_free(text, FALSE);
}
