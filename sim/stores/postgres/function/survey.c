#include "sim/stores/postgres/function/survey.h"

#include "sim/stores/postgres/call/query.h"
#include "sim/stores/postgres/call/utility.h"
#include "sim/stores/postgres/ddl/ddl.h"
#include "sim/stores/postgres/function/private.h"

typedef struct Surveyor {
  Activation *call;
  Survey *survey;
} Surveyor;

/* Reports the error if it is a refusal, and clears it. Any other may come of a type that is not
 * known yet. */
static void settle(const Surveyor *surveyor, int line) {
  PgExec *exec = surveyor->call->exec;
  if (exec->error.refused)
    surveyor->survey->report(surveyor->survey->context, line, exec->error.message);
  else
    surveyor->survey->unplanned += exec_failed(exec);
  exec->error = exec->step->error = (PgError){0};
  exec->step->halt = HALT_NONE;
  exec->executor->work = 0;
}

/* The type of the statement's rows, or NULL. */
static const PgType *plan_fragment(Activation *call, Piece *piece, size_t index) {
  Fragment *fragment = &piece->fragments[index];
  const Node *node = fragment->node;
  Variables variables = variables_of(call);
  if (query_handles(node) && !ddl_handles(node)) {
    const CachedPlan *cached = fragment_plan(call, fragment, &variables);
    return cached ? cached->row_type : NULL;
  }
  if (ddl_needs_setup(node))
    return CALL_REFUSE(call, "%s outside the setup", ddl_needs_setup(node));
  if (!utility_suits_function(node)) script_refuse(&piece->script, index, &call->exec->error);
  return NULL;
}

static const PgType *plan_text(Activation *call, const PlSql *sql) {
  Piece *piece = sql && !call_failed(call) ? piece_of_text(call, sql, sql->text) : NULL;
  return piece && piece->count ? plan_fragment(call, piece, 0) : NULL;
}

static const PgType *first_column(const PgType *row) {
  return row && row->labels->length ? row->fields[0] : NULL;
}

/* A record takes the type of what it is given, or loses its own if that is not known. */
static void give_row(Activation *call, const PlTarget *targets, const PgType *row) {
  Variables variables = variables_of(call);
  size_t used = 0;
  Variable *variable =
      targets ? variables_find(&variables, targets->names, targets->count, &used) : NULL;
  if (variable && variable->is_record && used == targets->count)
    variable->type = row && row->kind == PG_RECORD ? row : NULL;
}

static void declare(const Surveyor *surveyor, const PlDeclaration *first, const char *label) {
  for (const PlDeclaration *at = first; at; at = at->next) {
    plan_text(surveyor->call, at->initial);
    settle(surveyor, at->line);
    variable_declare(surveyor->call, at, label);
    settle(surveyor, at->line);
  }
}

static const PgType *plan_cursor(const Surveyor *surveyor, const char *name) {
  Activation *call = surveyor->call;
  const Variable *variable =
      variable_of_target(call, &(PlTarget){{name}, 1, NULL}, &(const char *){NULL});
  const PlDeclaration *cursor = variable ? variable->cursor : NULL;
  if (cursor) declare(surveyor, cursor->parameters, NULL);
  return cursor ? plan_text(call, cursor->query) : NULL;
}

/* Plans what a statement has before its body, and brings the variables of that into sight. */
static void plan_head(const Surveyor *surveyor, const PlStatement *statement) {
  Activation *call = surveyor->call;
  PlKind kind = statement->kind;
  if (kind == PL_UNSUPPORTED) CALL_REFUSE(call, "%s", statement->word);
  if (kind == PL_COMMIT) CALL_REFUSE(call, COMMIT_FEATURE);
  for (const PlSql *argument = statement->arguments; argument; argument = argument->next)
    plan_text(call, argument);
  bool has_cursor = !statement->sql && (kind == PL_FOR || kind == PL_OPEN || kind == PL_FETCH);
  const PgType *row =
      has_cursor ? plan_cursor(surveyor, statement->word) : plan_text(call, statement->sql);
  surveyor->survey->unplanned += statement->is_dynamic;
  if (kind == PL_COUNT || (kind == PL_FOR && has_cursor))
    variable_add(call, statement->targets->names[0], statement->label,
                 (Typed){kind == PL_COUNT ? pgtype(PG_INT4) : NULL, NULL});
  if (kind == PL_CASE && statement->sql)
    variable_add(call, PL_CASE_VARIABLE, NULL, (Typed){first_column(row), NULL});
  if (kind == PL_ASSIGN || kind == PL_FOREACH) row = first_column(row);
  if (kind == PL_FOREACH && row) row = row->element;
  if (!statement->path) give_row(call, statement->targets, statement->is_dynamic ? NULL : row);
}

