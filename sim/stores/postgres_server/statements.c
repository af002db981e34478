#include "sim/stores/postgres_server/statements.h"

#include "sim/base/arena.h"
#include "sim/base/file.h"
#include "sim/stores/postgres/sql/dump.h"
#include "sim/stores/postgres_server/guards.h"
#include "sim/stores/postgres_server/tokens.h"
#include "sim/stores/store.h"

#include <string.h>

enum { LONGEST_EXCERPT = 160 };

struct StatementCache {
  const Scratch *scratch;
  Arena *arena;
  GHashTable *translated;
  unsigned mentions;
};

#define ROLE_CREATION "\\bcreate\\s+(role|user(?!\\s+mapping)|group)\\b"

/* These match the rewritten text, so that they also see SQL that a function puts together. */
static const struct {
  Mention mention;
  const char *pattern;
} MENTIONS[] = {
    {MENTIONS_ADVISORY_LOCKS, "advisory"},
    {MENTIONS_DEFERRAL, "deferred"},
    {MENTIONS_TIMEOUTS, "riffle\\.(lock|statement)_timeout"},
    {MENTIONS_OWN_SETTINGS,
     "set_config|\\bset\\s+(local\\s+|session\\s+)?(?!riffle\\.)[\\w\"]+\\."},
    {MENTIONS_CLOCK, "_clock\\.(?!gen_random_uuid|uuid_generate_v4|uuidv4)"},
    {MENTIONS_IMPATIENCE, "\\b(nowait|skip\\s+locked|(?<!not "
                          ")deferrable|serializable)\\b|pg_try_|riffle\\.\\w+_timeout"},
    {MENTIONS_SETVAL, "setval"},
    {MENTIONS_HANDLERS,
     "\\b(when|or)\\s+(others|deadlock_detected|lock_not_available|transaction_rollback|"
     "object_not_in_prerequisite_state|sqlstate\\s*'+(40|55))"},
    {MENTIONS_UUIDS, "_clock\\.\\w*uuid"}};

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

unsigned statement_cache_mentions(const StatementCache *cache, unsigned mentions) {
  return cache->mentions & mentions;
}

