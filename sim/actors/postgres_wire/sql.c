#include "sim/actors/postgres_wire/sql.h"

#include "sim/stores/postgres/sql/script.h"

#include <string.h>

#define TRANSACTION_KIND(kind) PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_##kind

enum { QUOTED_CHARACTERS = 200 };

static void read_savepoint(riffle_pool *pool, Sql *sql, const char *name, GPtrArray *savepoints) {
  if (!g_regex_match_simple("\\d{9}|[[:xdigit:]]{12}", name, G_REGEX_RAW, 0)) return;
  const riffle_value *key = riffle_string(pool, name);
  guint place = savepoints->len;
  if (!g_ptr_array_find(savepoints, key, &place)) g_ptr_array_add(savepoints, (void *)key);
  const char *verb = sql->kind == SQL_ROLLBACK_TO       ? "ROLLBACK TO "
                     : g_str_equal(sql->tag, "RELEASE") ? "RELEASE "
                                                        : "";
  sql->text = riffle_format(pool, "%sSAVEPOINT savepoint_%u", verb, place + 1);
}

static void read_transaction(Sql *sql, const PgQuery__TransactionStmt *statement) {
  static const struct {
    PgQuery__TransactionStmtKind parsed;
    SqlKind kind;
    const char *tag;
  } KINDS[] = {{TRANSACTION_KIND(BEGIN), SQL_BEGIN, "BEGIN"},
               {TRANSACTION_KIND(START), SQL_BEGIN, "START TRANSACTION"},
               {TRANSACTION_KIND(COMMIT), SQL_COMMIT, "COMMIT"},
               {TRANSACTION_KIND(ROLLBACK), SQL_ROLLBACK, "ROLLBACK"},
               {TRANSACTION_KIND(SAVEPOINT), SQL_OTHER, "SAVEPOINT"},
               {TRANSACTION_KIND(RELEASE), SQL_OTHER, "RELEASE"},
               {TRANSACTION_KIND(ROLLBACK_TO), SQL_ROLLBACK_TO, "ROLLBACK"}};
  sql->chains = statement->chain;
  for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
    if (KINDS[i].parsed != statement->kind) continue;
    sql->kind = KINDS[i].kind;
    sql->tag = KINDS[i].tag;
  }
}

/* The tag of most commands is their first word, and of DDL the kind of object too. */
static const char *plain_tag(riffle_pool *pool, const char *text) {
  g_autoptr(GRegex) regex =
      g_regex_new("^(?:\\s|--[^\\n]*|/\\*.*?\\*/"
                  ")*+(?|(create|alter|drop)\\s+(?:(?:or|replace|unique|temp|temporary|unlogged)"
                  "\\s+)*(\\w+)|(set|discard)\\s+(constraints|all|plans|sequences|temp)\\b|(\\w+))",
                  G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(regex, text, 0, &match)) return "";
  g_autofree char *words = g_match_info_expand_references(match, "\\1 \\2", NULL);
  g_autofree char *tag = g_ascii_strup(g_strchomp(words), -1);
  const bool names_table = g_str_equal(tag, "LOCK") || g_str_equal(tag, "TRUNCATE");
  return riffle_format(pool, "%s%s", tag, names_table ? " TABLE" : "")->text;
}

static void read_query(Sql *sql, const Node *node, const char *tag) {
  g_autoptr(GPtrArray) parameters = nodes_within_new(node, NODE_KIND(PARAM_REF));
  for (guint i = 0; i < parameters->len; i++) {
    const int number = ((const Node *)parameters->pdata[i])->param_ref->number;
    sql->parameter_count = MAX(sql->parameter_count, (size_t)CLAMP(number, 0, UINT16_MAX));
  }
  sql->kind = SQL_QUERY;
  sql->tag = tag;
  sql->counts = true;
}

static void read_setting(Sql *sql, const PgQuery__VariableSetStmt *set) {
  const PgQuery__String *value = set->n_args == 1 ? node_literal(set->args[0]) : NULL;
  if (!value || set->is_local || g_ascii_strcasecmp(set->name, "intervalstyle") != 0) return;
  if (g_ascii_strcasecmp(value->sval, "iso_8601") == 0) sql->name = "iso_8601";
  if (g_ascii_strcasecmp(value->sval, "postgres") == 0) sql->name = "postgres";
  if (sql->name) sql->kind = SQL_INTERVAL_STYLE;
}

static Sql read_statement(riffle_pool *pool, const char *text, const Node *node,
                          GPtrArray *savepoints) {
  Sql sql = {.text = riffle_string(pool, text), .kind = SQL_OTHER, .tag = ""};
  switch (node->node_case) {
  case NODE_KIND(SELECT_STMT): read_query(&sql, node, "SELECT"); break;
  case NODE_KIND(INSERT_STMT): read_query(&sql, node, "INSERT 0"); break;
  case NODE_KIND(UPDATE_STMT): read_query(&sql, node, "UPDATE"); break;
  case NODE_KIND(DELETE_STMT): read_query(&sql, node, "DELETE"); break;
  case NODE_KIND(MERGE_STMT): read_query(&sql, node, "MERGE"); break;
  case NODE_KIND(CALL_STMT):
    read_query(&sql, node, "CALL");
    sql.counts = false;
    break;
  case NODE_KIND(TRANSACTION_STMT):
    read_transaction(&sql, node->transaction_stmt);
    read_savepoint(pool, &sql, node->transaction_stmt->savepoint_name, savepoints);
    break;
  case NODE_KIND(VARIABLE_SET_STMT): read_setting(&sql, node->variable_set_stmt); break;
  case NODE_KIND(VARIABLE_SHOW_STMT):
    sql.kind = SQL_SHOW;
    sql.name = riffle_string(pool, node->variable_show_stmt->name)->text;
    break;
  case NODE_KIND(DEALLOCATE_STMT):
    sql.kind = SQL_DEALLOCATE;
    sql.name = riffle_string(pool, node->deallocate_stmt->name)->text;
    sql.tag = *sql.name ? "DEALLOCATE" : "DEALLOCATE ALL";
    break;
  case NODE_KIND(CLOSE_PORTAL_STMT): sql.tag = "CLOSE CURSOR ALL"; break;
  default: break;
  }
  if (!*sql.tag) sql.tag = plain_tag(pool, text);
  if (g_str_equal(sql.tag, "DISCARD ALL")) sql.kind = SQL_DISCARD_ALL;
  return sql;
}

GArray *sql_split_new(riffle_pool *pool, const char *text, GPtrArray *savepoints,
                      Problem *problem) {
  g_autoptr(Arena) arena = arena_new();
  Script script;
  PgError error = {0};
  if (!script_parse(arena, text, strlen(text), &script, &(int){0}, &error)) {
    g_autofree char *quoted = g_utf8_make_valid(text, (gssize)strnlen(text, QUOTED_CHARACTERS));
    problem_set(problem, "%s, in `%s`", error.message, quoted);
    return NULL;
  }
  GArray *statements = g_array_new(false, false, sizeof(Sql));
  for (size_t i = 0; i < script.count; i++) {
    const PgQuery__RawStmt *raw = script.statements[i];
    const char *start = script.text + raw->stmt_location;
    g_autofree char *part = g_strndup(start, raw->stmt_len ? (size_t)raw->stmt_len : strlen(start));
    const Sql sql = read_statement(pool, g_strstrip(part), raw->stmt, savepoints);
    g_array_append_val(statements, sql);
  }
  return statements;
}
