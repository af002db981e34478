#include "sim/stores/postgres/ddl/code.h"

#include "sim/stores/postgres/engine/transaction.h"

typedef struct Command {
  PgQuery__Node__NodeCase kind;
  const char *name;
  Handler *run; /* NULL for one that can change no outcome */
} Command;

static const Command COMMANDS[] = {
    {NODE_KIND(CREATE_STMT), "CREATE TABLE", table_create},
    {NODE_KIND(CREATE_TABLE_AS_STMT), "CREATE TABLE AS", table_create_as},
    {NODE_KIND(SELECT_STMT), "SELECT INTO", table_create_as},
    {NODE_KIND(ALTER_TABLE_STMT), "ALTER TABLE", table_alter},
    {NODE_KIND(TRUNCATE_STMT), "TRUNCATE TABLE", tables_truncate},
    {NODE_KIND(INDEX_STMT), "CREATE INDEX", index_create},
    {NODE_KIND(VIEW_STMT), "CREATE VIEW", view_create},
    {NODE_KIND(CREATE_SEQ_STMT), "CREATE SEQUENCE", sequence_create},
    {NODE_KIND(ALTER_SEQ_STMT), "ALTER SEQUENCE", sequence_alter},
    {NODE_KIND(CREATE_ENUM_STMT), "CREATE TYPE", enum_create},
    {NODE_KIND(COMPOSITE_TYPE_STMT), "CREATE TYPE", composite_create},
    {NODE_KIND(CREATE_RANGE_STMT), "CREATE TYPE", range_create},
    {NODE_KIND(CREATE_DOMAIN_STMT), "CREATE DOMAIN", domain_create},
    {NODE_KIND(ALTER_DOMAIN_STMT), "ALTER DOMAIN", domain_alter},
    {NODE_KIND(ALTER_ENUM_STMT), "ALTER TYPE", enum_alter},
    {NODE_KIND(CREATE_SCHEMA_STMT), "CREATE SCHEMA", schema_create},
    {NODE_KIND(RENAME_STMT), "ALTER ... RENAME", object_rename},
    {NODE_KIND(ALTER_OBJECT_SCHEMA_STMT), "ALTER ... SET SCHEMA", object_set_schema},
    {NODE_KIND(DROP_STMT), "DROP", objects_drop},
    {NODE_KIND(CREATE_EXTENSION_STMT), "CREATE EXTENSION", extension_create},
    {NODE_KIND(COMMENT_STMT), "COMMENT", object_comment},
    {NODE_KIND(ALTER_OWNER_STMT), "ALTER ... OWNER", object_set_owner},
    {NODE_KIND(GRANT_STMT), "GRANT or REVOKE", privileges_grant},
    {NODE_KIND(GRANT_ROLE_STMT), "GRANT or REVOKE", roles_grant},
    {NODE_KIND(ALTER_DEFAULT_PRIVILEGES_STMT), "ALTER DEFAULT PRIVILEGES", privileges_set_default},
    {NODE_KIND(CREATE_ROLE_STMT), "CREATE ROLE", role_create},
    {NODE_KIND(ALTER_ROLE_STMT), "ALTER ROLE", role_alter},
    {NODE_KIND(DROP_ROLE_STMT), "DROP ROLE", roles_drop},
    {NODE_KIND(REASSIGN_OWNED_STMT), "REASSIGN OWNED", owned_reassign},
    {NODE_KIND(DROP_OWNED_STMT), "DROP OWNED", owned_drop},
    {NODE_KIND(CREATE_FUNCTION_STMT), "CREATE FUNCTION", function_create},
    {NODE_KIND(ALTER_FUNCTION_STMT), "ALTER FUNCTION", function_alter},
    {NODE_KIND(CREATE_TRIG_STMT), "CREATE TRIGGER", trigger_create},
    {NODE_KIND(CREATE_POLICY_STMT), "CREATE POLICY", policy_create},
    {NODE_KIND(ALTER_POLICY_STMT), "ALTER POLICY", policy_alter},
    {NODE_KIND(RULE_STMT), "CREATE RULE", rule_create},
    {NODE_KIND(CREATE_FOREIGN_TABLE_STMT), "CREATE FOREIGN TABLE", foreign_table_create},
    {NODE_KIND(DEFINE_STMT), "CREATE ...", object_define},
    {NODE_KIND(CREATE_CAST_STMT), "CREATE CAST", cast_create},
    {NODE_KIND(CREATE_EVENT_TRIG_STMT), "CREATE EVENT TRIGGER", event_trigger_create},
    {NODE_KIND(ALTER_EVENT_TRIG_STMT), "ALTER EVENT TRIGGER", event_trigger_alter},
    {NODE_KIND(ALTER_DATABASE_SET_STMT), "ALTER DATABASE", database_set},
    {NODE_KIND(ALTER_ROLE_SET_STMT), "ALTER ROLE", database_set},
    {NODE_KIND(CREATE_PUBLICATION_STMT), "CREATE PUBLICATION", NULL},
    {NODE_KIND(ALTER_PUBLICATION_STMT), "ALTER PUBLICATION", NULL},
    {NODE_KIND(CREATE_FDW_STMT), "CREATE FOREIGN DATA WRAPPER", NULL},
    {NODE_KIND(ALTER_FDW_STMT), "ALTER FOREIGN DATA WRAPPER", NULL},
    {NODE_KIND(CREATE_FOREIGN_SERVER_STMT), "CREATE SERVER", NULL},
    {NODE_KIND(ALTER_FOREIGN_SERVER_STMT), "ALTER SERVER", NULL},
    {NODE_KIND(CREATE_USER_MAPPING_STMT), "CREATE USER MAPPING", NULL},
    {NODE_KIND(ALTER_USER_MAPPING_STMT), "ALTER USER MAPPING", NULL},
    {NODE_KIND(DROP_USER_MAPPING_STMT), "DROP USER MAPPING", NULL},
    {NODE_KIND(IMPORT_FOREIGN_SCHEMA_STMT), "IMPORT FOREIGN SCHEMA", NULL},
    {NODE_KIND(CREATE_PLANG_STMT), "CREATE LANGUAGE", NULL},
    {NODE_KIND(CREATE_OP_CLASS_STMT), "CREATE OPERATOR CLASS", NULL},
    {NODE_KIND(CREATE_OP_FAMILY_STMT), "CREATE OPERATOR FAMILY", NULL},
    {NODE_KIND(ALTER_OP_FAMILY_STMT), "ALTER OPERATOR FAMILY", NULL},
    {NODE_KIND(ALTER_OPERATOR_STMT), "ALTER OPERATOR", NULL},
    {NODE_KIND(CREATE_AM_STMT), "CREATE ACCESS METHOD", NULL},
    {NODE_KIND(CREATE_CONVERSION_STMT), "CREATE CONVERSION", NULL},
    {NODE_KIND(CREATE_TRANSFORM_STMT), "CREATE TRANSFORM", NULL},
    {NODE_KIND(ALTER_TSCONFIGURATION_STMT), "ALTER TEXT SEARCH CONFIGURATION", NULL},
    {NODE_KIND(ALTER_TSDICTIONARY_STMT), "ALTER TEXT SEARCH DICTIONARY", NULL},
    {NODE_KIND(ALTER_COLLATION_STMT), "ALTER COLLATION", NULL},
    {NODE_KIND(ALTER_TYPE_STMT), "ALTER TYPE", NULL},
    {NODE_KIND(ALTER_EXTENSION_STMT), "ALTER EXTENSION", NULL},
    {NODE_KIND(ALTER_EXTENSION_CONTENTS_STMT), "ALTER EXTENSION", NULL},
    {NODE_KIND(ALTER_OBJECT_DEPENDS_STMT), "ALTER ... DEPENDS ON EXTENSION", NULL},
    {NODE_KIND(SEC_LABEL_STMT), "SECURITY LABEL", NULL},
    {NODE_KIND(CREATE_TABLE_SPACE_STMT), "CREATE TABLESPACE", NULL},
    {NODE_KIND(CREATEDB_STMT), "CREATE DATABASE", NULL},
    {NODE_KIND(ALTER_DATABASE_STMT), "ALTER DATABASE", NULL},
    {NODE_KIND(REFRESH_MAT_VIEW_STMT), "REFRESH MATERIALIZED VIEW", NULL},
    {NODE_KIND(CREATE_STATS_STMT), "CREATE STATISTICS", NULL},
    {NODE_KIND(ALTER_STATS_STMT), "ALTER STATISTICS", NULL},
    {NODE_KIND(REINDEX_STMT), "REINDEX", NULL},
    {NODE_KIND(CLUSTER_STMT), "CLUSTER", NULL},
    {NODE_KIND(CHECK_POINT_STMT), "CHECKPOINT", NULL},
    {NODE_KIND(ALTER_TABLE_MOVE_ALL_STMT), "ALTER TABLE ALL IN TABLESPACE", NULL},
};