static void survey_statements(const Surveyor *surveyor, const PlStatement *first) {
  Activation *call = surveyor->call;
  for (const PlStatement *at = first; at; at = at->next) {
    guint in_sight = call->variables->len;
    declare(surveyor, at->declarations, at->label);
    plan_head(surveyor, at);
    settle(surveyor, at->line);
    survey_statements(surveyor, at->body);
    if (at->kind == PL_BLOCK) {
      variable_add(call, "sqlstate", NULL, (Typed){pgtype(PG_TEXT), NULL});
      variable_add(call, "sqlerrm", NULL, (Typed){pgtype(PG_TEXT), NULL});
    }
    for (const PlClause *clause = at->clauses; clause; clause = clause->next) {
      plan_text(call, clause->sql);
      settle(surveyor, at->line);
      survey_statements(surveyor, clause->body);
    }
    g_array_set_size(call->variables, in_sight);
  }
}

static void survey_body(const Surveyor *surveyor) {
  Activation *call = surveyor->call;
  const PgFunction *function = call->function;
  int line = 1;
  const PlProgram *program =
      function->is_plpgsql
          ? plpgsql_parse(call->interpreter->arena, function->source, &line, &call->exec->error)
          : NULL;
  Piece *body = function->is_plpgsql ? NULL : sql_function_body(call);
  settle(surveyor, line);
  for (size_t i = 0; body && i < body->count; i++) {
    plan_fragment(call, body, i);
    settle(surveyor, body->script.text ? script_line(&body->script, i) : 1);
  }
  if (!program) return;
  call->conflict = program->conflict;
  variable_add(call, "found", call->name, (Typed){pgtype(PG_BOOL), NULL});
  survey_statements(surveyor, program->block);
}

static bool has_own_path(const PgFunction *function) {
  for (size_t i = 0; i < function->setting_count; i++) {
    if (g_ascii_strcasecmp(function->settings[i]->name, "search_path") == 0) return true;
  }
  return false;
}

/* False if one of them has a type only in a call. */
static bool add_parameters(Activation *call) {
  const PgFunction *function = call->function;
  const PgType **types = g_newa(const PgType *, function->parameter_count + 1);
  for (size_t i = 0, input = 0; i < function->parameter_count; i++) {
    if (!function->parameters[i].is_input) continue;
    types[input] = declared_type_resolve(call->exec->pool, call->exec->names.catalog,
                                         function->parameters[i].type, NULL);
    if (!types[input++]) return false;
  }
  activation_add_parameters(call, types, g_newa0(Datum, function->parameter_count + 1));
  return true;
}

void survey_function(PgExec *exec, const PgFunction *function, const TriggerCall *trigger,
                     Survey *survey) {
  g_assert(!function->object.refusal);
  g_auto(Activation) call = {0};
  activation_open(&call, exec, function, function->object.name);
  if (trigger) trigger_add_variables(&call, trigger);
  const riffle_value *path = exec->names.path;
  SavedSetting *saved = g_newa(SavedSetting, function->setting_count + 1);
  size_t count = activation_override_settings(&call, saved);
  settle(&(Surveyor){&call, survey}, 1);
  /* Without a path of its own, a function is taken to be called with its schema on the path. */
  if (!has_own_path(function))
    exec->names.path = path_with_first(exec->pool, path, function->object.schema);
  if (add_parameters(&call))
    survey_body(&(Surveyor){&call, survey});
  else
    survey->unplanned++;
  activation_restore_settings(&call, saved, count);
  exec->names.path = path;
}
