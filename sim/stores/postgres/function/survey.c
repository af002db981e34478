/* Finds what would be refused in the bodies of functions, by planning each statement unrun. */
#include "sim/stores/postgres/function/private.h"

#include "sim/stores/postgres/call/query.h"
#include "sim/stores/postgres/call/utility.h"
#include "sim/stores/postgres/ddl/ddl.h"

typedef struct Survey {
  Activation *call;
  FunctionRefusalVisitor *visit;
  void *context;
} Survey;

static void survey_statements(const Survey *survey, const PlStatement *first);

/* Any other error may be owed to a table that is made later, or to a record of unknown type. */
static void settle(const Survey *survey, int line) {
  PgExec *exec = survey->call->exec;
  if (exec_failed(exec) && exec->error.refused)
    survey->visit(survey->context, &survey->call->function->object, line, exec->error.message);
  exec->error = (PgError){0};
  exec->executor->work = 0;
}

/* The type of its rows, or NULL. */
static const PgType *survey_fragment(const Survey *survey, Piece *piece, size_t index, int line) {
  Activation *call = survey->call;
  Fragment *fragment = &piece->fragments[index];
  Variables variables = variables_of(call);
  const CachedPlan *cached = NULL;
  if (query_handles(fragment->node) && !ddl_handles(fragment->node))
    cached = fragment_plan(call, fragment, &variables);
  else if (!utility_suits_function(fragment->node))
    script_refuse(&piece->script, index, &call->exec->error);
  settle(survey, line);
  return cached ? cached->row_type : NULL;
}

/* The type of the last one's rows, or NULL. */
static const PgType *survey_sql(const Survey *survey, const PlSql *first, int line) {
  const PgType *type = NULL;
  for (const PlSql *sql = first; sql; sql = sql->next) {
    Piece *piece = piece_of_text(survey->call, sql, sql->text);
    settle(survey, line);
    type = piece && piece->count ? survey_fragment(survey, piece, 0, line) : NULL;
  }
  return type;
}

static void survey_declarations(const Survey *survey, const PlStatement *block) {
  for (const PlDeclaration *at = block->declarations; at; at = at->next) {
    survey_sql(survey, at->initial, at->line);
    variable_declare(survey->call, at, block->label);
    settle(survey, at->line);
  }
}

/* Gives records the types that they would have after the statement. */
static void survey_targets(const Survey *survey, const PlStatement *statement, const PgType *row) {
  Activation *call = survey->call;
  const PgType *first = row && row->labels->length ? row->fields[0] : NULL;
  if (statement->kind == PL_COUNT || (statement->kind == PL_FOR && !statement->sql))
    variable_add(call, statement->targets->names[0], statement->label,
                 (Typed){statement->kind == PL_COUNT ? pgtype(PG_INT4) : NULL, NULL});
  if (statement->kind == PL_CASE && first)
    variable_add(call, PL_CASE_VARIABLE, NULL, (Typed){first, NULL});
  if (!statement->targets || !first || statement->is_dynamic || statement->path) return;
  const PgType *type = statement->kind == PL_ASSIGN    ? first
                       : statement->kind == PL_FOREACH ? first->element
                                                       : row;
  const char *field = NULL;
  Variable *variable = variable_of_target(call, statement->targets, &field);
  if (variable && variable->is_record && !field && type && type->kind == PG_RECORD)
    variable->type = type;
  settle(survey, statement->line);
}

static void survey_statement(const Survey *survey, const PlStatement *statement) {
  Activation *call = survey->call;
  guint in_sight = call->variables->len;
  if (statement->kind == PL_UNSUPPORTED) CALL_REFUSE(call, "%s", statement->word);
  if (statement->kind == PL_COMMIT) CALL_REFUSE(call, COMMIT_FEATURE);
  settle(survey, statement->line);
  survey_declarations(survey, statement);
  survey_sql(survey, statement->arguments, statement->line);
  survey_targets(survey, statement, survey_sql(survey, statement->sql, statement->line));
  survey_statements(survey, statement->body);
  if (statement->kind == PL_BLOCK) {
    variable_add(call, "sqlstate", NULL, (Typed){pgtype(PG_TEXT), NULL});
    variable_add(call, "sqlerrm", NULL, (Typed){pgtype(PG_TEXT), NULL});
  }
  for (const PlClause *clause = statement->clauses; clause; clause = clause->next) {
    survey_sql(survey, clause->sql, statement->line);
    survey_statements(survey, clause->body);
  }
  g_array_set_size(call->variables, in_sight);
}

static void survey_statements(const Survey *survey, const PlStatement *first) {
  for (const PlStatement *at = first; at; at = at->next) survey_statement(survey, at);
}

/* Text stands for a polymorphic type. */
static void add_parameters(Activation *call) {
  const PgFunction *function = call->function;
  const PgType **types = g_newa(const PgType *, function->parameter_count + 1);
  size_t count = 0;
  for (size_t i = 0; i < function->parameter_count; i++) {
    if (function->parameters[i].is_input)
      types[count++] = declared_type_resolve(call->exec->pool, call->exec->names.catalog,
                                             function->parameters[i].type, pgtype(PG_TEXT));
  }
  activation_add_parameters(call, types, g_newa0(Datum, count + 1));
}

static void survey_function(Survey survey, PgExec *exec, const PgFunction *function,
                            const TriggerCall *trigger) {
  if (!function || function->object.refusal) return;
  g_auto(Activation) call = {0};
  activation_open(survey.call = &call, exec, function, function->object.name);
  if (trigger)
    trigger_add_variables(&call, trigger);
  else
    add_parameters(&call);
  SavedSetting *saved = g_newa(SavedSetting, function->setting_count + 1);
  size_t count = activation_override_settings(&call, saved);
  settle(&survey, 1);
  const PlProgram *program =
      function->is_plpgsql ? activation_program(&call, function, function->source) : NULL;
  Piece *body = function->is_plpgsql ? NULL : sql_function_body(&call);
  settle(&survey, 1);
  for (size_t i = 0; body && i < body->count; i++)
    survey_fragment(&survey, body, i, body->script.text ? script_line(&body->script, i) : 1);
  if (program) {
    call.conflict = program->conflict;
    variable_add(&call, "found", call.name, (Typed){pgtype(PG_BOOL), NULL});
    survey_statements(&survey, program->block);
  }
  activation_restore_settings(&call, saved, count);
}

void interpreter_survey(Interpreter *interpreter, PgStep *step, FunctionRefusalVisitor *visit,
                        void *context) {
  PgExec exec;
  exec_open(&exec, interpreter->executor, step);
  const Catalog *catalog = exec.names.catalog;
  const Survey survey = {NULL, visit, context};
  g_autoptr(GPtrArray) functions = catalog_list_new(catalog, OBJECT_FUNCTION);
  for (guint i = 0; i < functions->len; i++) {
    const PgFunction *function = functions->pdata[i];
    if (function->result.pseudo != PSEUDO_TRIGGER) survey_function(survey, &exec, function, NULL);
  }
  g_autoptr(GPtrArray) tables = catalog_list_new(catalog, OBJECT_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    for (size_t j = 0; j < table->trigger_count; j++) {
      const PgTrigger *trigger = &table->triggers[j];
      if (trigger->function)
        survey_function(survey, &exec, catalog_get(catalog, trigger->function),
                        &(TriggerCall){table, trigger, .event = TRIGGER_UPDATE});
    }
  }
  exec_close(&exec);
}
