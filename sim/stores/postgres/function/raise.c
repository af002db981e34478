/* RAISE and ASSERT, the handlers that catch errors, and GET DIAGNOSTICS. */
#include "sim/stores/postgres/function/private.h"

enum { SQLSTATE_LENGTH = 5 };

/* Raising -------------------------------------------------------------------------------------- */

static Datum format_message(Activation *call, const PlStatement *statement) {
  Datum format = expression_as(call, statement->sql, PG_TEXT);
  const PlSql *argument = statement->arguments;
  g_autoptr(GString) message = g_string_new(NULL);
  for (const char *at = riffle_as_string(format, ""); *at; at++) {
    if (*at != '%' || at[1] == '%') {
      g_string_append_c(message, *at);
      at += *at == '%';
      continue;
    }
    if (!argument) return CALL_RAISE(call, "42601", "too few parameters specified for RAISE");
    Typed value = expression_evaluate(call, argument);
    if (!value.value)
      g_string_append(message, "<NULL>");
    else if (!statement->is_notice)
      value_print(call, message, value);
    argument = argument->next;
  }
  if (argument) CALL_RAISE(call, "42601", "too many parameters specified for RAISE");
  return datum_text(call->exec->pool, message, &call->exec->error);
}

static const char *code_named(Activation *call, const char *name) {
  if (strlen(name) == SQLSTATE_LENGTH &&
      strspn(name, G_CSET_DIGITS G_CSET_A_2_Z) == SQLSTATE_LENGTH)
    return name;
  const char *code = plpgsql_condition_code(name);
  return code ? code : CALL_RAISE(call, "42704", "unrecognized exception condition \"%s\"", name);
}

static Flow raise_again(Activation *call) {
  if (call->handled)
    call->exec->error = *call->handled;
  else
    CALL_RAISE(call, "0Z002",
               "RAISE without parameters cannot be used outside an exception handler");
  return FLOW_FAILED;
}

Flow raise_run(Activation *call, const PlStatement *statement) {
  if (!statement->sql && !statement->word && !statement->clauses) return raise_again(call);
  riffle_pool *pool = call->exec->pool;
  const char *code = statement->word;
  const char *condition = statement->label ? statement->label : code;
  Datum message = statement->sql ? format_message(call, statement) : NULL;
  g_autoptr(GArray) fields = g_array_new(false, false, sizeof(riffle_field));
  for (const PlClause *option = statement->clauses; option; option = option->next) {
    Datum text = expression_as(call, option->sql, PG_TEXT);
    if (!text) CALL_RAISE(call, "22004", "RAISE statement option cannot be null");
    if (!text) return FLOW_FAILED;
    if (g_str_equal(option->word, "errcode")) code = code_named(call, condition = text->text);
    if (g_str_equal(option->word, "message")) message = text;
    riffle_field field = {riffle_string(pool, option->word), text};
    g_array_append_val(fields, field);
  }
  if (call_failed(call) || statement->is_notice) return FLOW_ON;
  code = riffle_string(pool, code && !g_str_equal(code, "00000") ? code : "P0001")->text;
  CALL_RAISE(call, code, "%s", riffle_as_string(message, condition ? condition : code));
  call->exec->error.raised = true;
  call->exec->error.fields = riffle_map(pool, (riffle_field *)fields->data, fields->len);
  return FLOW_FAILED;
}

Flow assert_run(Activation *call, const PlStatement *statement) {
  if (expression_holds(call, statement->sql)) return FLOW_ON;
  Datum message = statement->arguments ? expression_as(call, statement->arguments, PG_TEXT) : NULL;
  CALL_RAISE(call, "P0004", "%s", riffle_as_string(message, "assertion failed"));
  return FLOW_FAILED;
}

/* Handling ------------------------------------------------------------------------------------- */

/* An actor's mistake is caught only by name: under OTHERS it would leave a scenario passing idly.
 */
static bool others_catch(const Activation *call, const PgError *error) {
  bool is_mistake = !error->raised && sqlstate_is_mistake(error->code);
  return !g_str_equal(error->code, "57014") && !g_str_equal(error->code, "P0004") &&
         (!is_mistake || call->exec->step->store_step->role == STORE_SETUP);
}

