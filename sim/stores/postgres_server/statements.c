#include "sim/stores/postgres_server/statements.h"

#include "sim/stores/postgres/sql/script.h"
#include "sim/stores/postgres_server/rewrite.h"
#include "sim/stores/store.h"

#include <string.h>

struct StatementCache {
  const Scratch *scratch;
  Arena *arena;
  GHashTable *translated;
  unsigned mentions;
};

/* These match a statement's outline. START is where a statement may begin, in a body too. */
#define START "(?:^|[;'] |\\b(?:begin|then|else|loop) )\\K"

static const char BEYOND_A_DATABASE[] =
    START "((create|alter|drop|comment on) (role|user(?! mapping)|group|database|tablespace|system|"
          "subscription)|(reassign|drop) owned|copy|prepare transaction|(commit|rollback) prepared|"
          "(grant|revoke)(?= (?![^;]*\\bon )| [^;]*\\bon (database|tablespace|parameter) ))(?= )";
static const char BEYOND_A_SCHEMA[] =
    START "(create|alter|drop) (extension|event|publication|cast|server|foreign|language|default)"
          "(?= )|\\b(schema|search_path)(?= )";

static const struct {
  Mention mention;
  const char *pattern;
} MENTIONS[] = {{MENTIONS_ADVISORY_LOCKS, "advisory"},
                {MENTIONS_DEFERRAL, "deferred"},
                {MENTIONS_TIMEOUTS, "riffle\\.(lock|statement)_timeout"},
                {MENTIONS_OWN_SETTINGS, "set_config|\\bset\\s+(local\\s+|session\\s+)?\\S+\\."}};

StatementCache *statement_cache_new(const Scratch *scratch) {
  StatementCache *cache = g_new(StatementCache, 1);
  *cache = (StatementCache){scratch, arena_new(), g_hash_table_new(NULL, NULL), 0};
  return cache;
}

void statement_cache_free(StatementCache *cache) {
  g_hash_table_unref(cache->translated);
  arena_free(cache->arena);
  g_free(cache);
}

bool statement_cache_mentions(const StatementCache *cache, Mention mention) {
  return cache->mentions & mention;
}

static bool matches(const char *pattern, const char *text) {
  return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The first match in upper case, or NULL. */
static char *match_new(const char *pattern, const char *outline) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autofree char *words =
      g_regex_match(regex, outline, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
  return words ? g_ascii_strup(words, -1) : NULL;
}

static bool stays_inside(const Scratch *scratch, const Rewritten *statement, Problem *problem) {
  g_autofree char *words = match_new(BEYOND_A_DATABASE, statement->outline->str);
  if (words)
    return problem_set(problem,
                       "%s is not supported with --on, which touches nothing outside its "
                       "scratch database",
                       words);
  if (scratch->is_database) return true;
  words = statement->foreign_schema ? g_strconcat("the schema ", statement->foreign_schema, NULL)
                                    : match_new(BEYOND_A_SCHEMA, statement->outline->str);
  return !words || problem_set(problem,
                               "%s lies outside the scratch schema of --on; with a role that has "
                               "CREATEDB, it uses a whole database",
                               words);
}

static bool names_missing_role(const Scratch *scratch, Node *const *roles, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *name = roles[i]->role_spec->rolename;
    if (*name && !g_strv_contains((const char *const *)scratch->roles, name)) return true;
  }
  return false;
}

/* What a dump says of its own server's roles, and its emptying of the search path. */
static bool is_left_out(const Scratch *scratch, const Node *node, const Rewritten *statement) {
  const PgQuery__GrantStmt *grant = NULL;
  if (NODE_IS(node, GRANT_STMT)) grant = node->grant_stmt;
  if (NODE_IS(node, ALTER_DEFAULT_PRIVILEGES_STMT)) return true;
  if (grant) return names_missing_role(scratch, grant->grantees, grant->n_grantees);
  return matches("^alter [^,]* owner to \\S+ $", statement->outline->str) ||
         (g_str_equal(statement->outline->str,
                      "select pg_catalog . set_config ( ' , ' , false ) ") &&
          strstr(statement->sql->str, "('search_path', '',"));
}

