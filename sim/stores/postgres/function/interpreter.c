#include "sim/stores/postgres/function/private.h"

#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/engine/settings.h"

enum { MAX_SHOWN_CHARACTERS = 160 };

/* Activations ---------------------------------------------------------------------------------- */

void activation_open(Activation *call, PgExec *exec, const PgFunction *function, const char *name) {
  *call = (Activation){.exec = exec,
                       .interpreter = (Interpreter *)exec->executor->language,
                       .name = name,
                       .is_read_only = function && function->volatility != VOLATILITY_VOLATILE,
                       .variables = g_array_new(false, false, sizeof(Variable)),
                       .conflict = CONFLICT_USE_COLUMN,
                       .function = function};
  /* A setup may load many rows through a trigger. Deferred ones can go on deferring each other. */
  if (exec->depth == 0 && exec->step->alone && exec->step->self.call.stage != STAGE_DEFERRED)
    exec->executor->work = 0;
  if (++exec->depth > MAX_CALL_DEPTH)
    CALL_REFUSE(call, "a recursion that may be endless (more than %d calls deep)", MAX_CALL_DEPTH);
  if (function && function->object.refusal && !call_failed(call)) {
    CALL_RAISE(call, "0A000", "%s", function->object.refusal);
    exec->error.refused = true;
  }
}

void activation_close(Activation *call) {
  if (!call->exec) return;
  call->exec->depth--;
  g_array_unref(call->variables);
  g_clear_pointer(&call->rows, g_ptr_array_unref);
  g_clear_pointer(&call->cursors, g_hash_table_unref);
}

bool activation_spend(Activation *call, size_t work) {
  PgExec *exec = call->exec;
  exec->executor->work += work;
  if (exec->executor->work > (exec->step->alone ? MAX_SETUP_WORK : MAX_ACTOR_WORK))
    CALL_REFUSE(call,
                "a loop or a recursion that may be endless (more than %d steps in one statement)",
                exec->step->alone ? MAX_SETUP_WORK : MAX_ACTOR_WORK);
  return !call_failed(call);
}

const riffle_value *activation_place(Activation *call, const void *key, int line,
                                     const char *text) {
  const riffle_value *place = g_hash_table_lookup(call->interpreter->places, key);
  if (place) return place;
  g_autoptr(GString) shown = g_string_new(NULL);
  for (size_t count = 0; *text && count < MAX_SHOWN_CHARACTERS; text = g_utf8_next_char(text)) {
    bool is_space = g_ascii_isspace(*text);
    if (is_space && (shown->len == 0 || g_ascii_isspace(text[1]) || !text[1])) continue;
    g_string_append_unichar(shown, is_space ? ' ' : g_utf8_get_char(text));
    count++;
  }
  if (*text) g_string_append(shown, "...");
  riffle_pool *pool = call->exec->pool;
  place = RIFFLE_LIST_OF(pool, riffle_string(pool, call->name), riffle_integer(pool, line),
                         riffle_string(pool, shown->str));
  g_hash_table_insert(call->interpreter->places, (void *)key, (void *)place);
  return place;
}

const PlProgram *activation_program(Activation *call, const void *key, const char *source) {
  Interpreter *interpreter = call->interpreter;
  const PlProgram *program = g_hash_table_lookup(interpreter->programs, key);
  if (program || call_failed(call)) return program;
  int line = 0;
  program = plpgsql_parse(interpreter->arena, source, &line, &call->exec->error);
  if (program)
    g_hash_table_insert(interpreter->programs, (void *)key, (void *)program);
  else
    call->exec->error.place = activation_place(call, key, line, "");
  return program;
}

static const PgType *element_of(const PgFunction *function, const PgType *const *types) {
  for (size_t i = 0, input = 0; i < function->parameter_count; i++) {
    const FunctionParameter *parameter = &function->parameters[i];
    if (!parameter->is_input) continue;
    if (parameter->type.pseudo == PSEUDO_ELEMENT) return types[input];
    if (parameter->type.pseudo == PSEUDO_ARRAY) return types[input]->element;
    input++;
  }
  return NULL;
}

/* In PL/pgSQL the outputs are variables too, and have numbers. */
void activation_add_parameters(Activation *call, const PgType *const *types, const Datum *values) {
  const PgFunction *function = call->function;
  const PgType *element = element_of(function, types);
  for (size_t i = 0, input = 0; i < function->parameter_count; i++) {
    const FunctionParameter *parameter = &function->parameters[i];
    Typed initial = {declared_type_resolve(call->exec->pool, call->exec->names.catalog,
                                           parameter->type, element),
                     NULL};
    if (parameter->is_input) initial = (Typed){types[input], values[input]};
    input += parameter->is_input;
    if (parameter->is_input || function->is_plpgsql)
      variable_add(call, parameter->name, function->object.name, initial);
  }
  call->numbered = call->variables->len;
}

static SavedSetting override(PgExec *exec, const riffle_value *name, const riffle_value *value) {
  return (SavedSetting){
      name, EXEC_EFFECT(exec, effect_override_setting, .subject = name, .value = value)};
}

