#include "sim/stores/postgres_server/rewrite.h"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>
#include <string.h>

/* Bodies inside bodies, past which one is left as it is. */
enum { MAX_DEPTH = 4 };

#define UUID_FUNCTIONS "gen_random_uuid uuid_generate_v4"
#define FUNCTIONS "now transaction_timestamp statement_timestamp clock_timestamp " UUID_FUNCTIONS
#define CLOCK_KEYWORDS "current_timestamp current_date current_time localtimestamp localtime"
#define TIMEOUTS                                                                                   \
  "lock_timeout statement_timeout transaction_timeout idle_in_transaction_session_timeout"

typedef struct Token {
  const char *start;
  size_t length;
  char *word; /* folded or unquoted, as PostgreSQL reads a name; ' for a string */
  bool is_keyword;
} Token;

typedef struct Pass {
  const Scratch *scratch;
  Rewritten *out;
  GArray *tokens;
  guint at;
  int depth;
} Pass;

static void rewrite(const Scratch *scratch, Rewritten *out, const char *text, int depth);

static void clear_token(void *token) {
  g_free(((Token *)token)->word);
}

/* None, if the text has a malformed one. */
static GArray *tokens_new(const char *text) {
  GArray *tokens = g_array_new(FALSE, FALSE, sizeof(Token));
  g_array_set_clear_func(tokens, clear_token);
  PgQueryScanResult scan = pg_query_scan(text);
  PgQuery__ScanResult *found =
      pg_query__scan_result__unpack(NULL, scan.pbuf.len, (uint8_t *)scan.pbuf.data);
  for (size_t i = 0; i < found->n_tokens; i++) {
    const PgQuery__ScanToken *next = found->tokens[i];
    if (next->token == PG_QUERY__TOKEN__SQL_COMMENT || next->token == PG_QUERY__TOKEN__C_COMMENT)
      continue;
    Token token = {text + next->start, (size_t)MAX(next->end - next->start, 0), NULL,
                   next->keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD};
    if (next->token == PG_QUERY__TOKEN__SCONST)
      token.word = g_strdup("'");
    else if (*token.start == '"' && token.length > 2)
      token.word = g_strndup(token.start + 1, token.length - 2);
    else
      token.word = g_ascii_strdown(token.start, (gssize)token.length);
    g_array_append_val(tokens, token);
  }
  pg_query__scan_result__free_unpacked(found, NULL);
  pg_query_free_scan_result(scan);
  return tokens;
}

static bool is_among(const char *word, const char *words) {
  size_t length = strlen(word);
  for (const char *at = words; length && (at = strstr(at, word)); at++) {
    if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
  }
  return false;
}

/* Whether the token at this distance from the current one is one of the words. */
static bool sees(const Pass *pass, int distance, const char *words) {
  guint index = pass->at + (guint)distance;
  return index < pass->tokens->len &&
         is_among(g_array_index(pass->tokens, Token, index).word, words);
}

static bool sees_call(const Pass *pass, int distance, const char *functions) {
  return sees(pass, distance, functions) && sees(pass, distance + 1, "(") &&
         sees(pass, distance + 2, ")");
}

/* A function's body, or the name of a relation. */
static bool is_code(const Pass *pass) {
  bool names_relation =
      (sees(pass, 1, "::") && sees(pass, 2, "regclass")) ||
      (sees(pass, -1, "(") && sees(pass, -2, "nextval setval currval pg_get_serial_sequence"));
  bool is_body = sees(pass, -1, "as do") || (sees(pass, -2, "language") && sees(pass, -3, "do"));
  return pass->depth < MAX_DEPTH && (names_relation || is_body);
}

static bool rewrite_string(const Pass *pass, const Token *token) {
  if (!strchr("'$", *token->start)) return false;
  size_t quote = *token->start == '$' ? strcspn(token->start + 1, "$") + 2 : 1;
  g_autofree char *inside = g_strndup(token->start + quote, token->length - 2 * quote);
  bool is_timeout =
      !pass->depth && sees(pass, -2, "set_config current_setting") && is_among(inside, TIMEOUTS);
  if (!is_timeout && !is_code(pass)) return false;
  g_string_append_len(pass->out->sql, token->start, (gssize)quote);
  if (is_timeout) g_string_append(pass->out->sql, "riffle.");
  rewrite(pass->scratch, pass->out, inside, pass->depth + 1);
  g_string_append_len(pass->out->sql, token->start, (gssize)quote);
  return true;
}

/* What stands for the name before a dot, or NULL. */
static const char *schema_for(const Pass *pass, const char *name) {
  const Scratch *scratch = pass->scratch;
  if (sees_call(pass, 2, g_str_equal(name, "pg_catalog") ? FUNCTIONS : UUID_FUNCTIONS) &&
      !sees(pass, -1, "function"))
    return scratch->stand_ins;
  if (scratch->is_database) return NULL;
  if (g_str_equal(name, "public")) return scratch->name;
  if (!pass->out->foreign_schema && g_strv_contains((const char *const *)scratch->schemas, name))
    pass->out->foreign_schema = g_strdup(name);
  return NULL;
}

/* Appends what takes the token's place, if anything does. */
static bool replace(const Pass *pass, const Token *token) {
  GString *sql = pass->out->sql;
  const char *stand_ins = pass->scratch->stand_ins;
  const char *first = g_array_index(pass->tokens, Token, 0).word;
  const char *schema = sees(pass, 1, ".") ? schema_for(pass, token->word) : NULL;
  if (sees(pass, 0, "'")) return rewrite_string(pass, token);
  if (schema)
    g_string_append(sql, schema);
  else if (sees_call(pass, 0, FUNCTIONS) && !sees(pass, -1, ". function"))
    g_string_append_printf(sql, " %s.%s", stand_ins, token->word);
  else if (token->is_keyword && sees(pass, 0, CLOCK_KEYWORDS) && !sees(pass, -1, ". as"))
    g_string_append_printf(sql, " %s.%s%s", stand_ins, token->word, sees(pass, 1, "(") ? "" : "()");
  else if (!pass->depth && is_among(first, "set show reset") && sees(pass, 0, TIMEOUTS) &&
           !sees(pass, -1, "."))
    g_string_append_printf(sql, "riffle.%s", token->word);
  else
    return false;
  return true;
}

static void rewrite(const Scratch *scratch, Rewritten *out, const char *text, int depth) {
  g_autoptr(GArray) tokens = tokens_new(text);
  for (Pass pass = {scratch, out, tokens, 0, depth}; pass.at < tokens->len; pass.at++) {
    const Token *token = &g_array_index(tokens, Token, pass.at);
    g_string_append_printf(out->outline, "%s ", token->word);
    g_string_append_len(out->sql, text, token->start - text);
    text = token->start + (replace(&pass, token) ? token->length : 0);
  }
  g_string_append(out->sql, text);
}

Rewritten rewrite_statement(const Scratch *scratch, const char *statement) {
  Rewritten rewritten = {g_string_new(NULL), g_string_new(NULL), NULL};
  rewrite(scratch, &rewritten, statement, 0);
  return rewritten;
}

void rewritten_clear(Rewritten *rewritten) {
  g_string_free(rewritten->sql, TRUE);
  g_string_free(rewritten->outline, TRUE);
  g_free(rewritten->foreign_schema);
}