static const Command *command_of(const Node *statement) {
  if (NODE_IS(statement, SELECT_STMT) && !statement->select_stmt->into_clause) return NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
    if (COMMANDS[i].kind == statement->node_case) return &COMMANDS[i];
  }
  return NULL;
}

bool ddl_handles(const Node *statement) {
  return command_of(statement);
}

const char *ddl_needs_setup(const Node *statement) {
  const Command *command = command_of(statement);
  return command && command->run != tables_truncate ? command->name : NULL;
}

/* Applications send these as they start. They take no lock on what is there. */
static bool creates_what_exists(PgExec *exec, const Node *statement) {
  if (NODE_IS(statement, CREATE_EXTENSION_STMT))
    return statement->create_extension_stmt->if_not_exists &&
           tree_get(exec->names.catalog->extensions,
                    riffle_string(exec->pool, statement->create_extension_stmt->extname));
  if (!NODE_IS(statement, CREATE_STMT) || !statement->create_stmt->if_not_exists) return false;
  const PgQuery__RangeVar *range = statement->create_stmt->relation;
  QualifiedName name = name_of_range(range);
  if (!name.schema) name.schema = names_current_schema(exec->pool, exec->names);
  return *range->relpersistence != 't' && names_find(exec->pool, exec->names, OBJECT_TABLE, name);
}

