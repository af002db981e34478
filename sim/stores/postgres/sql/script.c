#include "sim/stores/postgres/sql/script.h"

#include "sim/base/file.h"
#include "sim/stores/postgres/sql/dump.h"
#include "sim/stores/postgres/sql/versions.h"

#include <pg_query.h>
#include <string.h>

/* libpg_query recurses over the tree without a check, so a deeper one would overflow the stack. */
enum { MAX_NESTING_TOKENS = 4000, MAX_NAMING_KEYWORDS = 4 };

/* The tokens of `text`, or none if it has a malformed one. */
static const PgQuery__ScanResult *scan(Arena *arena, const char *text) {
  static const PgQuery__ScanResult NO_TOKENS = PG_QUERY__SCAN_RESULT__INIT;
  ProtobufCAllocator allocator = node_allocator(arena);
  PgQueryScanResult result = pg_query_scan(text);
  const PgQuery__ScanResult *tokens =
      result.error
          ? &NO_TOKENS
          : pg_query__scan_result__unpack(&allocator, result.pbuf.len, (uint8_t *)result.pbuf.data);
  pg_query_free_scan_result(result);
  return tokens;
}

/* The tokens within one pair of brackets that may each deepen the tree. */
typedef struct Nesting {
  size_t outside; /* those of the brackets around it */
  size_t chained; /* joins and set operations, which a comma does not end */
  size_t run;     /* since the last separator */
} Nesting;

static bool nests_too_deeply(const char *text) {
  g_autoptr(Arena) arena = arena_new();
  g_autoptr(GArray) open = g_array_new(false, false, sizeof(Nesting));
  const PgQuery__ScanResult *tokens = scan(arena, text);
  Nesting level = {0};
  for (size_t i = 0; i < tokens->n_tokens; i++) {
    switch ((int)tokens->tokens[i]->token) {
    case '(':
    case '[':
    case PG_QUERY__TOKEN__CASE:
      g_array_append_val(open, level);
      level = (Nesting){.outside = level.outside + level.chained + level.run + 1};
      break;
    case ')':
    case ']':
    case PG_QUERY__TOKEN__END_P:
      if (open->len == 0) break;
      level = g_array_index(open, Nesting, open->len - 1);
      g_array_set_size(open, open->len - 1);
      break;
    case ';': level.chained = level.run = 0; break;
    case ',':
    case PG_QUERY__TOKEN__WHEN:
    case PG_QUERY__TOKEN__AND:
    case PG_QUERY__TOKEN__OR: level.run = 0; break;
    case PG_QUERY__TOKEN__SQL_COMMENT:
    case PG_QUERY__TOKEN__C_COMMENT: break;
    case PG_QUERY__TOKEN__UNION:
    case PG_QUERY__TOKEN__INTERSECT:
    case PG_QUERY__TOKEN__EXCEPT:
    case PG_QUERY__TOKEN__JOIN: level.chained++; break;
    default: level.run++;
    }
    if (level.outside + level.chained + level.run > MAX_NESTING_TOKENS) return true;
  }
  return false;
}

static int line_at(const char *text, const char *place) {
  int line = 1;
  for (; text < place; text++) line += *text == '\n';
  return line;
}

static const char *place_of(const char *text, const PgQueryError *failure) {
  return g_utf8_offset_to_pointer(text, MAX(failure->cursorpos, 1) - 1);
}

static void report(const char *text, const PgQueryError *failure, int *line, PgError *error) {
  const char *place = place_of(text, failure);
  *line = line_at(text, place);
  if (*place == '\\')
    pgerror_refuse(error, "the psql command %.*s", (int)strcspn(place, " \r\n"), place);
  else
    pgerror_raise(error, "42601", "%s", failure->message);
}

/* The text with each parameter replaced by an expression that fits in the same places. */
static GString *without_parameters_new(const char *text) {
  g_autoptr(Arena) arena = arena_new();
  const PgQuery__ScanResult *tokens = scan(arena, text);
  GString *plain = g_string_new(NULL);
  const char *rest = text;
  for (size_t i = 0; i < tokens->n_tokens; i++) {
    if (tokens->tokens[i]->token != PG_QUERY__TOKEN__PARAM) continue;
    int next = i + 1 < tokens->n_tokens ? (int)tokens->tokens[i + 1]->token : 0;
    g_string_append_len(plain, rest, text + tokens->tokens[i]->start - rest);
    g_string_append(plain, next == '[' || next == '.' ? " (0)" : " ARRAY[]");
    rest = text + tokens->tokens[i]->end;
  }
  return g_string_append(plain, rest);
}

/* libpg_query also takes a parameter where PostgreSQL needs a literal, as in INTERVAL $1. */
static bool check_parameters(const char *text, int *line, PgError *error) {
  if (!strchr(text, '$')) return true;
  g_autoptr(GString) plain = without_parameters_new(text);
  PgQuerySplitResult result = pg_query_split_with_parser(plain->str);
  bool fits = !result.error;
  if (!fits) {
    *line = line_at(plain->str, place_of(plain->str, result.error));
    pgerror_raise(error, "42601",
                  "syntax error at a parameter, where only a literal may stand; use a cast such as "
                  "$1::interval, or a function such as set_config or date_part");
  }
  pg_query_free_split_result(result);
  return fits;
}

