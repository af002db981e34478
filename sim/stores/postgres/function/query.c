/* The statements of PL/pgSQL that run SQL and take its rows. */
#include "sim/stores/postgres/function/private.h"

/* A loop over a query reads this many rows ahead, and so locks them, as PostgreSQL's does. */
enum { FIRST_BATCH_ROWS = 10, LATER_BATCH_ROWS = 50 };

/* Opening -------------------------------------------------------------------------------------- */

/* EXECUTE sees only the values of its USING, and a trigger's transition tables. */
static void open_dynamic(CursorPortal *portal, Activation *call, const PlStatement *statement) {
  Datum text = expression_as(call, statement->sql, PG_TEXT);
  if (!text) CALL_RAISE(call, "22004", "query string argument of EXECUTE is null");
  g_autoptr(GArray) given = g_array_new(false, false, sizeof(Variable));
  for (const PlSql *argument = statement->arguments; argument; argument = argument->next) {
    Typed value = expression_evaluate(call, argument);
    Variable variable = {.type = value.type, .value = value.value, .position = given->len};
    g_array_append_val(given, variable);
  }
  size_t numbered = given->len;
  for (guint i = 0; i < call->variables->len; i++) {
    Variable table = *variable_at(call, i);
    table.position = given->len;
    if (table.is_table) g_array_append_val(given, table);
  }
  portal_open(portal, call,
              text ? piece_of_text(call, RIFFLE_LIST_OF(call->exec->pool, text), text->text) : NULL,
              &(Variables){(Variable *)given->data, given->len, numbered, CONFLICT_ERROR});
}

static size_t find_cursor(Activation *call, const PlStatement *statement) {
  const Variable *variable =
      variable_of_target(call, &(PlTarget){{statement->word}, 1, NULL}, &(const char *){NULL});
  return variable ? variable->position : 0;
}

/* A cursor's query sees the variables that were declared before it, and its own. */
static void open_declared(CursorPortal *portal, Activation *call, const PlStatement *statement) {
  size_t position = find_cursor(call, statement);
  const PlDeclaration *cursor = variable_at(call, position)->cursor;
  if (!cursor) CALL_RAISE(call, "42601", "\"%s\" is not a cursor with a query", statement->word);
  g_autoptr(GArray) seen = g_array_set_size(g_array_copy(call->variables), (guint)position);
  const PlSql *argument = statement->arguments;
  const PlDeclaration *parameter = cursor ? cursor->parameters : NULL;
  for (; parameter && argument && !call_failed(call);
       parameter = parameter->next, argument = argument->next) {
    Variable variable = {parameter->name, NULL, declaration_type(call, parameter),
                         .position = seen->len};
    variable.is_record = !variable.type;
    variable_set(call, &variable, expression_evaluate(call, argument));
    g_array_append_val(seen, variable);
  }
  if (parameter || argument)
    CALL_RAISE(call, "42601", "wrong number of arguments for cursor \"%s\"", statement->word);
  portal_open(portal, call, cursor ? piece_of_text(call, cursor->query, cursor->query->text) : NULL,
              &(Variables){(Variable *)seen->data, seen->len, call->numbered, call->conflict});
}

static void open_query(CursorPortal *portal, Activation *call, const PlStatement *statement) {
  if (statement->is_dynamic)
    open_dynamic(portal, call, statement);
  else if (statement->sql)
    portal_open(portal, call, piece_of_text(call, statement->sql, statement->sql->text), NULL);
  else
    open_declared(portal, call, statement);
}

static bool require_rows(const CursorPortal *portal) {
  return portal->row_type
             ? !call_failed(portal->call)
             : (bool)CALL_RAISE(portal->call, "42601", "this command cannot return data");
}

/* Commands ------------------------------------------------------------------------------------- */

static const Node *argument_for(const PgQuery__FuncCall *node, const FunctionParameter *parameter,
                                size_t position) {
  for (size_t i = 0; i < node->n_args; i++) {
    const PgQuery__NamedArgExpr *named =
        NODE_IS(node->args[i], NAMED_ARG_EXPR) ? node->args[i]->named_arg_expr : NULL;
    if (named ? g_strcmp0(named->name, parameter->name) == 0 : i == position)
      return named ? named->arg : node->args[i];
  }
  return NULL;
}

