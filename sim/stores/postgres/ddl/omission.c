/*
 * Definitions of which the catalog keeps only a note: extensions, aggregates, operators, casts,
 * event triggers and the settings of a database.
 */
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/ddl/private.h"
#include "sim/stores/postgres/engine/settings.h"

#include <string.h>

static void replace_catalog(Ddl *ddl, Catalog next) {
  ddl_set_catalog(ddl, pool_blob(ddl->pool, &next, sizeof next));
}

/* A NULL omission removes the note. */
static void omit(Ddl *ddl, const char *key, const char *feature, const Omission *omission) {
  Catalog next = *ddl_catalog(ddl);
  next.omissions = grid_put(ddl->pool, next.omissions, riffle_string(ddl->pool, key),
                            riffle_string(ddl->pool, feature),
                            omission ? pool_blob(ddl->pool, omission, sizeof *omission) : NULL);
  replace_catalog(ddl, next);
}

/* Extensions ----------------------------------------------------------------------------------- */

/* The schema that an extension makes for its tables and functions, or NULL. */
static const char *own_schema(const char *extension) {
  static const char *const SCHEMAS[][2] = {{"pg_cron", "cron"},
                                           {"pg_net", "net"},
                                           {"supabase_vault", "vault"},
                                           {"pgsodium", "pgsodium"},
                                           {"pg_graphql", "graphql"},
                                           {"pgmq", "pgmq"},
                                           {"postgis_topology", "topology"},
                                           {"postgis_tiger_geocoder", "tiger"},
                                           {"timescaledb", "timescaledb_information"}};
  for (size_t i = 0; i < G_N_ELEMENTS(SCHEMAS); i++) {
    if (g_str_equal(SCHEMAS[i][0], extension)) return SCHEMAS[i][1];
  }
  return NULL;
}

/* An extension does nothing until one of its types or functions is used, which is then refused. */
void extension_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateExtensionStmt *create = statement->create_extension_stmt;
  const riffle_value *name = riffle_string(ddl->pool, create->extname);
  if (tree_get(ddl_catalog(ddl)->extensions, name)) {
    if (!create->if_not_exists)
      DDL_RAISE(ddl, "42710", "extension \"%s\" already exists", name->text);
    return;
  }
  const char *schema = own_schema(name->text);
  if (schema) {
    Object *made = DDL_NEW(ddl, Object, 1);
    const Object *old = object_find(ddl, OBJECT_SCHEMA, (QualifiedName){NULL, schema}, true);
    if (old)
      *made = *old;
    else
      object_begin(ddl, made, OBJECT_SCHEMA, (QualifiedName){NULL, schema}, false);
    DDL_REFUSE(ddl, "the extension %s", name->text);
    object_take_refusal(ddl, made);
    ddl_put(ddl, made);
  }
  for (size_t i = 0; i < create->n_options; i++) {
    const PgQuery__DefElem *option = create->options[i]->def_elem;
    if (g_str_equal(option->defname, "schema")) schema = node_text(option->arg);
  }
  Catalog next = *ddl_catalog(ddl);
  next.extensions = tree_put(ddl->pool, next.extensions, name,
                             riffle_string(ddl->pool, schema ? schema : "public"));
  replace_catalog(ddl, next);
}

static void extensions_drop(Ddl *ddl, const PgQuery__DropStmt *drop) {
  Catalog next = *ddl_catalog(ddl);
  for (size_t i = 0; i < drop->n_objects; i++) {
    const riffle_value *name = riffle_string(ddl->pool, node_text(drop->objects[i]));
    if (cascades(drop->behavior) && tree_get(next.extensions, name))
      DDL_REFUSE(ddl, "dropping an extension with CASCADE");
    next.extensions = tree_put(ddl->pool, next.extensions, name, NULL);
  }
  replace_catalog(ddl, next);
}

/* Aggregates, operators and casts -------------------------------------------------------------- */

/* Adds an argument, and its name to the feature's. One that riffle cannot tell stands for any. */
static void add_argument(Ddl *ddl, Omission *omission, GString *feature,
                         const PgQuery__TypeName *name) {
  const PgType *type = type_resolve(ddl, name);
  ddl_take_refusal(ddl);
  g_string_append_printf(feature, "%s%s", omission->count ? ", " : "",
                         type ? pgtype_name(ddl->pool, type)
                              : name_of_parts(name->names, name->n_names).name);
  if (omission->count < MAX_KEY_COLUMNS)
    omission->types[omission->count++] = type ? pgtype_base(ddl->pool, type) : NULL;
}