bool script_parse(Arena *arena, const char *text, size_t length, Script *script, int *line,
                  PgError *error) {
  const char *end = NULL;
  bool is_text = g_utf8_validate_len(text, length, &end);
  *line = is_text ? 0 : line_at(text, end);
  if (!is_text) return pgerror_raise(error, "42601", "the SQL text holds a NUL or is not UTF-8");
  if (g_str_has_prefix(text, FILE_BOM)) text += strlen(FILE_BOM);
  g_autoptr(GString) sql = dump_to_new_sql(text);
  if (sql->len > MAX_NESTING_TOKENS && nests_too_deeply(sql->str))
    return pgerror_refuse(error, "SQL that nests more than %d tokens", MAX_NESTING_TOKENS);
  ProtobufCAllocator allocator = node_allocator(arena);
  const PgQuery__ParseResult *tree = NULL;
  PgQueryProtobufParseResult result = pg_query_parse_protobuf(sql->str);
  if (result.error)
    report(sql->str, result.error, line, error);
  else if (check_parameters(sql->str, line, error))
    tree = pg_query__parse_result__unpack(&allocator, result.parse_tree.len,
                                          (uint8_t *)result.parse_tree.data);
  pg_query_free_protobuf_parse_result(result);
  if (tree) *script = (Script){arena_copy(arena, sql->str, sql->len), tree->stmts, tree->n_stmts};
  for (size_t i = 0; tree && i < tree->n_stmts; i++) {
    if (node_normalize(arena, tree->stmts[i]->stmt, error)) continue;
    *line = script_line(script, i);
    return false;
  }
  return tree;
}

/* A statement's place includes the comments before it, so this looks for its first keyword. */
static const char *first_keyword(const Script *script, size_t index, GString *keywords) {
  g_autoptr(Arena) arena = arena_new();
  const PgQuery__RawStmt *raw = script->statements[index];
  const char *text = script->text + raw->stmt_location;
  const PgQuery__ScanResult *tokens =
      scan(arena, raw->stmt_len ? arena_copy(arena, text, (size_t)raw->stmt_len) : text);
  const char *first = NULL;
  for (size_t i = 0, count = 0; i < tokens->n_tokens && count < MAX_NAMING_KEYWORDS; i++) {
    const PgQuery__ScanToken *token = tokens->tokens[i];
    if (token->keyword_kind == PG_QUERY__KEYWORD_KIND__NO_KEYWORD) {
      if (first) break;
      continue;
    }
    if (!first) first = text + token->start;
    g_string_append_printf(keywords, "%s%.*s", count++ ? " " : "", token->end - token->start,
                           text + token->start);
  }
  g_string_ascii_up(keywords);
  return first ? first : text;
}

const char *script_statement_text(const Script *script, size_t index, size_t *length) {
  const PgQuery__RawStmt *raw = script->statements[index];
  const char *start = script->text + raw->stmt_location;
  const char *end = raw->stmt_len ? start + raw->stmt_len : strchr(start, '\0');
  g_autoptr(GString) keywords = g_string_new(NULL);
  const char *keyword = first_keyword(script, index, keywords);
  /* A query may begin with a parenthesis, which no other statement does. */
  if (!NODE_IS(raw->stmt, SELECT_STMT) || !memchr(start, '(', (size_t)(keyword - start)))
    start = keyword;
  *length = (size_t)(end - start);
  return start;
}

int script_line(const Script *script, size_t index) {
  g_autoptr(GString) keywords = g_string_new(NULL);
  return line_at(script->text, first_keyword(script, index, keywords));
}

static const char *function_feature(const PgQuery__CreateFunctionStmt *create) {
  const PgQuery__TypeName *result = create->return_type;
  if (result && g_strcmp0(name_of_parts(result->names, result->n_names).name, "trigger") == 0)
    return "a trigger function in PL/pgSQL";
  for (size_t i = 0; i < create->n_options; i++) {
    const PgQuery__DefElem *option = create->options[i]->def_elem;
    if (g_str_equal(option->defname, "language") && g_str_equal(node_text(option->arg), "plpgsql"))
      return "PL/pgSQL";
  }
  return "a stored function";
}

static const char *feature_of(const Node *node) {
  switch (node->node_case) {
  case NODE_KIND(CREATE_FUNCTION_STMT): return function_feature(node->create_function_stmt);
  case NODE_KIND(CREATE_TRIG_STMT): return "a trigger";
  case NODE_KIND(CREATE_POLICY_STMT): return "row-level security";

  case NODE_KIND(CREATE_TABLE_AS_STMT): return "a relation made from a query";
  case NODE_KIND(DECLARE_CURSOR_STMT): return "a cursor";
  default: return NULL;
  }
}

void script_refuse(const Script *script, size_t index, PgError *error) {
  g_autoptr(GString) keywords = g_string_new(NULL);
  first_keyword(script, index, keywords);
  const char *feature = feature_of(script->statements[index]->stmt);
  if (feature)
    pgerror_refuse(error, "%s (%s)", feature, keywords->str);
  else
    pgerror_refuse(error, "%s", keywords->str);
}