/* Gives the outputs of a CALL to the variables that were its arguments. */
static void assign_outputs(Activation *call, const Plan *plan, const PgType *type, Datum row) {
  const PgFunction *procedure = plan->procedure;
  for (size_t i = 0, output = 0; i < procedure->parameter_count && !call_failed(call); i++) {
    if (!procedure->parameters[i].is_output) continue;
    const Node *argument =
        argument_for(plan->statement->call_stmt->funccall, &procedure->parameters[i], i);
    PlTarget target = {0};
    if (NODE_IS(argument, COLUMN_REF) && argument->column_ref->n_fields == 1)
      target.names[target.count++] = node_text(argument->column_ref->fields[0]);
    if (target.names[0])
      target_assign(call, &target, (Typed){type->fields[output], datum_item(row, output)});
    else
      CALL_RAISE(call, "42601", "the argument for an output of %s is not writable",
                 procedure->object.name);
    output++;
  }
}

/* A SELECT INTO reads only as far as it needs to, and so locks no more. */
Flow query_run(Activation *call, const PlStatement *statement) {
  CursorPortal portal;
  open_query(&portal, call, statement);
  const Plan *plan = portal.cached ? portal.cached->plan : NULL;
  bool takes_one = statement->is_strict || (portal_writes(&portal) && !statement->is_dynamic);
  Datum row = portal_next(&portal);
  if (statement->is_dynamic || !statement->targets)
    portal_drain(&portal);
  else if (row && takes_one)
    portal_next(&portal);
  if (plan && plan->procedure && !statement->is_dynamic)
    assign_outputs(call, plan, portal.row_type, row);
  bool is_query = plan && !plan->procedure && !statement->is_dynamic;
  portal_close(&portal);
  if (call_failed(call)) return FLOW_FAILED;
  call->row_count = portal.count;
  if (is_query) found_set(call, portal.count > 0);
  if (!statement->targets && is_query && portal.row_type)
    CALL_RAISE(call, "42601", "query has no destination for result data");
  if (!statement->targets || !require_rows(&portal)) return FLOW_ON;
  if (!row && statement->is_strict) CALL_RAISE(call, "P0002", "query returned no rows");
  if (portal.count > 1 && takes_one) CALL_RAISE(call, "P0003", "query returned more than one row");
  targets_assign_row(call, statement->targets, portal.row_type, row);
  return FLOW_ON;
}

Flow query_perform_only(Activation *call, const PlStatement *statement) {
  Piece *piece = piece_of_text(call, statement->sql, statement->sql->text);
  if (piece) piece->fragments->ignores_order = true;
  CursorPortal portal;
  portal_open(&portal, call, piece, NULL);
  portal_drain(&portal);
  portal_close(&portal);
  if (call_failed(call)) return FLOW_FAILED;
  call->row_count = portal.count;
  found_set(call, portal.count > 0);
  return FLOW_ON;
}

/* Sets ----------------------------------------------------------------------------------------- */

static void read_batch(CursorPortal *portal, GPtrArray *rows, size_t most) {
  g_ptr_array_set_size(rows, 0);
  for (Datum row; rows->len < most && (row = portal_next(portal));)
    g_ptr_array_add(rows, (void *)row);
}

/* A statement that writes has ended, and fired its triggers, before the loop's body first runs. */
Flow query_loop(Activation *call, const PlStatement *loop) {
  CursorPortal portal;
  open_query(&portal, call, loop);
  if (!loop->sql) variable_add(call, loop->targets->names[0], loop->label, (Typed){0});
  bool is_open = require_rows(&portal) && !portal.cached->plan->changes_rows;
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  read_batch(&portal, rows, is_open ? FIRST_BATCH_ROWS : SIZE_MAX);
  if (!is_open) portal_close(&portal);
  if (rows->len == 0) targets_assign_row(call, loop->targets, portal.row_type, NULL);
  Flow flow = FLOW_ON;
  for (guint i = 0; i < rows->len;) {
    targets_assign_row(call, loop->targets, portal.row_type, rows->pdata[i++]);
    if (!loop_iterate(call, loop, &flow)) break;
    if (i < rows->len || !is_open) continue;
    read_batch(&portal, rows, LATER_BATCH_ROWS);
    i = 0;
  }
  if (is_open) portal_close(&portal);
  if (!call_failed(call)) found_set(call, portal.count > 0);
  return flow;
}