static bool matches(const char *pattern, const char *text) {
  return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A dump's emptying of the search path, and what could not stay inside the scratch space. */
static bool is_left_out(const Scratch *scratch, const Rewritten *statement) {
  const char *outline = statement->outline->str;
  if (!scratch->is_database && g_str_has_prefix(outline, "alter default privileges "))
    return !matches(" in schema public (grant|revoke) ", outline);
  if (!scratch->is_database && matches("^alter schema \\S+ owner to ", outline)) return true;
  return g_str_has_prefix(outline, "comment on role ") ||
         (g_str_equal(outline, "select pg_catalog . set_config ( ' , ' , false ) ") &&
          strstr(statement->sql->str, "('search_path', '',"));
}

static StatementKind kind_of(const StatementCache *cache, const GArray *tokens,
                             const char *outline) {
  if (tokens_see(tokens, 0, "select values table ( with"))
    return matches("^[( ]*with .*[()] (insert into|update|delete from|merge into) ", outline)
               ? STATEMENT_WRITE
               : STATEMENT_READ;
  if (tokens_see(tokens, 0, "insert update delete merge truncate execute explain"))
    return STATEMENT_WRITE;
  if (tokens_see(tokens, 0, "do call") && !(cache->mentions & MENTIONS_INNER_COMMIT))
    return STATEMENT_WRITE;
  if (tokens_see(tokens, 0, "begin start")) return STATEMENT_BEGIN;
  if (tokens_see(tokens, 0, "commit end")) return STATEMENT_COMMIT;
  if (matches("^(savepoint|release|rollback (work |transaction )?to) ", outline))
    return STATEMENT_SAVEPOINT;
  return tokens_see(tokens, 0, "rollback abort") ? STATEMENT_ROLLBACK : STATEMENT_OTHER;
}

static bool has_own_locking_clause(const GArray *tokens) {
  for (guint i = 0; i < tokens->len; i++) {
    if (tokens_at(tokens, i)->depth > 0) continue;
    if (tokens_see(tokens, i, "into")) return false;
    if (tokens_see(tokens, i, "for") && tokens_see(tokens, i + 1, "update share no key"))
      return true;
  }
  return false;
}

static const char *excerpt_of(Arena *arena, const char *text) {
  g_autoptr(GString) line = g_string_new(NULL);
  for (; *text && line->len < LONGEST_EXCERPT; text = g_utf8_next_char(text)) {
    if (!g_ascii_isspace(*text))
      g_string_append_unichar(line, g_utf8_get_char(text));
    else if (!g_ascii_isspace(text[1]))
      g_string_append_c(line, ' ');
  }
  return arena_format(arena, "%s%s", line->str, *text ? "..." : "");
}

static void note_mentions(StatementCache *cache, const Rewritten *statement, bool creates_roles) {
  for (size_t i = 0; i < G_N_ELEMENTS(MENTIONS); i++) {
    if (!(cache->mentions & MENTIONS[i].mention) &&
        matches(MENTIONS[i].pattern, statement->sql->str))
      cache->mentions |= MENTIONS[i].mention;
  }
  if (matches("(?!^)\\b(commit|rollback) (;|and) ", statement->outline->str))
    cache->mentions |= MENTIONS_INNER_COMMIT;
  if (creates_roles) cache->mentions |= MENTIONS_ROLE_CREATION;
}

static bool translate_statement(StatementCache *cache, const char *text, ServerStatement *statement,
                                Problem *problem) {
  const Scratch *scratch = cache->scratch;
  g_autoptr(GArray) tokens = tokens_new(text);
  g_auto(Rewritten) rewritten = rewrite_statement(scratch, text);
  const char *outline = rewritten.outline->str;
  *statement = (ServerStatement){.kind = STATEMENT_OTHER,
                                 .sql = "",
                                 .excerpt = excerpt_of(cache->arena, text),
                                 .is_local = true};
  if (is_left_out(scratch, &rewritten)) return true;
  const bool creates_roles = matches(ROLE_CREATION, text) || matches(ROLE_CREATION, outline);
  bool borrowed = false;
  if (creates_roles && !server_roles_take_turn(scratch->roles, problem)) return false;
  if (matches("^" ROLE_CREATION, outline) &&
      !server_roles_borrow(scratch->roles, tokens, &borrowed, problem))
    return false;
  if (borrowed) return true;
  note_mentions(cache, &rewritten, creates_roles);
  statement->kind = kind_of(cache, tokens, outline);
  statement->sql = arena_copy(cache->arena, rewritten.sql->str, rewritten.sql->len);
  statement->locks_rows = statement->kind == STATEMENT_READ && has_own_locking_clause(tokens);
  statement->is_local = tokens_see(
      tokens, 0, "set reset show discard listen unlisten notify prepare deallocate lock close");
  statement->names_roles =
      matches("^(grant|revoke|alter default privileges) |^alter [^,]* owner to \\S+ $", outline);
  statement->creates_roles = creates_roles || matches("^alter (role|user|group) ", outline);
  statement->raises_isolation = matches("repeatable\\s+read|serializable", text);
  return guards_admit(scratch, &rewritten, problem);
}

static int count_lines(const char *from, const char *to) {
  int count = 0;
  for (; from < to; from++) count += *from == '\n';
  return count;
}

static bool refuse_psql_commands(const char *text, const GArray *tokens, Problem *problem) {
  for (guint i = 0; i < tokens->len; i++) {
    const char *at = tokens_at(tokens, i)->start;
    if (*at == '\\')
      return problem_set(problem, STORE_LINE_PREFIX "the psql command %.*s is not supported",
                         count_lines(text, at) + 1, (int)strcspn(at, " \r\n"), at);
  }
  return true;
}

static const Statements *translate(StatementCache *cache, const char *text, Problem *problem) {
  g_autoptr(GArray) tokens = tokens_new(text);
  if (!refuse_psql_commands(text, tokens, problem)) return NULL;
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(ServerStatement));
  int line = 1;
  for (guint first = 0, end = 0; first < tokens->len; first = end + 1) {
    end = tokens_end_of_statement(tokens, first);
    if (end == first) continue;
    const char *start = tokens_at(tokens, first)->start;
    const SqlToken *last = tokens_at(tokens, end - 1);
    g_autofree char *sql = g_strndup(start, (size_t)(last->start - start) + last->length);
    ServerStatement statement;
    if (!translate_statement(cache, sql, &statement, problem)) return NULL;
    statement.line = line += count_lines(text, start);
    text = start;
    g_array_append_val(items, statement);
  }
  Statements *statements =
      arena_alloc(cache->arena, 1, sizeof *statements + items->len * sizeof(ServerStatement));
  for (; statements->count < items->len; statements->count++)
    statements->items[statements->count] = g_array_index(items, ServerStatement, statements->count);
  return statements;
}

const Statements *statement_cache_translate(StatementCache *cache, const riffle_value *sql,
                                            Problem *problem) {
  const Statements *statements = g_hash_table_lookup(cache->translated, sql);
  if (statements) return statements;
  const char *end = NULL;
  if (!g_utf8_validate_len(sql->text, sql->length, &end)) {
    problem_set(problem, STORE_LINE_PREFIX "the SQL text holds a NUL or is not UTF-8",
                count_lines(sql->text, end) + 1);
    return NULL;
  }
  g_autoptr(GString) text =
      dump_to_new_sql(sql->text + (g_str_has_prefix(sql->text, FILE_BOM) ? strlen(FILE_BOM) : 0));
  statements = translate(cache, text->str, problem);
  g_hash_table_insert(cache->translated, (void *)sql, (void *)statements);
  return statements;
}
