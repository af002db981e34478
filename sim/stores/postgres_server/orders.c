#include "sim/stores/postgres_server/orders.h"

#include "sim/stores/postgres/sql/script.h"
#include "sim/stores/postgres_server/rewrite.h"
#include "sim/stores/store.h"

#include <string.h>

struct OrderBook {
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

OrderBook *order_book_new(const Scratch *scratch) {
  OrderBook *book = g_new(OrderBook, 1);
  *book = (OrderBook){scratch, arena_new(), g_hash_table_new(NULL, NULL), 0};
  return book;
}

void order_book_free(OrderBook *book) {
  g_hash_table_unref(book->translated);
  arena_free(book->arena);
  g_free(book);
}

bool order_book_mentions(const OrderBook *book, Mention mention) {
  return book->mentions & mention;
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

static OrderKind kind_of(const Node *node, const char *outline) {
  switch (node->node_case) {
  case NODE_KIND(SELECT_STMT):
    return matches("[()] (insert into|update|delete from) ", outline) &&
                   node->select_stmt->with_clause
               ? ORDER_WRITE
               : ORDER_READ;
  case NODE_KIND(INSERT_STMT):
  case NODE_KIND(UPDATE_STMT):
  case NODE_KIND(DELETE_STMT):
  case NODE_KIND(MERGE_STMT):
  case NODE_KIND(TRUNCATE_STMT): return ORDER_WRITE;
  case NODE_KIND(TRANSACTION_STMT):
    if (matches("^(begin|start) ", outline)) return ORDER_BEGIN;
    if (matches("^(commit|end) ", outline)) return ORDER_COMMIT;
    return *node->transaction_stmt->savepoint_name ? ORDER_SAVEPOINT : ORDER_ROLLBACK;
  default: return ORDER_OTHER;
  }
}

static bool translate_statement(OrderBook *book, const char *text, const Node *node, Order *order,
                                Problem *problem) {
  g_auto(Rewritten) rewritten = rewrite_statement(book->scratch, text);
  *order = (Order){.kind = ORDER_OTHER, .sql = ""};
  if (is_left_out(book->scratch, node, &rewritten)) return true;
  for (size_t i = 0; i < G_N_ELEMENTS(MENTIONS); i++) {
    if (matches(MENTIONS[i].pattern, rewritten.sql->str)) book->mentions |= MENTIONS[i].mention;
  }
  order->kind = kind_of(node, rewritten.outline->str);
  order->sql = arena_copy(book->arena, rewritten.sql->str, rewritten.sql->len);
  order->locks_rows = order->kind == ORDER_READ && node->select_stmt->n_locking_clause &&
                      !node->select_stmt->into_clause;
  return stays_inside(book->scratch, &rewritten, problem);
}

static int count_lines(const char *from, const char *to) {
  int count = 0;
  for (; from < to; from++) count += *from == '\n';
  return count;
}

static const Orders *translate(OrderBook *book, const Script *script, Problem *problem) {
  Orders *orders = arena_alloc(book->arena, 1, sizeof *orders + script->count * sizeof(Order));
  const char *counted = script->text;
  for (int line = 0; orders->count < script->count; orders->count++) {
    const PgQuery__RawStmt *statement = script->statements[orders->count];
    const char *start = script->text + statement->stmt_location;
    g_autofree char *text =
        g_strndup(start, statement->stmt_len ? (size_t)statement->stmt_len : strlen(start));
    Order *order = &orders->items[orders->count];
    if (!translate_statement(book, text, statement->stmt, order, problem)) return NULL;
    line += count_lines(counted, start);
    counted = start;
    PgQuery__RawStmt *whole = &(PgQuery__RawStmt){0};
    if (script->count > 1) order->line = line + script_line(&(Script){text, &whole, 1}, 0);
  }
  return orders;
}

const Orders *order_book_translate(OrderBook *book, const riffle_value *sql, Problem *problem) {
  const Orders *orders = g_hash_table_lookup(book->translated, sql);
  if (orders) return orders;
  g_autoptr(Arena) arena = arena_new();
  Script script;
  PgError error = {0};
  int line = 0;
  if (script_parse(arena, sql->text, sql->length, &script, &line, &error))
    orders = translate(book, &script, problem);
  else
    problem_set(problem, STORE_LINE_PREFIX "%s", MAX(line, 1), error.message);
  g_hash_table_insert(book->translated, (void *)sql, (void *)orders);
  return orders;
}