static StatementKind kind_of(const Node *node, const char *outline) {
  switch (node->node_case) {
  case NODE_KIND(SELECT_STMT):
    return matches("[()] (insert into|update|delete from) ", outline) &&
                   node->select_stmt->with_clause
               ? STATEMENT_WRITE
               : STATEMENT_READ;
  case NODE_KIND(INSERT_STMT):
  case NODE_KIND(UPDATE_STMT):
  case NODE_KIND(DELETE_STMT):
  case NODE_KIND(MERGE_STMT):
  case NODE_KIND(TRUNCATE_STMT): return STATEMENT_WRITE;
  case NODE_KIND(TRANSACTION_STMT):
    if (matches("^(begin|start) ", outline)) return STATEMENT_BEGIN;
    if (matches("^(commit|end) ", outline)) return STATEMENT_COMMIT;
    return *node->transaction_stmt->savepoint_name ? STATEMENT_SAVEPOINT : STATEMENT_ROLLBACK;
  default: return STATEMENT_OTHER;
  }
}

static bool translate_statement(StatementCache *cache, const char *text, const Node *node,
                                ServerStatement *statement, Problem *problem) {
  g_auto(Rewritten) rewritten = rewrite_statement(cache->scratch, text);
  *statement = (ServerStatement){.kind = STATEMENT_OTHER, .sql = ""};
  if (is_left_out(cache->scratch, node, &rewritten)) return true;
  for (size_t i = 0; i < G_N_ELEMENTS(MENTIONS); i++) {
    if (matches(MENTIONS[i].pattern, rewritten.sql->str)) cache->mentions |= MENTIONS[i].mention;
  }
  statement->kind = kind_of(node, rewritten.outline->str);
  statement->sql = arena_copy(cache->arena, rewritten.sql->str, rewritten.sql->len);
  statement->locks_rows = statement->kind == STATEMENT_READ &&
                          node->select_stmt->n_locking_clause && !node->select_stmt->into_clause;
  return stays_inside(cache->scratch, &rewritten, problem);
}

static int count_lines(const char *from, const char *to) {
  int count = 0;
  for (; from < to; from++) count += *from == '\n';
  return count;
}

static const Statements *translate(StatementCache *cache, const Script *script, Problem *problem) {
  Statements *statements =
      arena_alloc(cache->arena, 1, sizeof *statements + script->count * sizeof(ServerStatement));
  const char *counted = script->text;
  for (int line = 0; statements->count < script->count; statements->count++) {
    const PgQuery__RawStmt *raw = script->statements[statements->count];
    const char *start = script->text + raw->stmt_location;
    g_autofree char *text = g_strndup(start, raw->stmt_len ? (size_t)raw->stmt_len : strlen(start));
    ServerStatement *statement = &statements->items[statements->count];
    if (!translate_statement(cache, text, raw->stmt, statement, problem)) return NULL;
    line += count_lines(counted, start);
    counted = start;
    PgQuery__RawStmt *whole = &(PgQuery__RawStmt){0};
    if (script->count > 1) statement->line = line + script_line(&(Script){text, &whole, 1}, 0);
  }
  return statements;
}

const Statements *statement_cache_translate(StatementCache *cache, const riffle_value *sql,
                                            Problem *problem) {
  const Statements *statements = g_hash_table_lookup(cache->translated, sql);
  if (statements) return statements;
  g_autoptr(Arena) arena = arena_new();
  Script script;
  PgError error = {0};
  int line = 0;
  if (script_parse(arena, sql->text, sql->length, &script, &line, &error))
    statements = translate(cache, &script, problem);
  else
    problem_set(problem, STORE_LINE_PREFIX "%s", MAX(line, 1), error.message);
  g_hash_table_insert(cache->translated, (void *)sql, (void *)statements);
  return statements;
}
