/* CREATE, ALTER and DROP of functions and procedures. A body is translated only when it runs. */
#include "sim/stores/postgres/ddl/code.h"

#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/sql/plpgsql.h"

#define MODE(mode) PG_QUERY__FUNCTION_PARAMETER_MODE__FUNC_PARAM_##mode

/* Signatures ----------------------------------------------------------------------------------- */

static const PgType *column_type_of(Ddl *ddl, const PgQuery__TypeName *name) {
  const Table *table =
      object_find(ddl, OBJECT_TABLE, name_of_parts(name->names, name->n_names - 1), false);
  const char *column = node_text(name->names[name->n_names - 1]);
  int slot = table ? table_require_column(table, column, &ddl->exec->error) : NO_SLOT;
  return slot == NO_SLOT ? NULL : table->columns[slot].type;
}

static PseudoType pseudo_type_of(const char *word) {
  static const struct {
    const char *word;
    PseudoType pseudo;
  } WORDS[] = {{"anyelement", PSEUDO_ELEMENT},   {"anynonarray", PSEUDO_ELEMENT},
               {"anyenum", PSEUDO_ELEMENT},      {"anycompatible", PSEUDO_ELEMENT},
               {"anyarray", PSEUDO_ARRAY},       {"anycompatiblearray", PSEUDO_ARRAY},
               {"record", PSEUDO_RECORD},        {"trigger", PSEUDO_TRIGGER},
               {"event_trigger", PSEUDO_TRIGGER}};
  for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
    if (g_strcmp0(WORDS[i].word, word) == 0) return WORDS[i].pseudo;
  }
  return PSEUDO_NONE;
}

/* A type that riffle lacks becomes opaque, and `*refusal` says why the function cannot run. */
static DeclaredType declare_type(Ddl *ddl, const PgQuery__TypeName *written, const char **refusal) {
  PgQuery__TypeName name = *written;
  name.setof = false;
  const char *word = name_of_parts(name.names, name.n_names).name;
  PseudoType pseudo = name.pct_type || name.n_array_bounds ? PSEUDO_NONE : pseudo_type_of(word);
  if (pseudo || ddl_failed(ddl)) return (DeclaredType){pseudo, pseudo ? NULL : pgtype(PG_VOID)};
  if (g_strcmp0(word, "void") == 0) return (DeclaredType){PSEUDO_NONE, pgtype(PG_VOID)};
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, NULL);
  const PgType *type =
      name.pct_type ? column_type_of(ddl, &name) : pgexpr_type(&trial.scope->base, &name);
  PgError *error = &ddl->exec->error;
  if (error->refused) {
    *refusal = ddl_keep(ddl, error->message);
    *error = (PgError){0};
  }
  if (!type) type = pgtype_opaque(ddl->pool, riffle_string(ddl->pool, word));
  /* A signature keeps no modifiers. */
  return (DeclaredType){PSEUDO_NONE, pgtype_has_domain(type) ? type : pgtype_base(ddl->pool, type)};
}

static void declare_parameters(Ddl *ddl, PgFunction *function, Node *const *nodes, size_t count) {
  FunctionParameter *parameters = DDL_NEW(ddl, FunctionParameter, count);
  for (size_t i = 0; i < count; i++) {
    const PgQuery__FunctionParameter *node = nodes[i]->function_parameter;
    function->returns_table |= node->mode == MODE(TABLE);
    bool only_output = node->mode == MODE(OUT) || node->mode == MODE(TABLE);
    parameters[i] = (FunctionParameter){
        .name = *node->name ? ddl_keep(ddl, node->name) : NULL,
        .type = declare_type(ddl, node->arg_type, &function->object.refusal),
        .is_input = !only_output,
        .is_output = only_output || node->mode == MODE(INOUT),
        .is_variadic = node->mode == MODE(VARIADIC),
        .fallback = node->defexpr ? stored_new(ddl, NULL, node->defexpr) : NULL};
    const DeclaredType *type = &parameters[i].type;
    bool is_array = type->pseudo == PSEUDO_ARRAY || (type->type && type->type->kind == PG_ARRAY);
    if (parameters[i].is_variadic && !is_array && !function->object.refusal)
      DDL_RAISE(ddl, "42P13", "VARIADIC parameter must be an array");
    if (type->pseudo == PSEUDO_TRIGGER)
      DDL_RAISE(ddl, "0A000", "functions cannot accept type trigger");
  }
  function->parameters = parameters;
  function->parameter_count = count;
  if (count > FORMULA_MAX_ARGS)
    function->object.refusal =
        "a function of more than 100 parameters and columns is not supported";
}