/* RETURN QUERY converts nothing. */
static bool has_structure(riffle_pool *pool, const PgType *row, const PgType *result) {
  size_t count = result->kind == PG_RECORD ? result->labels->length : 1;
  for (size_t i = 0; i < count && count == row->labels->length; i++) {
    const PgType *wanted =
        pgtype_base(pool, result->kind == PG_RECORD ? result->fields[i] : result);
    const PgType *given = pgtype_base(pool, row->fields[i]);
    if (wanted->kind != given->kind ||
        (wanted->kind == PG_ARRAY && wanted->element->kind != given->element->kind))
      return false;
  }
  return count == row->labels->length;
}

Flow query_return(Activation *call, const PlStatement *statement) {
  if (!call->rows) CALL_RAISE(call, "42804", "cannot use RETURN QUERY in a non-SETOF function");
  const PgType *result = call->result_type;
  CursorPortal portal;
  open_query(&portal, call, statement);
  const PgType *type = portal.row_type;
  if (require_rows(&portal) && !has_structure(call->exec->pool, type, result))
    CALL_RAISE(call, "42804", "structure of query does not match function result type");
  for (Datum row; (row = portal_next(&portal));)
    result_add(call, value_convert(call,
                                   result->kind == PG_RECORD
                                       ? (Typed){type, row}
                                       : (Typed){type->fields[0], datum_item(row, 0)},
                                   result));
  portal_close(&portal);
  if (call_failed(call)) return FLOW_FAILED;
  call->row_count = portal.count;
  found_set(call, portal.count > 0);
  return FLOW_ON;
}

/* Cursors -------------------------------------------------------------------------------------- */

/* Its rows are all read as it is opened, which only a query with effects could tell. */
typedef struct Cursor {
  const PgType *type;
  GPtrArray *rows;
  guint next;
} Cursor;

static void cursor_free(void *cursor) {
  g_ptr_array_unref(((Cursor *)cursor)->rows);
  g_free(cursor);
}

static void *cursor_key(Activation *call, const PlStatement *statement) {
  if (!call->cursors) call->cursors = g_hash_table_new_full(NULL, NULL, NULL, cursor_free);
  return (void *)riffle_integer(call->exec->pool, (int64_t)find_cursor(call, statement));
}

Flow cursor_open(Activation *call, const PlStatement *statement) {
  void *key = cursor_key(call, statement);
  CursorPortal portal;
  open_query(&portal, call, statement);
  if (require_rows(&portal) &&
      (portal.cached->plan->write_command || portal.cached->plan->root->frame->is_volatile))
    CALL_REFUSE(call, "OPEN for a query that locks, writes or calls a volatile function");
  Cursor cursor = {portal.row_type, g_ptr_array_new(), 0};
  read_batch(&portal, cursor.rows, SIZE_MAX);
  portal_close(&portal);
  g_hash_table_insert(call->cursors, key, g_memdup2(&cursor, sizeof cursor));
  if (call_failed(call)) g_hash_table_remove(call->cursors, key);
  return FLOW_ON;
}

Flow cursor_fetch(Activation *call, const PlStatement *statement) {
  void *key = cursor_key(call, statement);
  Cursor *cursor = g_hash_table_lookup(call->cursors, key);
  if (!cursor) CALL_RAISE(call, "34000", "cursor \"%s\" does not exist", statement->word);
  if (!cursor || call_failed(call)) return FLOW_FAILED;
  Datum row = cursor->next < cursor->rows->len ? cursor->rows->pdata[cursor->next++] : NULL;
  if (statement->targets) targets_assign_row(call, statement->targets, cursor->type, row);
  call->row_count = row != NULL;
  found_set(call, row);
  return FLOW_ON;
}

Flow cursor_close(Activation *call, const PlStatement *statement) {
  void *key = cursor_key(call, statement);
  if (!g_hash_table_remove(call->cursors, key))
    CALL_RAISE(call, "34000", "cursor \"%s\" does not exist", statement->word);
  return FLOW_ON;
}