static void define_routine(Ddl *ddl, const PgQuery__DefineStmt *define, const char *noun) {
  static const char *const OPERANDS[] = {"leftarg", "rightarg", "basetype"};
  const char *name = name_of_parts(define->defnames, define->n_defnames).name;
  Omission omission = {0};
  g_autoptr(GString) feature = g_string_new(NULL);
  g_string_printf(feature, "the %s %s(", noun, name);
  const PgQuery__List *parameters =
      define->n_args && NODE_IS(define->args[0], LIST) ? define->args[0]->list : NULL;
  for (size_t i = 0; parameters && i < parameters->n_items; i++)
    add_argument(ddl, &omission, feature, parameters->items[i]->function_parameter->arg_type);
  for (size_t operand = 0; operand < G_N_ELEMENTS(OPERANDS); operand++) {
    for (size_t i = 0; i < define->n_definition; i++) {
      const PgQuery__DefElem *option = define->definition[i]->def_elem;
      if (g_str_equal(option->defname, OPERANDS[operand]) && NODE_IS(option->arg, TYPE_NAME))
        add_argument(ddl, &omission, feature, option->arg->type_name);
    }
  }
  omit(ddl, name, g_string_append_c(feature, ')')->str, &omission);
}

/* Collations and the parts of text search are refused by name where they are used. */
void object_define(Ddl *ddl, const Node *statement) {
  const PgQuery__DefineStmt *define = statement->define_stmt;
  Object type;
  if (define->kind == OBJECT_TYPE(AGGREGATE)) define_routine(ddl, define, "aggregate");
  if (define->kind == OBJECT_TYPE(OPERATOR)) define_routine(ddl, define, "operator");
  if (define->kind == OBJECT_TYPE(TYPE) &&
      object_begin(ddl, &type, OBJECT_BASE_TYPE,
                   name_of_parts(define->defnames, define->n_defnames), true))
    base_type_install(ddl, &type, NULL);
}

static void note_cast(Ddl *ddl, const PgQuery__TypeName *from, const PgQuery__TypeName *to,
                      bool exists) {
  Omission omission = {0};
  g_autoptr(GString) feature = g_string_new("the cast (");
  add_argument(ddl, &omission, feature, from);
  add_argument(ddl, &omission, feature, to);
  /* A type that riffle lacks is refused in any case. */
  if (omission.types[0] && omission.types[1])
    omit(ddl, OMITTED_CAST, g_string_append_c(feature, ')')->str, exists ? &omission : NULL);
}

void cast_create(Ddl *ddl, const Node *statement) {
  note_cast(ddl, statement->create_cast_stmt->sourcetype, statement->create_cast_stmt->targettype,
            true);
}

/* Event triggers ------------------------------------------------------------------------------- */

static const char *event_trigger_feature(Ddl *ddl, const char *name) {
  return arena_format(ddl->scratch, "a change of the schema under the event trigger %s", name);
}

void event_trigger_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateEventTrigStmt *create = statement->create_event_trig_stmt;
  const PgQuery__List *tags =
      create->n_whenclause ? create->whenclause[0]->def_elem->arg->list : NULL;
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (size_t i = 0; tags && i < tags->n_items; i++)
    datum_append(names, riffle_string(ddl->pool, node_text(tags->items[i])));
  omit(ddl, OMITTED_EVENT_TRIGGER, event_trigger_feature(ddl, create->trigname),
       &(Omission){.event = ddl_keep(ddl, create->eventname),
                   .tags = datum_list(ddl->pool, names, &ddl->exec->error)});
}

/* One that is enabled again is taken to fire for every command. */
void event_trigger_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterEventTrigStmt *alter = statement->alter_event_trig_stmt;
  Omission omission = {.event = "", .tags = riffle_list(ddl->pool, NULL, 0)};
  omit(ddl, OMITTED_EVENT_TRIGGER, event_trigger_feature(ddl, alter->trigname),
       *alter->tgenabled == 'D' ? NULL : &omission);
}

typedef struct Firing {
  Ddl *ddl;
  const char *command;
} Firing;

/* A command's name may stand for several tags, so this errs towards firing. */
static bool has_tag(const riffle_value *tags, const char *command) {
  bool is_general = !strchr(command, ' ') || strstr(command, "...") || strstr(command, " or ");
  size_t verb = strcspn(command, " ");
  for (size_t i = 0; i < tags->length; i++) {
    if (g_ascii_strncasecmp(tags->items[i]->text, command, is_general ? verb : strlen(command)) ==
        0)
      return true;
  }
  return tags->length == 0;
}