static const PgFunction *find_like(Ddl *ddl, QualifiedName name, const PgFunction *like) {
  g_autoptr(GPtrArray) named = functions_named_new(ddl->pool, ddl->exec->names, name);
  for (guint i = 0; i < named->len; i++) {
    if (functions_share_signature(named->pdata[i], like)) return named->pdata[i];
  }
  return NULL;
}

const PgFunction *function_find(Ddl *ddl, const PgQuery__ObjectWithArgs *written, bool missing_ok) {
  QualifiedName name = name_of_parts(written->objname, written->n_objname);
  g_autoptr(GPtrArray) named = functions_named_new(ddl->pool, ddl->exec->names, name);
  const PgFunction *found = named->len ? named->pdata[0] : NULL;
  if (written->args_unspecified && named->len > 1 &&
      !functions_share_signature(found, named->pdata[1]))
    return DDL_RAISE(ddl, "42725", "function name \"%s\" is not unique", name.name);
  if (found && !written->args_unspecified) {
    PgFunction like = {0};
    declare_parameters(ddl, &like, written->objfuncargs, written->n_objfuncargs);
    found = find_like(ddl, name, &like);
  }
  if (!found && !missing_ok) DDL_RAISE(ddl, "42883", "function %s does not exist", name.name);
  return found;
}

/* Definitions ---------------------------------------------------------------------------------- */

static void add_setting(Ddl *ddl, PgFunction *function, const Node *node) {
  const PgQuery__VariableSetStmt *set = node_copy(pool_arena(ddl->pool), node)->variable_set_stmt;
  bool resets_all = set->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_RESET_ALL;
  const PgQuery__VariableSetStmt **kept =
      DDL_NEW(ddl, const PgQuery__VariableSetStmt *, function->setting_count + 1);
  size_t count = 0;
  for (size_t i = 0; !resets_all && i < function->setting_count; i++) {
    if (!g_str_equal(function->settings[i]->name, set->name)) kept[count++] = function->settings[i];
  }
  if (set->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_CURRENT) {
    const riffle_value *now = EXEC_EFFECT(ddl->exec, effect_current_setting,
                                          .subject = riffle_string(ddl->pool, set->name));
    PgQuery__VariableSetStmt *fixed = (PgQuery__VariableSetStmt *)set;
    fixed->args = DDL_NEW(ddl, Node *, 1);
    fixed->args[fixed->n_args++] = node_of_text(pool_arena(ddl->pool), riffle_as_string(now, ""));
  }
  if (set->n_args) kept[count++] = set;
  function->settings = kept;
  function->setting_count = count;
}

static void set_language(Ddl *ddl, PgFunction *function, const char *language) {
  function->is_plpgsql = g_ascii_strcasecmp(language, "plpgsql") == 0;
  if (!function->is_plpgsql && g_ascii_strcasecmp(language, "sql") != 0)
    function->object.refusal =
        riffle_format(ddl->pool, "the function %s, in the language %s, is not supported",
                      function->object.name, language)
            ->text;
}

/* Those that are left out, such as COST and PARALLEL, change no outcome. */
static void apply_options(Ddl *ddl, PgFunction *function, Node *const *options, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *name = options[i]->def_elem->defname;
    const Node *value = options[i]->def_elem->arg;
    if (g_str_equal(name, "as")) function->source = ddl_keep(ddl, node_text(value->list->items[0]));
    if (g_str_equal(name, "language")) set_language(ddl, function, node_text(value));
    if (g_str_equal(name, "strict")) function->is_strict = value->boolean->boolval;
    if (g_str_equal(name, "security")) function->is_definer = value->boolean->boolval;
    if (g_str_equal(name, "set")) add_setting(ddl, function, value);
    if (g_str_equal(name, "volatility"))
      function->volatility = *node_text(value) == 'v'   ? VOLATILITY_VOLATILE
                             : *node_text(value) == 's' ? VOLATILITY_STABLE
                                                        : VOLATILITY_IMMUTABLE;
  }
}