static bool catches(const Activation *call, const PlClause *handler, const PgError *error) {
  g_auto(GStrv) codes = g_strsplit(handler->word, " ", 0);
  for (char **code = codes; *code && **code; code++) {
    size_t compared = g_str_has_suffix(*code, "000") ? 2 : SQLSTATE_LENGTH;
    if (g_str_equal(*code, PL_OTHERS) ? others_catch(call, error)
                                      : strncmp(*code, error->code, compared) == 0)
      return true;
  }
  return false;
}

static Flow handle(Activation *call, const PlClause *handler, const PgError *error) {
  riffle_pool *pool = call->exec->pool;
  variable_add(call, "sqlstate", NULL, (Typed){pgtype(PG_TEXT), riffle_string(pool, error->code)});
  variable_add(call, "sqlerrm", NULL,
               (Typed){pgtype(PG_TEXT), riffle_string(pool, error->message)});
  const PgError *outer = call->handled;
  call->handled = error;
  Flow flow = statements_run(call, handler->body);
  call->handled = outer;
  return flow;
}

Flow handlers_guard(Activation *call, const PlStatement *block) {
  PgExec *exec = call->exec;
  Subtransaction begun = subtransaction_begin(exec);
  if (call_failed(call)) return FLOW_FAILED;
  Flow flow = statements_run(call, block->body);
  if (!call_failed(call)) {
    subtransaction_commit(exec);
    return flow;
  }
  PgError error;
  if (!subtransaction_abort(exec, begun, &error) || call_failed(call)) return FLOW_FAILED;
  for (const PlClause *handler = block->clauses; handler; handler = handler->next) {
    if (catches(call, handler, &error)) return handle(call, handler, &error);
  }
  exec->error = error;
  return FLOW_FAILED;
}

/* Diagnostics ---------------------------------------------------------------------------------- */

/* The name in quotes that follows a word in the message of a broken constraint, or NULL. */
static Datum name_in_message(riffle_pool *pool, const PgError *error, const char *word) {
  g_autofree char *opening = g_strdup_printf("%s \"", word);
  const char *start = !error->raised && g_str_has_prefix(error->code, "23")
                          ? g_strrstr(error->message, opening)
                          : NULL;
  if (!start) return NULL;
  start += strlen(opening);
  return riffle_text(pool, RIFFLE_STRING, start, strcspn(start, "\""));
}

/* The model keeps no context, and no detail or hint of its own errors. Those are empty. */
static Datum stacked_item(Activation *call, const char *item) {
  static const char *const FIELDS[][2] = {
      {"pg_exception_detail", "detail"}, {"pg_exception_hint", "hint"},
      {"column_name", "column"},         {"constraint_name", "constraint"},
      {"pg_datatype_name", "datatype"},  {"table_name", "table"},
      {"schema_name", "schema"},         {"pg_exception_context", "context"}};
  riffle_pool *pool = call->exec->pool;
  const PgError *error = call->handled;
  if (!error)
    return CALL_RAISE(call, "0Z002",
                      "GET STACKED DIAGNOSTICS cannot be used outside an exception handler");
  if (g_str_equal(item, "returned_sqlstate")) return riffle_string(pool, error->code);
  if (g_str_equal(item, "message_text")) return riffle_string(pool, error->message);
  for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
    if (!g_str_equal(FIELDS[i][0], item)) continue;
    Datum text = riffle_find(error->fields, FIELDS[i][1]);
    if (!text) text = name_in_message(pool, error, FIELDS[i][1]);
    if (!text && g_str_equal(item, "table_name")) text = name_in_message(pool, error, "relation");
    return text ? text : riffle_string(pool, "");
  }
  return CALL_REFUSE(call, "the diagnostics item %s", item);
}

Flow diagnostics_run(Activation *call, const PlStatement *statement) {
  for (const PlClause *item = statement->clauses; item && !call_failed(call); item = item->next) {
    Typed value = {pgtype(PG_INT8), riffle_integer(call->exec->pool, call->row_count)};
    if (statement->is_stacked)
      value = (Typed){pgtype(PG_TEXT), stacked_item(call, item->word)};
    else if (!g_str_equal(item->word, "row_count"))
      CALL_REFUSE(call, "the diagnostics item %s", item->word);
    target_assign(call, item->target, value);
  }
  return FLOW_ON;
}
