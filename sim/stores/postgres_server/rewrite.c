#include "sim/stores/postgres_server/rewrite.h"

#include "sim/stores/postgres_server/tokens.h"

#include <string.h>

/* Bodies inside bodies, past which one is left as it is. */
enum { MAX_DEPTH = 4 };

#define UUID_FUNCTIONS "gen_random_uuid uuid_generate_v4"
#define FUNCTIONS CLOCK_FUNCTIONS " " UUID_FUNCTIONS
/* Before PostgreSQL 18, a function of such a name is the user's own. */
#define FUNCTIONS_OF_18 FUNCTIONS " uuidv4 uuidv7"
#define TIMEOUTS                                                                                   \
  "lock_timeout statement_timeout transaction_timeout idle_in_transaction_session_timeout"

typedef struct Pass {
  const Scratch *scratch;
  Rewritten *out;
  GArray *tokens;
  guint at;
  int depth;
} Pass;

static void rewrite(const Scratch *scratch, Rewritten *out, const char *text, int depth);

/* Whether the token at this distance from the current one is one of the words. */
static bool sees(const Pass *pass, int distance, const char *words) {
  return tokens_see(pass->tokens, pass->at + (guint)distance, words);
}

static const char *replaced_functions(const Pass *pass) {
  return pass->scratch->version >= 180000 ? FUNCTIONS_OF_18 : FUNCTIONS;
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

static bool rewrite_string(const Pass *pass, const SqlToken *token) {
  const size_t quote = token_quote_length(token);
  if (!quote) return false;
  g_autofree char *inside = g_strndup(token->start + quote, token->length - 2 * quote);
  bool is_timeout = !pass->depth && sees(pass, -2, "set_config current_setting") &&
                    word_is_among(inside, TIMEOUTS);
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
  if (sees_call(pass, 2,
                g_str_equal(name, "pg_catalog") ? replaced_functions(pass) : UUID_FUNCTIONS) &&
      !sees(pass, -1, "function"))
    return scratch->stand_ins;
  if (scratch->is_database) return NULL;
  if (g_str_equal(name, "public")) return scratch->name;
  if (!pass->out->foreign_schema && g_strv_contains((const char *const *)scratch->schemas, name))
    pass->out->foreign_schema = g_strdup(name);
  return NULL;
}

/* Appends what takes the token's place, if anything does. */
static bool replace(const Pass *pass, const SqlToken *token) {
  GString *sql = pass->out->sql;
  const char *stand_ins = pass->scratch->stand_ins;
  const char *first = tokens_word(pass->tokens, 0);
  const bool names_schema =
      sees(pass, 1, ".") || (sees(pass, -1, "schema") && sees(pass, -2, "on in"));
  const char *schema = names_schema ? schema_for(pass, token->word) : NULL;
  if (token->kind == SQL_STRING) return rewrite_string(pass, token);
  if (schema)
    g_string_append(sql, schema);
  else if (sees_call(pass, 0, replaced_functions(pass)) && !sees(pass, -1, ". function"))
    g_string_append_printf(sql, " %s.%s", stand_ins, token->word);
  else if (token->kind == SQL_WORD && sees(pass, 0, CLOCK_KEYWORDS) && !sees(pass, -1, ". as"))
    g_string_append_printf(sql, " %s.%s%s", stand_ins, token->word, sees(pass, 1, "(") ? "" : "()");
  else if (!pass->depth && word_is_among(first, "set show reset") && sees(pass, 0, TIMEOUTS) &&
           !sees(pass, -1, "."))
    g_string_append_printf(sql, "riffle.%s", token->word);
  else
    return false;
  return true;
}

static void rewrite(const Scratch *scratch, Rewritten *out, const char *text, int depth) {
  g_autoptr(GArray) tokens = tokens_new(text);
  for (Pass pass = {scratch, out, tokens, 0, depth}; pass.at < tokens->len; pass.at++) {
    const SqlToken *token = tokens_at(tokens, pass.at);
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