static bool stays_silent(void *context, const riffle_value *feature, const void *entry) {
  const Firing *firing = context;
  const Omission *trigger = entry;
  bool alters = g_str_has_prefix(firing->command, "ALTER T");
  if (g_str_equal(trigger->event, "sql_drop") && !alters &&
      !g_str_has_prefix(firing->command, "DROP"))
    return true;
  if (g_str_equal(trigger->event, "table_rewrite") && !alters) return true;
  return !has_tag(trigger->tags, firing->command) || DDL_REFUSE(firing->ddl, "%s", feature->text);
}

static bool is_about_event_trigger(const Node *statement) {
  PgQuery__ObjectType type = OBJECT_TYPE(EVENT_TRIGGER);
  return (NODE_IS(statement, DROP_STMT) && statement->drop_stmt->remove_type == type) ||
         (NODE_IS(statement, ALTER_OWNER_STMT) &&
          statement->alter_owner_stmt->object_type == type) ||
         (NODE_IS(statement, COMMENT_STMT) && statement->comment_stmt->objtype == type);
}

bool require_no_event_trigger(Ddl *ddl, const Node *statement, const char *command) {
  const Tree *triggers =
      tree_get(ddl_catalog(ddl)->omissions, riffle_string(ddl->pool, OMITTED_EVENT_TRIGGER));
  if (!triggers || is_about_event_trigger(statement) ||
      g_regex_match_simple("EVENT TRIGGER|ROLE|DATABASE|TRUNCATE", command, 0, 0))
    return true;
  return tree_each(triggers, NULL, stays_silent, &(Firing){ddl, command});
}

/* Settings ------------------------------------------------------------------------------------- */

static bool is_for_connections(const PgQuery__RoleSpec *role) {
  return !role || role->roletype != PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_CSTRING ||
         g_str_equal(role->rolename, SUPERUSER_NAME);
}

/* The setup's own connection tries the value, and is then put back as it was. */
void database_set(Ddl *ddl, const Node *statement) {
  bool of_role = NODE_IS(statement, ALTER_ROLE_SET_STMT);
  if (of_role && !is_for_connections(statement->alter_role_set_stmt->role)) return;
  const PgQuery__VariableSetStmt *set = of_role ? statement->alter_role_set_stmt->setstmt
                                                : statement->alter_database_set_stmt->setstmt;
  PgStep *step = ddl->exec->step;
  Session before = step->self;
  step->self.transaction.work.settings = NULL;
  if (set->kind != PG_QUERY__VARIABLE_SET_KIND__VAR_RESET_ALL)
    settings_set_written(step, set->name, set->args, set->n_args, false);
  g_autofree char *folded = g_ascii_strdown(set->name, -1);
  const riffle_value *name = riffle_string(ddl->pool, folded);
  const riffle_value *value =
      set->n_args ? tree_get(step->self.transaction.work.settings, name) : NULL;
  step->self = before;
  if (step->halt != HALT_NONE) ddl->exec->error = step->error;
  bool lacking = ddl_take_refusal(ddl);
  omit(ddl, OMITTED_SETTING,
       arena_format(ddl->scratch, "this value of %s for every connection", folded),
       lacking ? &(Omission){0} : NULL);
  Catalog next = *ddl_catalog(ddl);
  next.settings = *folded ? tree_put(ddl->pool, next.settings, name, value) : NULL;
  replace_catalog(ddl, next);
}

/* Dropping ------------------------------------------------------------------------------------- */

bool omitted_drop(Ddl *ddl, const PgQuery__DropStmt *drop) {
  ObjectKind kind = OBJECT_TABLE;
  if (object_kind_of(drop->remove_type, &kind)) return false;
  const PgQuery__List *parts = NODE_IS(drop->objects[0], LIST) ? drop->objects[0]->list : NULL;
  if (drop->remove_type == OBJECT_TYPE(EXTENSION)) {
    extensions_drop(ddl, drop);
  } else if (drop->remove_type == OBJECT_TYPE(EVENT_TRIGGER)) {
    for (size_t i = 0; i < drop->n_objects; i++)
      omit(ddl, OMITTED_EVENT_TRIGGER, event_trigger_feature(ddl, node_text(drop->objects[i])),
           NULL);
  } else if (parts && drop->remove_type == OBJECT_TYPE(CAST)) {
    note_cast(ddl, parts->items[0]->type_name, parts->items[1]->type_name, false);
  } else if (parts && drop->remove_type == OBJECT_TYPE(RULE)) {
    const Object *table =
        relation_find(ddl, name_of_parts(parts->items, parts->n_items - 1), drop->missing_ok);
    if (table && table->kind == OBJECT_TABLE)
      table_forget_refusal(ddl, table->oid, node_text(parts->items[parts->n_items - 1]), true);
  }
  return true;
}