static void check_syntax(Ddl *ddl, const PgFunction *function) {
  const riffle_value *checks =
      EXEC_EFFECT(ddl->exec, effect_current_setting,
                  .subject = riffle_string(ddl->pool, "check_function_bodies"));
  if (ddl_failed(ddl) || settings_is_off(checks->text)) return;
  PgError error = {0};
  int line = 0;
  if (plpgsql_parse(ddl->scratch, function->source, &line, &error) || error.refused) return;
  DDL_RAISE(ddl, error.code, "%s, at line %d of the function %s", error.message, line,
            function->object.name);
}

static bool has_same_result(Ddl *ddl, const PgFunction *a, const PgFunction *b) {
  const PgType *element = pgtype(PG_UNKNOWN);
  return a->returns_set == b->returns_set &&
         function_result_type(ddl->pool, ddl_catalog(ddl), a, element) ==
             function_result_type(ddl->pool, ddl_catalog(ddl), b, element);
}

static void install(Ddl *ddl, PgFunction *function, QualifiedName name, bool replaces) {
  const char *refusal = function->object.refusal;
  if (!name.schema) name.schema = names_current_schema(ddl->pool, ddl->exec->names);
  const PgFunction *old = find_like(ddl, name, function);
  if (old && !replaces)
    DDL_RAISE(ddl, "42723", "function \"%s\" already exists with same argument types", name.name);
  else if (old && old->is_procedure != function->is_procedure)
    DDL_RAISE(ddl, "42809", "cannot change routine kind");
  else if (old && !has_same_result(ddl, old, function))
    DDL_RAISE(ddl, "42P13", "cannot change return type of existing function");
  if (old) function->object = old->object;
  if (ddl_failed(ddl) ||
      (!old && !object_begin(ddl, &function->object, OBJECT_FUNCTION, name, false)))
    return;
  function->object.refusal = refusal;
  ddl_put(ddl, &function->object);
}

void function_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateFunctionStmt *create = statement->create_function_stmt;
  QualifiedName name = name_of_parts(create->funcname, create->n_funcname);
  PgFunction *function = DDL_NEW(ddl, PgFunction, 1);
  function->object.name = name.name;
  function->is_procedure = create->is_procedure;
  declare_parameters(ddl, function, create->parameters, create->n_parameters);
  function->result = (DeclaredType){PSEUDO_NONE, pgtype(PG_VOID)};
  function->returns_set = create->return_type && create->return_type->setof;
  if (create->return_type)
    function->result = declare_type(ddl, create->return_type, &function->object.refusal);
  else if (!create->is_procedure && function_output_count(function) == 0)
    DDL_RAISE(ddl, "42P13", "function result type must be specified");
  apply_options(ddl, function, create->options, create->n_options);
  if (create->sql_body) function->body = stored_new(ddl, NULL, create->sql_body);
  if (!function->source == !function->body || (function->body && function->is_plpgsql))
    DDL_RAISE(ddl, "42P13", "a function needs one body, and in PL/pgSQL a quoted one");
  if (function->is_plpgsql && !ddl_failed(ddl)) check_syntax(ddl, function);
  if (!ddl_failed(ddl)) install(ddl, function, name, create->replace);
}

void function_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterFunctionStmt *alter = statement->alter_function_stmt;
  const PgFunction *function = function_find(ddl, alter->func, false);
  if (function)
    apply_options(ddl, object_edit(ddl, &function->object), alter->actions, alter->n_actions);
}

void function_move(Ddl *ddl, const PgFunction *function, const char *schema, const char *name) {
  if (find_like(ddl, (QualifiedName){schema, name}, function)) {
    DDL_RAISE(ddl, "42723", "function %s already exists in schema \"%s\"", name, schema);
    return;
  }
  Object *moved = object_edit(ddl, &function->object);
  moved->schema = ddl_keep(ddl, schema);
  moved->name = ddl_keep(ddl, name);
  ddl_put(ddl, moved);
}

static bool is_gone(Ddl *ddl, DeclaredType declared) {
  return declared.type && !catalog_current_type(ddl->pool, ddl_catalog(ddl), declared.type);
}

bool function_dangles(Ddl *ddl, const PgFunction *function) {
  for (size_t i = 0; i < function->parameter_count; i++) {
    if (is_gone(ddl, function->parameters[i].type)) return true;
  }
  return is_gone(ddl, function->result);
}