/* Undoes a statement that riffle cannot carry out, and leaves its refusal for what would need it.
 */
static void put_off_refusal(Ddl *ddl, const Node *statement, Database before) {
  PgExec *exec = ddl->exec;
  PgError error = exec->error;
  exec->step->database = before;
  ddl_set_catalog(ddl, before.catalog);
  const char *earlier = statement_earlier_refusal(ddl, statement);
  exec->error.refused |= earlier != NULL;
  const char *message = ddl_take_refusal(ddl);
  if (!message) return;
  bool done = statement_set_aside(ddl, statement, earlier ? earlier : message);
  drafts_finish(ddl);
  if (!done || ddl_failed(ddl)) exec->error = error;
}

int64_t ddl_execute(PgExec *exec, const Node *statement) {
  const Command *command = command_of(statement);
  bool truncates = command->run == tables_truncate;
  EXEC_EFFECT(exec, effect_allow_write, .subject = command->name,
              .flags = truncates ? EFFECT_LASTING : 0);
  if (exec_failed(exec) || creates_what_exists(exec, statement)) return 0;
  if (exec->step->store_step->role != STORE_SETUP && !truncates)
    pgerror_refuse(&exec->error, "%s outside the setup", command->name);
  if (exec_failed(exec)) return 0;
  g_autoptr(Arena) scratch = arena_new();
  g_autoptr(GPtrArray) drafts = g_ptr_array_new();
  g_autoptr(GPtrArray) diminished = g_ptr_array_new();
  Ddl ddl = {exec, exec->pool, scratch, drafts, diminished, 0};
  if (!require_no_event_trigger(&ddl, statement, command->name) || !command->run) return 0;
  Database before = exec->step->database;
  if (!code_drop_or_move(&ddl, statement)) command->run(&ddl, statement);
  drafts_finish(&ddl);
  if (ddl_failed(&ddl) && !truncates) put_off_refusal(&ddl, statement, before);
  links_update(&ddl, before.catalog);
  return ddl.affected;
}
