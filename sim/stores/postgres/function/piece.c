/* The SQL inside functions, which is parsed when it is first reached. */
#include "sim/stores/postgres/function/private.h"

static Piece *keep(Interpreter *interpreter, const void *key, size_t count) {
  Piece *piece = ARENA_NEW(interpreter->arena, Piece, 1);
  *piece = (Piece){.fragments = ARENA_NEW(interpreter->arena, Fragment, count), .count = count};
  for (size_t i = 0; i < count; i++) g_ptr_array_add(interpreter->fragments, &piece->fragments[i]);
  g_hash_table_insert(interpreter->pieces, (void *)key, piece);
  return piece;
}

/* A statement that cannot fail to parse, for its tree to be changed. */
static Node *template_of(Arena *arena, const char *text) {
  Script script;
  PgError error = {0};
  script_parse(arena, text, strlen(text), &script, &(int){0}, &error);
  g_assert(!error.code);
  return script.statements[0]->stmt;
}

static Node **first_target(const Node *select) {
  return &select->select_stmt->target_list[0]->res_target->val;
}

static bool is_trigger_arguments(const Node *node) {
  return NODE_IS(node, COLUMN_REF) &&
         g_strcmp0(node_text(node->column_ref->fields[0]), "tg_argv") == 0;
}

static void add_one(Arena *arena, Node **subscript) {
  if (!*subscript) return;
  Node *sum = *first_target(template_of(arena, "SELECT 0 + 1"));
  sum->a_expr->lexpr = *subscript;
  *subscript = sum;
}

/* TG_ARGV counts from 0, and the model's arrays all count from 1. */
static void shift_trigger_arguments(Activation *call, const Node *statement) {
  static const char *const BOUNDED[] = {
      "array_lower",     "array_upper",         "array_dims", "array_position",
      "array_positions", "generate_subscripts", NULL};
  g_autoptr(GPtrArray) subscripted = nodes_within_new(statement, NODE_KIND(A_INDIRECTION));
  for (guint i = 0; i < subscripted->len; i++) {
    const PgQuery__AIndirection *node = ((const Node *)subscripted->pdata[i])->a_indirection;
    if (!is_trigger_arguments(node->arg) || !NODE_IS(node->indirection[0], A_INDICES)) continue;
    add_one(call->interpreter->arena, &node->indirection[0]->a_indices->lidx);
    add_one(call->interpreter->arena, &node->indirection[0]->a_indices->uidx);
  }
  g_autoptr(GPtrArray) calls = nodes_within_new(statement, NODE_KIND(FUNC_CALL));
  for (guint i = 0; i < calls->len; i++) {
    const PgQuery__FuncCall *node = ((const Node *)calls->pdata[i])->func_call;
    const char *name = name_of_parts(node->funcname, node->n_funcname).name;
    if (node->n_args && is_trigger_arguments(node->args[0]) && g_strv_contains(BOUNDED, name))
      CALL_REFUSE(call, "%s of TG_ARGV", name);
  }
}

static bool parse(Activation *call, const char *text, Script *script) {
  size_t length = strlen(text);
  if (!activation_spend(call, WORK_OF_PLANNING + length / BYTES_PER_WORK) ||
      !script_parse(call->interpreter->arena, text, length, script, &(int){0}, &call->exec->error))
    return false;
  for (size_t i = 0; i < script->count && strcasestr(text, "tg_argv"); i++)
    shift_trigger_arguments(call, script->statements[i]->stmt);
  return !call_failed(call);
}

Piece *piece_of_text(Activation *call, const void *key, const char *text) {
  Piece *piece = g_hash_table_lookup(call->interpreter->pieces, key);
  Script script;
  if (piece || !parse(call, text, &script)) return piece;
  piece = keep(call->interpreter, key, script.count);
  piece->script = script;
  for (size_t i = 0; i < script.count; i++) piece->fragments[i].node = script.statements[i]->stmt;
  return piece;
}

/* Anything but a statement is an expression to select. */
static const Node *as_statement(Arena *arena, const Node *node) {
  if (NODE_IS(node, SELECT_STMT) || NODE_IS(node, INSERT_STMT) || NODE_IS(node, UPDATE_STMT) ||
      NODE_IS(node, DELETE_STMT))
    return node;
  Node *select = template_of(arena, "SELECT 0");
  *first_target(select) = NODE_IS(node, RETURN_STMT) ? node->return_stmt->returnval : (Node *)node;
  return select;
}

Piece *piece_of_stored(Activation *call, const Stored *stored) {
  Piece *piece = g_hash_table_lookup(call->interpreter->pieces, stored);
  if (piece) return piece;
  const Node *const *nodes = &stored->node;
  size_t count = 1;
  if (NODE_IS(stored->node, LIST)) {
    const Node *inner = stored->node->list->n_items ? stored->node->list->items[0] : NULL;
    count = NODE_IS(inner, LIST) ? inner->list->n_items : 0;
    nodes = count ? (const Node *const *)inner->list->items : NULL;
  }
  piece = keep(call->interpreter, stored, count);
  for (size_t i = 0; i < count; i++)
    piece->fragments[i] =
        (Fragment){as_statement(call->interpreter->arena, nodes[i]), .written = stored};
  return piece;
}

Piece *piece_of_assignment(Activation *call, const PlStatement *statement) {
  Piece *piece = g_hash_table_lookup(call->interpreter->pieces, statement->path);
  Script path;
  Script value;
  if (piece || !parse(call, statement->path->text, &path) ||
      !parse(call, statement->sql->text, &value))
    return piece;
  const PgQuery__SelectStmt *select = value.statements[0]->stmt->select_stmt;
  if (select->n_target_list != 1 || select->n_from_clause || select->where_clause)
    return CALL_REFUSE(call, "assigning a query to a part of a variable");
  Arena *arena = call->interpreter->arena;
  Node *container = *first_target(template_of(arena, "SELECT a.b.c"));
  container->column_ref->n_fields = statement->targets->count;
  for (size_t i = 0; i < statement->targets->count; i++)
    container->column_ref->fields[i] = node_of_text(arena, statement->targets->names[i]);
  PgQuery__ResTarget *part = path.statements[0]->stmt->update_stmt->target_list[0]->res_target;
  part->val = select->target_list[0]->res_target->val;
  piece = keep(call->interpreter, statement->path, 1);
  *piece->fragments = (Fragment){value.statements[0]->stmt, .container = container, .part = part};
  return piece;
}