/* A definer's settings are made with its owner's privileges. */
size_t activation_override_settings(Activation *call, SavedSetting *saved) {
  PgExec *exec = call->exec;
  const PgFunction *function = call->function;
  size_t count = 0;
  if (function->is_definer)
    saved[count++] = override(
        exec, NULL,
        riffle_string(exec->pool, role_name(object_owner(exec->names.catalog, &function->object))));
  for (size_t i = 0; i < function->setting_count; i++) {
    g_autofree char *folded = g_ascii_strdown(function->settings[i]->name, -1);
    const riffle_value *value = settings_written_value(
        exec->pool, folded, function->settings[i]->args, function->settings[i]->n_args);
    /* Elsewhere an empty path is forgiven, for the sake of pg_dump. */
    if (g_str_equal(folded, "search_path") && g_str_equal(value->text, "\"\""))
      value = riffle_string(exec->pool, "pg_catalog");
    saved[count++] = override(exec, riffle_string(exec->pool, folded), value);
  }
  if (count) exec_refresh_names(exec);
  return count;
}

void activation_restore_settings(Activation *call, const SavedSetting *saved, size_t count) {
  for (size_t i = count; i-- > 0;)
    EXEC_EFFECT(call->exec, effect_restore_setting, .subject = saved[i].name,
                .value = saved[i].value);
  if (count) exec_refresh_names(call->exec);
}

void activation_run(Activation *call) {
  const PgFunction *function = call->function;
  SavedSetting *saved = g_newa(SavedSetting, function->setting_count + 1);
  size_t count = activation_override_settings(call, saved);
  const PlProgram *program =
      function->is_plpgsql ? activation_program(call, function, function->source) : NULL;
  if (program) program_run(call, program);
  if (!function->is_plpgsql && !call_failed(call)) sql_function_run(call);
  activation_restore_settings(call, saved, count);
}

/* The language --------------------------------------------------------------------------------- */

static Datum invoke(PgExec *exec, const PgFunction *function, const RoutineCall *routine) {
  g_assert(function);
  if (!role_require(exec->names.catalog, exec->names.role, PRIVILEGE_EXECUTE, &function->object,
                    NO_SLOT, &exec->error))
    return NULL;
  for (size_t i = 0; function->is_strict && i < routine->count; i++) {
    if (!routine->args[i]) return NULL;
  }
  g_auto(Activation) call = {0};
  activation_open(&call, exec, function, function->object.name);
  call.result_type = function->returns_set ? routine->type->element : routine->type;
  call.rows = function->returns_set ? g_ptr_array_new() : NULL;
  activation_add_parameters(&call, routine->types, routine->args);
  if (!call_failed(&call)) activation_run(&call);
  return call.rows && !call_failed(&call) ? datum_list(exec->pool, call.rows, &exec->error)
                                          : call.result;
}

static Datum call_function(const RoutineCall *routine) {
  PgExec *exec = ((PgExecutor *)routine->host)->exec;
  const PgFunction *function =
      catalog_get(exec->names.catalog, riffle_integer(exec->pool, routine->routine->variant));
  if (!function) pgerror_refuse(&exec->error, "calling a function that the statement has dropped");
  Datum result = exec_failed(exec) ? NULL : invoke(exec, function, routine);
  if (exec_failed(exec)) *routine->error = exec->error;
  return exec_failed(exec) ? NULL : result;
}

static void run_block(PgExec *exec, const PgQuery__DoStmt *block) {
  const riffle_value *source = NULL;
  for (size_t i = 0; i < block->n_args; i++) {
    const PgQuery__DefElem *part = block->args[i]->def_elem;
    if (g_str_equal(part->defname, "as"))
      source = riffle_string(exec->pool, node_text(part->arg));
    else if (g_ascii_strcasecmp(node_text(part->arg), "plpgsql") != 0)
      pgerror_refuse(&exec->error, "a DO block in the language %s", node_text(part->arg));
  }
  if (!source) pgerror_raise(&exec->error, "42601", "no inline code specified");
  g_auto(Activation) call = {0};
  activation_open(&call, exec, NULL, "DO");
  call.result_type = pgtype(PG_VOID);
  const PlProgram *program =
      source && !call_failed(&call) ? activation_program(&call, source, source->text) : NULL;
  if (program) program_run(&call, program);
}

Interpreter *interpreter_new(PgExecutor *executor) {
  Interpreter *interpreter = g_new(Interpreter, 1);
  *interpreter = (Interpreter){{call_function, trigger_test, trigger_fire, run_block},
                               executor,
                               arena_new(),
                               g_hash_table_new(NULL, NULL),
                               g_hash_table_new(NULL, NULL),
                               g_hash_table_new(NULL, NULL),
                               g_ptr_array_new()};
  executor->language = &interpreter->language;
  return interpreter;
}

void interpreter_free(Interpreter *interpreter) {
  for (guint i = 0; i < interpreter->fragments->len; i++)
    fragment_forget_plans(interpreter->executor, interpreter->fragments->pdata[i]);
  g_ptr_array_unref(interpreter->fragments);
  g_hash_table_unref(interpreter->programs);
  g_hash_table_unref(interpreter->pieces);
  g_hash_table_unref(interpreter->places);
  arena_free(interpreter->arena);
  g_free(interpreter);
}
